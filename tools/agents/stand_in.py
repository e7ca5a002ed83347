"""The least that behaves like `claude --print`: it asks the model, runs its tools, and obeys the
hooks in `.claude/settings.json`. It has no limit on how often a hook may send it back."""

import json
import os
import subprocess
import sys
import urllib.request
import uuid
from pathlib import Path
from typing import Any

SESSION = str(uuid.uuid4())


def main() -> None:
    prompt = sys.stdin.read()
    messages: list[object] = [hook("SessionStart", source="startup"), prompt]
    messages.append(hook("UserPromptSubmit", prompt=prompt))
    while True:
        tool, said = ask_model(messages)
        if tool:
            hook("PreToolUse", tool_name=tool)
            messages.append(use_tool(tool, json.loads(said)))
            hook("PostToolUse", tool_name=tool)
            continue
        verdict = hook("Stop", last_assistant_message=said)
        if verdict.get("decision") != "block":
            return
        messages.append(verdict["reason"])


def hook(event: str, **fields: str) -> dict[str, Any]:
    settings = json.loads(Path(".claude/settings.json").read_text())
    command = settings["hooks"][event][0]["hooks"][0]["command"]
    payload = {"session_id": SESSION, "cwd": os.getcwd(), "hook_event_name": event, **fields}
    printed = subprocess.check_output(command, shell=True, input=json.dumps(payload), text=True)
    reply: dict[str, Any] = json.loads(printed or "{}")
    return reply


def ask_model(messages: list[object]) -> tuple[str | None, str]:
    """The tool that it calls with its arguments, or else its text."""
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    request = json.dumps({"messages": messages, "tools": ["Write", "Bash"]}).encode()
    with urllib.request.urlopen(url, request) as reply:
        events = [json.loads(line[5:]) for line in reply if line.startswith(b"data:")]
    block, delta = events[1]["content_block"], events[2]["delta"]
    return block.get("name"), delta.get("partial_json") or delta["text"]


def use_tool(tool: str, arguments: dict[str, str]) -> str:
    if tool == "Write":
        Path(arguments["file_path"]).write_text(arguments["content"])
        return "Written."
    return subprocess.getoutput(arguments["command"])


if __name__ == "__main__":
    main()
