"""Import and sync with 10,000 tasks, against git moving as many changes through the same remote.

PCL_BENCH_TASKS sets another number of tasks.
"""

import itertools
import json
import os

from harness import PCL, Command, compare, fresh, header, medians, row, run

TASKS = int(os.environ.get("PCL_BENCH_TASKS", "10000"))
FEW_TASKS = 20
BUDGET_SECONDS = 5
SERIAL = itertools.count()


class Team:
    """A bare repository, and two clones of it."""

    def __init__(self, name: str, tasks: int) -> None:
        self.folder = fresh(name)
        self.export = self.folder / "issues.jsonl"
        self.export.write_text("".join(json.dumps(issue(n)) + "\n" for n in range(tasks)))
        self.ada, self.bob = self.folder / "ada", self.folder / "bob"
        self.reset()

    def reset(self) -> None:
        run(self.folder, "rm", "-rf", "shared.git", "ada", "bob")
        run(self.folder, "git", "init", "-q", "--bare", "shared.git")
        for clone in (self.ada, self.bob):
            run(self.folder, "git", "init", "-q", "-b", clone.name, clone)
            run(clone, "git", "remote", "add", "origin", self.folder / "shared.git")

    def reset_and_import(self) -> None:
        self.reset()
        run(self.ada, PCL, "task", "import", self.export)

    def reset_and_send(self) -> None:
        self.reset_and_import()
        run(self.ada, PCL, "sync")

    def ten_changes(self) -> Command:
        """Five come in and five go out."""

        def change() -> None:
            run(self.bob, PCL, "sync")
            for clone, first in [(self.bob, 1), (self.ada, 6)]:
                for task in range(first, first + 5):
                    run(clone, PCL, "task", "edit", f"T-{task}", "--title", f"New {next(SERIAL)}")
            run(self.bob, PCL, "sync")

        return Command(f"the same with {FEW_TASKS} tasks", [PCL, "sync"], self.ada, change)

    def fetch_and_push(self) -> Command:
        """One commit of five lines comes in, and one goes out."""

        def change() -> None:
            for clone in (self.bob, self.ada):
                (clone / "lines").write_text("".join(f"New {next(SERIAL)}\n" for _ in range(5)))
                run(clone, "git", "add", "lines")
                run(clone, "git", "commit", "-qm", "Change")
            run(self.bob, "git", "push", "-q", "origin", "bob")

        script = "git fetch -q origin && exec git push -q origin ada"
        return Command("`git fetch` and `git push`", ["sh", "-c", script], self.ada, change)


def issue(number: int) -> dict[str, object]:
    """As in the beads project itself, most are closed and about a third wait for another."""
    waits = [{"depends_on_id": f"bd-{number - 1}", "type": "blocks"}] if number % 3 == 2 else []
    return {
        "id": f"bd-{number}",
        "title": f"Round the cents of invoice {number} up",
        "description": f"Invoice {number} is a cent short when `round_cents` meets a half. " * 8,
        "status": "open" if number % 12 < 3 else "closed",
        "priority": number % 5,
        "dependencies": waits,
        "comments": [{"author": "ada", "text": "Seen again"}] if number % 10 == 0 else [],
    }


def main() -> None:
    header()
    team = Team("sync-many", TASKS)
    importing = Command("", [PCL, "task", "import", team.export], team.ada, team.reset)
    within_budget(f"`task import`, {TASKS:,} tasks", importing)
    sending = Command("", [PCL, "sync"], team.ada, team.reset_and_import)
    within_budget("A first `sync` that sends them", sending)
    receiving = Command("", [PCL, "sync"], team.bob, team.reset_and_send)
    within_budget("A first `sync` that receives them", receiving)

    job = f"`sync` of ten changes among {TASKS:,} tasks"
    compare(job, team.ten_changes(), team.fetch_and_push(), at_most=2)
    few = Team("sync-few", FEW_TASKS)
    few.reset_and_send()
    compare(job, team.ten_changes(), few.ten_changes(), at_most=1.5)


def within_budget(job: str, command: Command) -> None:
    peak = command.peak_megabytes()
    row(job, medians([command], runs=3)[0], "its budget", BUDGET_SECONDS, at_most=1, peak=peak)
