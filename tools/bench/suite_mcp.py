"""Each MCP tool on a warm server, beside the command that does the same."""

import json
import re
import shlex
import statistics
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

import inputs
import projects
from harness import ENV, PCL, Command, header, row, run

# A tool, its arguments, and the command.
Call = tuple[str, Mapping[str, object], str]

ON_RECORDS: list[Call] = [
    ("resume", {}, "resume"),
    ("tasks", {}, "task list"),
    ("evidence", {}, "evidence list"),
    ("change_task", {"action": "create", "title": "More"}, "task create --title More"),
    (
        "add_evidence",
        {"files": ["out.txt"], "summary": "Read"},
        "evidence add --file out.txt --summary Read",
    ),
]
ON_CODE: list[Call] = [
    ("search", {"query": "pattern", "limit": 50}, "code search pattern"),
    ("handoff", {"target": "T-0001"}, "handoff T-0001"),
    ("impact", {}, "impact --diff --include-untracked"),
]


def main() -> None:
    header()
    for size, project, runs in [("small", projects.small(), 21), ("large", projects.grown(10), 5)]:
        serve(f"{size} project", projects.copy(project, "mcp"), ON_RECORDS, runs)
    for source in (inputs.RIPGREP, inputs.DJANGO, inputs.SYMFONY):
        tree = source.clean()
        run(tree, PCL, "handoff", "--new", source.task)
        inputs.edit(tree, source.edited)
        serve(source.name, tree, ON_CODE, 11)


def serve(name: str, tree: Path, calls: list[Call], runs: int) -> None:
    pipe = subprocess.PIPE
    for tool, arguments, line in calls:
        with subprocess.Popen([PCL, "mcp"], cwd=tree, env=ENV, stdin=pipe, stdout=pipe) as server:
            client = {"name": "bench", "version": "1"}
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
            request(server, "initialize", hello)
            command = Command("the command", [PCL, "--json", *shlex.split(line)], tree)
            call = {"name": tool, "arguments": arguments}
            pairs = [
                (request(server, "tools/call", call), command.spawn()) for _ in range(runs + 1)
            ]
            ours, theirs = map(statistics.median, zip(*pairs[1:], strict=True))
            row(f"`{tool}`, {name}", ours, command.label, theirs, 1, peak_megabytes(server.pid))


def request(server: subprocess.Popen[bytes], method: str, params: Mapping[str, object]) -> float:
    """The seconds from sending a request to holding the whole reply."""
    assert server.stdin and server.stdout
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}) + "\n"
    start = time.perf_counter()
    server.stdin.write(line.encode())
    server.stdin.flush()
    reply = server.stdout.readline()
    elapsed = time.perf_counter() - start
    if json.loads(reply)["result"].get("isError"):
        raise SystemExit(f"{params} failed: {reply!r}")
    return elapsed


def peak_megabytes(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
