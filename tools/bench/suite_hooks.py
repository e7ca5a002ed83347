"""Each hook on Django beside `git status`, and the hooks that have nothing to do."""

import itertools
import json
import time
from collections.abc import Callable
from pathlib import Path

import inputs
from harness import PCL, WORK, Command, cells, compare, header, medians, milliseconds, run

IDLE_SECONDS = 0.005
# A file that is younger than this is hashed on every read.
SETTLING_SECONDS = 2.1
conversations = itertools.count()


def main() -> None:
    source = inputs.DJANGO
    tree = source.clean()
    (tree / "pcl.yaml").write_text('commands:\n  test: "test ! -e broken"\n')
    run(tree, PCL, "handoff", "--new", source.task)
    status = Command("`git status`", ["git", "status", "--porcelain"], tree)
    status.spawn()

    def begin() -> None:
        hook(tree, "prompt", prompt="Hello").spawn()

    def use_tool(effect: Callable[[], object] = lambda: None) -> None:
        begin()
        hook(tree, "before-tool").spawn()
        effect()
        hook(tree, "after-tool").spawn()

    def edit() -> None:
        use_tool(lambda: inputs.edit(tree, source.edited))

    header()
    prompt = hook(tree, "prompt", prompt=source.task)
    compare("Prompt that gets a pack", in_new_conversation(prompt), status, at_most=3)
    require_reply(in_new_conversation(prompt), "bulk_create")
    compare("Start, with a task", hook(tree, "start"), status)
    stop = hook(tree, "stop")
    compare("Stop, with no proof", in_new_conversation(stop, edit), status, at_most=2)
    require_reply(in_new_conversation(stop, edit), "no proof")

    (tree / "broken").touch()
    Command("", [PCL, "finish", "T-0001"], tree, statuses=[1]).spawn()
    compare("Stop, after failed checks", in_new_conversation(stop, edit), status, at_most=2)
    (tree / "broken").unlink()

    # The task is closed during the turn, so the turn is put back before each run.
    in_new_conversation(stop, edit).before()
    run(tree, PCL, "finish", "T-0001")
    memories = (tree / ".project-loop/cache/conversations").glob("[0-9a-f]" * 32)
    memory = max(memories, key=lambda path: path.stat().st_mtime_ns)
    turn = memory.read_bytes()
    time.sleep(SETTLING_SECONDS)
    stop.before = lambda: memory.write_bytes(turn)
    compare("Stop, with current proof", stop, status, at_most=2)

    print("\n| Hook with nothing to do | pcl | Target |\n|---|--:|---|")
    for job, command in [
        ("Start, with no task", hook(tree, "start")),
        ("Prompt that is chat", hook(tree, "prompt", prompt="Thanks, that looks great!")),
        ("Before a tool", in_new_conversation(hook(tree, "before-tool"), begin)),
        ("Stop, after no tool", in_new_conversation(hook(tree, "stop"), begin)),
        ("Stop, with no task", in_new_conversation(hook(tree, "stop"), use_tool)),
    ]:
        (seconds,) = medians([command], 31)
        cells(job, milliseconds(seconds), "5 ms" + (" MISSED" if seconds > IDLE_SECONDS else ""))
    (tree / "pcl.yaml").unlink()


def hook(tree: Path, event: str, **fields: str) -> Command:
    """The event, in the newest conversation."""

    def payload() -> Path:
        path = WORK / "payload"
        path.write_text(json.dumps({"session_id": (WORK / "conversation").read_text(), **fields}))
        return path

    return Command(event, [PCL, "hook", event, "--agent", "claude"], tree, stdin=payload)


def in_new_conversation(command: Command, then: Callable[[], object] = lambda: None) -> Command:
    def before() -> None:
        (WORK / "conversation").write_text(str(next(conversations)))
        then()

    return Command(command.label, command.argv, command.cwd, before, stdin=command.stdin)


def require_reply(command: Command, text: str) -> None:
    """A hook that fails is silent and quick, which must not pass for speed."""
    command.spawn()
    assert text in (WORK / "stdout").read_text(), (WORK / "stderr").read_text()
