"""Made-up transcripts of Claude Code and Codex, and ways to have more of any."""

import base64
import json
import random
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

MEGABYTES = 250
FILES = 500
WORKSPACE = "/bench/shop"
COMMANDS = ["ls -la src", "rg -n total src", "git diff", "npm test", "cd web && npx tsc --noEmit"]
CODE = 'export const total = (lines) => sum(lines.map((it) => it["price"] * it.count));\n'

Record = dict[str, object]


def write_corpus(home: Path) -> None:
    rng = random.Random(1)
    for provider in ("claude", "codex"):
        weights = [rng.lognormvariate(0, 1) for _ in range(FILES)]
        for weight in weights:
            write_session(home, provider, int(MEGABYTES * 1e6 * weight / sum(weights)), rng)


def write_session(home: Path, provider: str, length: int, rng: random.Random) -> None:
    session = new_id(rng)
    if provider == "claude":
        path, records = home / f".claude/projects/shop/{session}.jsonl", claude(session, rng)
    else:
        path, records = home / f".codex/sessions/rollout-{session}.jsonl", codex(session, rng)
    path.parent.mkdir(parents=True, exist_ok=True)
    time = datetime(2026, 8, 1, tzinfo=UTC) + timedelta(days=rng.uniform(0, 28))
    with path.open("wb") as out:
        while out.tell() < length:
            time += timedelta(seconds=rng.uniform(0, 4))
            stamp = time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
            line = json.dumps({"timestamp": stamp, **next(records)}, separators=(",", ":"))
            out.write(line.encode() + b"\n")


def claude(session: str, rng: random.Random) -> Iterator[Record]:
    """Turns of tool calls, at about 1.7 KB a record as in public transcripts."""

    def record(kind: str, message: Record, **more: object) -> Record:
        common = {"sessionId": session, "cwd": WORKSPACE, "version": "2.0.0", "isSidechain": False}
        ids = {"uuid": new_id(rng), "parentUuid": new_id(rng)}
        return {**common, **ids, "type": kind, "message": {"role": kind, **message}, **more}

    while True:
        yield record("user", {"content": f"Fix ticket {rng.randrange(1000)}"})
        for _ in range(rng.randrange(1, 20)):
            call, code = new_id(rng), CODE * rng.randrange(1, 35)
            edit = ("Write", {"file_path": f"{WORKSPACE}/cart.js", "content": code})
            name, given = rng.choice([edit, ("Bash", {"command": rng.choice(COMMANDS)})])
            usage = {"input_tokens": 4, "output_tokens": 90, "cache_read_input_tokens": 20_000}
            response = {"id": new_id(rng), "model": "claude-sonnet-4-20250514", "usage": usage}
            use = {"type": "tool_use", "id": call, "name": name, "input": given}
            for block in ({"type": "text", "text": "Next, the cart."}, use):
                yield record("assistant", {**response, "content": [block]}, requestId=call)
            result = {"type": "tool_result", "tool_use_id": call, "is_error": rng.random() < 0.1}
            content = [{**result, "content": code}]
            yield record("user", {"content": content}, toolUseResult={"stdout": code})


def codex(session: str, rng: random.Random) -> Iterator[Record]:
    """Turns of commands, at about 2 KB a record as in public transcripts."""

    def record(outer: str, inner: str, **payload: object) -> Record:
        return {"type": outer, "payload": {"type": inner, **payload}}

    yield record("session_meta", "", id=session, cwd=WORKSPACE, instructions=CODE * 180)
    responses = 0
    while True:
        yield record("turn_context", "", turn_id=new_id(rng), cwd=WORKSPACE, model="gpt-5.4")
        yield record("event_msg", "user_message", message=f"Fix ticket {rng.randrange(1000)}")
        for _ in range(rng.randrange(1, 10)):
            call, responses = new_id(rng), responses + 1
            thought = base64.b64encode(rng.randbytes(rng.randrange(9000))).decode()
            yield record("response_item", "reasoning", encrypted_content=thought)
            command = {"name": "shell", "arguments": json.dumps({"cmd": rng.choice(COMMANDS)})}
            yield record("response_item", "function_call", call_id=call, **command)
            output = f"Exit code: {rng.choice('0001')}\nOutput:\n{CODE * rng.randrange(50)}"
            yield record("response_item", "function_call_output", call_id=call, output=output)
            total = {"input_tokens": 20_000 * responses, "output_tokens": 90 * responses}
            yield record("event_msg", "token_count", info={"total_token_usage": total})
        yield record("event_msg", "task_complete")


def new_id(rng: random.Random) -> str:
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def write_copies(home: Path, copies: int, target: Path) -> None:
    """Every id in a copy begins with the copy's number, so no copy is dropped as a repeat."""
    for path in [*home.glob(".claude/**/*.jsonl"), *home.glob(".codex/**/*.jsonl")]:
        text, place = path.read_bytes(), target / path.relative_to(home)
        place.parent.mkdir(parents=True, exist_ok=True)
        for copy in range(copies):
            kind = "agent-" if path.name.startswith("agent-") else ""
            name = f"{kind}{copy}{path.name.removeprefix(kind)}"
            own = text.replace(b'id":"', b'id":"%d' % copy).replace(b'Id":"', b'Id":"%d' % copy)
            place.with_name(name).write_bytes(own)
