"""Switches projects back and forth between the real Python releases and our binary.

Usage: roundtrip.py OURS PYTHON_0.2.4 PYTHON_0.3.0 PYTHON_0.6.0
"""

import sys
import tempfile
from pathlib import Path

from project import Project, finished

OURS, V6, V7, V8 = (Path(argument).absolute() for argument in sys.argv[1:])
SCHEMA = "SELECT max(version) FROM schema_migrations"
STRICT = "validate --strict"
BOUND_PACK = "context pack --task T-0001 --include-code-context --require-bound-receipt"
ADD = "evidence add --file out.txt --summary 'Tests pass'"

# What every release can do, and can do again.
WORK = [
    "goal create --title 'Exact invoices'",
    "task create --title 'Round 半分 cents up' --goal G-0001",
    "feature add --name Rounding --surface calc.py --evidence 'seen in review'",
    "decision open --question 'Half up?' --recommendation Yes",
    f"{ADD} --copy --file src/calc.py",
    f"{ADD} --file .env --allow-sensitive-evidence",
    "index build",
    "impact --diff",
]


def main(folder: Path) -> None:
    schema_6(made_by(V6, folder / "6"))
    for python, version in [(V7, 7), (V8, 8)]:
        project = made_by(python, folder / str(version))
        project.run(python, "impact --diff --for-task T-0001")
        there_and_back(project, python)
        assert project.sql(SCHEMA) == [version]
    schema_8(project)

    project = made_by(OURS, folder / "ours")
    project.run(OURS, "impact --diff --for-task T-0001")
    there_and_back(project, V7)
    project.run(V8, "migrate")
    there_and_back(project, V8)

    for python in (V7, V8):
        synced(python, folder / f"team-{python.parents[1].name}")
    print("Round trips with 0.2.4, 0.3.0 and 0.6.0 passed.")


def synced(python: Path, folder: Path) -> None:
    """The Python tool validates projects that have synced, and what it changes is synced too."""
    ada, bob = Project(folder / "ada", python), Project(folder / "bob", python)
    ada.git("init -q --bare ../shared.git")

    def sync() -> None:
        for project in (ada, bob, ada):
            project.run(OURS, "sync ../shared.git")

    ada.run(OURS, "start 'Round half cents up'")
    ada.write("src/calc.py", "def round_cents(amount):\n    return amount\n")
    ada.run(OURS, "finish T-0001")
    ada.write("TODO.md", "- [ ] Print\n  - [x] Lay out\n- [ ] Send\n")
    ada.run(OURS, "task import TODO.md")
    ada.run(OURS, "task note T-0002 'On paper'")
    sync()
    bob.run(OURS, "task claim --owner bob --sync ../shared.git")
    bob.run(python, "goal create --title Refunds")
    bob.run(python, "task create --title Refund --goal G-0002")
    bob.run(python, "task depend T-0005 --on T-0004")
    bob.run(python, "task status T-0004 blocked --reason 'No address'")
    sync()
    refund = ada.run(python, "task read T-0005")["task"]
    assert (refund["related_goal_id"], refund["dependencies"][0]["status"]) == ("G-0002", "blocked")
    assert ada.run(OURS, "task read T-0004")["task"]["notes"][0]["text"] == "No address"

    ada.run(python, "task undepend T-0005 --on T-0004")
    ada.run(python, "task status T-0005 cancelled --reason Later")
    ada.run(python, "goal cancel G-0002 --summary Later")
    sync()
    assert bob.sql("SELECT status FROM goals ORDER BY id") == ["closed", "cancelled"]
    assert bob.sql("SELECT task_id FROM task_dependencies") == ["T-0002"]
    for project in (ada, bob):
        for command in (STRICT, "next", "render", "context pack --task T-0001"):
            project.run(python, command)
        project.run(OURS, STRICT)


def made_by(program: Path, root: Path) -> Project:
    project = Project(root, program)
    project.write("out.txt", "3 passed\n")
    project.write(".env", "MODE=test\n")
    project.write("src/calc.py", "def round_cents(amount):\n    return amount\n")
    work(project, program)
    project.run(program, "loop run regression_loop --goal G-0001")
    project.run(program, f"{ADD} --task T-0001")
    return project


def work(project: Project, program: Path) -> None:
    for command in WORK:
        project.run(program, command)


def there_and_back(project: Project, python: Path) -> None:
    assert project.run(OURS, STRICT)["errors"] == []
    assert project.run(OURS, "audit check")["status"] == "clean"
    assert task_ids(project, OURS) == task_ids(project, python)
    project.run(OURS, BOUND_PACK)

    work(project, OURS)
    project.run(OURS, "task create --title 'one\u2028two\x85three'")
    old, new = (project.run(OURS, f"{ADD} --copy --task T-0001")["evidence"]["id"] for _ in "12")
    project.run(OURS, f"evidence supersede {old} --with {new} --summary Again")
    project.run(OURS, f"evidence link {new} --target G-0001 --summary Also")
    project.run(OURS, "handoff T-0001")
    project.run(OURS, "finish --task T-0001 --emit-packet")
    project.run(python, STRICT)
    assert new in project.run(python, BOUND_PACK)["context_pack"]["markdown"]

    project.log.write_bytes(project.log.read_bytes() + b"junk\n")
    project.run(OURS, "audit repair --apply")
    work(project, python)
    project.run(python, STRICT)
    project.run(OURS, STRICT)
    if python == V8:
        project.run(V8, "audit check")
        project.run(V8, "resume --target T-0001")


def task_ids(project: Project, program: Path) -> list[str]:
    return [task["id"] for task in project.run(program, "task list")["tasks"]]


def schema_6(project: Project) -> None:
    assert [it["code"] for it in project.run(OURS, STRICT, 1)["findings"]] == ["migrations_pending"]
    assert project.run(OURS, "context pack --task T-0001")["context_pack"]["linked_evidence"]
    work(project, OURS)
    project.run(V6, STRICT)
    assert project.sql(SCHEMA) == [6]

    project.run(OURS, "migrate")
    linked = project.sql("SELECT id FROM evidence WHERE linked_task_id NOT NULL")
    assert linked and linked == project.sql("SELECT evidence_id FROM evidence_links")
    assert project.run(V6, "migrate", 4)["error"]["code"] == "schema_version_ahead"
    project.run(V7, "impact --diff --for-task T-0001")
    there_and_back(project, V7)


def schema_8(project: Project) -> None:
    """Either program must recover what a kill of the other leaves, and they may write at once."""
    last = "event_id = (SELECT id FROM events ORDER BY sequence DESC LIMIT 1)"
    for killed, survivor in [(OURS, V8), (V8, OURS)]:
        for reached_the_log in [False, True]:
            before = project.log.read_bytes()
            project.run(killed, "task create --title Killed")
            project.sql(
                f"UPDATE outbox_records SET status='pending', delivered_at=NULL WHERE {last}"
            )
            if not reached_the_log:
                project.log.write_bytes(before)
            project.run(survivor, "task create --title Next")
            project.run(V8, "audit check")

    writers = [project.start(it, "task create --title Race") for it in [V8, OURS, OURS] * 4]
    assert len({finished(writer)["id"] for writer in writers}) == len(writers)
    project.run(V8, "finish --task T-0002 --emit-packet")
    for program in [V8, OURS]:
        project.run(program, STRICT)
        project.run(program, "audit check")
    project.run(OURS, "resume --target T-0002")


with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
