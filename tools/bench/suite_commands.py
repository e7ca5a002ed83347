"""Every command on a small and a large project: against the Python tool, and against itself on a
project a tenth the size of the large one."""

import re
import shlex
import shutil
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import projects
from harness import (
    PCL,
    Command,
    cells,
    compare,
    header,
    medians,
    milliseconds,
    python_pcl,
    run,
    spell,
)

GROWTH = 12
# These look at every stored file, which the Python tool does not, so they may take this long.
CHECKING_SECONDS = {"doctor": 0.3, "evidence list": 0.3, "render": 0.3}
# These need code or transcripts, or are a server, so the other suites time them.
ELSEWHERE = (
    "sync",
    "task import",
    "run",
    "hook",
    "handoff",
    "impact",
    "code ",
    "index ",
    "eval ",
    "review",
    "sessions ",
    "mcp",
)
# It fails there with "Expression tree is too large".
TOO_LARGE_FOR_PYTHON = ("report goal",)
TABLES = {
    "A": "agents",
    "D": "defects",
    "DEC": "decisions",
    "ESC": "escalations",
    "F": "features",
    "G": "goals",
    "J": "agent_jobs",
    "T": "tasks",
    "TC": "test_cases",
    "US": "user_stories",
    "WR": "workflow_runs",
}


@dataclass
class Line:
    words: list[str]
    reset: str
    is_in_python: bool

    @property
    def name(self) -> str:
        named = re.match(r"[a-z-]+( [a-z]+\b(?!\S))?( --strict| --copy)?", " ".join(self.words))
        assert named
        return named[0]

    def on(self, folder: Path, program: Path = PCL) -> Command:
        def reset() -> None:
            with closing(projects.database(folder)) as db:
                db.executescript(self.reset)

        return Command(self.name, [program, "--json", *self.words], folder, reset)


def main() -> None:
    lines = read_lines()
    require_every_command(lines)
    small, large = projects.small(), projects.grown(10)
    ours = [projects.copy(it, f"ours-{it.name}") for it in (small, large, projects.grown(1))]
    theirs = [projects.copy(it, f"python-{it.name}") for it in (small, large)]
    print("\n| Command | Small | Python | Large | Python | Growth | Peak memory |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for line in lines:
        on_small, on_large, on_tenth = map(line.on, ours)
        peers = [[line.on(it, python_pcl())] if line.is_in_python else [] for it in theirs]
        if line.name in TOO_LARGE_FOR_PYTHON:
            peers[1] = []
        peak = on_large.peak_megabytes()
        small_time, *small_peer = medians([on_small, *peers[0]], runs=9)
        large_time, tenth_time, *large_peer = medians([on_large, on_tenth, *peers[1]], runs=3)
        growth = large_time / tenth_time
        cells(
            f"`{line.name}`",
            milliseconds(small_time),
            beside(small_time, small_peer, 0),
            milliseconds(large_time),
            beside(large_time, large_peer, CHECKING_SECONDS.get(line.name, 0)),
            f"{growth:.1f}x" + (" MISSED" if growth > GROWTH else ""),
            f"{peak:.0f} MB",
        )
    if beads := shutil.which("bd"):
        header()
        tasks = Command("pcl", [PCL, "--json", "task", "list"], small)
        compare("`task list`, small", tasks, Command("beads `--help`", [beads, "--help"], small))


def beside(ours: float, peers: list[float], allowed_seconds: float) -> str:
    """The target is half the peer's time, or the allowed seconds if that is more."""
    target = max([allowed_seconds, *(peer / 2 for peer in peers)])
    ratios = "".join(spell(ours / peer) for peer in peers)
    return ratios + (" MISSED" if 0 < target < ours else "")


def read_lines() -> list[Line]:
    def status(short: re.Match[str]) -> str:
        return f"UPDATE {TABLES[short[2]]} SET status = '{short[3]}' WHERE id = '{short[1]}'"

    lines = []
    for text in Path(__file__).with_name("commands.txt").read_text().splitlines():
        if text and not text.startswith("#"):
            command, _, reset = text.removeprefix("* ").partition(" :: ")
            sql = re.sub(r"(?<!')\b(([A-Z]+)-\d+) (\w+)", status, reset)
            lines.append(Line(shlex.split(command), sql, not text.startswith("*")))
    return lines


def require_every_command(lines: list[Line]) -> None:
    names = re.findall(r"^#+ pcl (.+)$", run(Path.cwd(), PCL, "manual"), re.MULTILINE)
    timed = [" ".join(line.words) + " " for line in lines] + [f"{it} " for it in ELSEWHERE]
    for name in names:
        if not name.startswith(ELSEWHERE) and not any(it.startswith(f"{name} ") for it in timed):
            sys.exit(f"commands.txt does not time `{name}`")
