"""The readers of OpenCode, Gemini CLI, Pi and Copilot CLI, each against ccusage.

PCL_BENCH_TRANSCRIPTS names a scratch home with a few files that those clients wrote. Each client's
are copied under new ids and times to about PCL_BENCH_MEGABYTES. Never point it at a real home.
"""

import json
import os
import re
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

from harness import PCL, WORK, Command, compare, header, prepared
from suite_sessions import EVERYTHING, ccusage

MEGABYTES = int(os.environ.get("PCL_BENCH_MEGABYTES", "100"))
DATABASE = ".local/share/opencode/opencode.db"
READERS = {
    "opencode": ("OpenCode", DATABASE),
    "gemini": ("Gemini CLI", ".gemini/tmp"),
    "pi": ("Pi", ".pi/agent/sessions"),
    "copilot": ("Copilot CLI", ".copilot/session-state"),
}
ID = re.compile(rb'([iI]d": ?")')
FRACTION_OF_A_TIME = re.compile(rb'(T\d\d:\d\d:\d\d\.\d{3})Z"')
MILLISECONDS = re.compile(r'("(?:created|completed|start|end)":)(\d{13})')


def main() -> None:
    given = os.environ.get("PCL_BENCH_TRANSCRIPTS")
    if not given:
        print("Skipped: PCL_BENCH_TRANSCRIPTS is not set.")
        return
    header()
    for provider, (title, place) in READERS.items():
        source = Path(given).resolve() / place
        if not source.exists():
            continue
        enlarge = copy_sessions if place == DATABASE else copy_folders
        home = prepared(f"{provider}-{MEGABYTES}", partial(enlarge, source, place))
        env = {"HOME": str(home)}
        argv: list[str | Path] = [PCL, "--json", "sessions", "bundle", "--provider", provider]
        ours = Command("pcl", [*argv, *EVERYTHING], home, env=env)
        assert_all_was_read(ours)
        daily = [ccusage(), provider, "daily", "--offline", "--json"]
        peer = Command(f"ccusage {provider} daily", daily, home, env=env)
        compare(f"`sessions bundle`, {size(home) / 1e6:,.0f} MB of {title}", ours, peer)


def assert_all_was_read(command: Command) -> None:
    command.spawn()
    bundle = json.loads((WORK / "stdout").read_text())["session_bundle"]
    assert bundle["reading"]["unknown_records"] == 0
    # A copy that was taken for a repeat would add every one of its events.
    assert bundle["reading"]["copied_events"] < bundle["reading"]["files_read"]


def copy_folders(source: Path, place: str, home: Path) -> None:
    """Each folder is a session or a project."""
    for copy in range(max(1, MEGABYTES * 10**6 // size(source))):
        for path in source.rglob("*"):
            if path.is_file():
                target = home / place / f"{copy}-{path.relative_to(source)}"
                target.parent.mkdir(parents=True, exist_ok=True)
                text = ID.sub(rb"\g<1>%d-" % copy, path.read_bytes())
                target.write_bytes(FRACTION_OF_A_TIME.sub(rb'\g<1>%06dZ"' % copy, text))


def copy_sessions(source: Path, place: str, home: Path) -> None:
    """Each copy is an hour earlier than the last."""
    target = home / place
    target.parent.mkdir(parents=True)
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as database:
        original.backup(database)
        database.row_factory = sqlite3.Row
        tables = ("session", "message", "part")
        rows = {table: database.execute(f"SELECT * FROM {table}").fetchall() for table in tables}
        copy = 0
        length = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        while database.execute(length).fetchone()[0] < MEGABYTES * 10**6:
            copy += 1
            for table in tables:
                for row in rows[table]:
                    values = [copied(name, value, copy) for name, value in dict(row).items()]
                    marks = ", ".join("?" * len(values))
                    database.execute(f"INSERT INTO {table} VALUES ({marks})", values)
        database.commit()


def copied(column: str, value: object, copy: int) -> object:
    earlier = copy * 3_600_000
    if isinstance(value, int) and column.startswith("time_"):
        return value - earlier
    if isinstance(value, str) and column in ("id", "parent_id", "session_id", "message_id"):
        return f"{copy}-{value}"
    if isinstance(value, str) and column == "data":
        return MILLISECONDS.sub(lambda found: f"{found[1]}{int(found[2]) - earlier}", value)
    return value


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
