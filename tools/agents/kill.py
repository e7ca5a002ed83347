"""Kills `pcl run` at random moments, and checks that restarts prove each of twenty tasks once."""

import argparse
import os
import random
import signal
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from project import PCL, Project, write

TASKS = 20
# It needs its prerequisites' files, fails every third task once, and leaves a process behind that
# has a session of its own.
AGENT = """
cat > /dev/null
for needed in $(cat "needs/$PCL_TASK"); do test -f "src/$needed.py" || echo "$PCL_TASK" >> ~/lacked; done
setsid sleep 600 &
echo "attempt = $PCL_ATTEMPT" >> "src/$PCL_TASK.py"
echo "$PCL_TASK $PCL_ATTEMPT" >> ~/written
sleep 0.1
rm -f src/wrong.py
case $PCL_TASK$PCL_ATTEMPT in *[369]1) echo 'a = 1' > src/wrong.py ;; esac
"""
CONFIG = """
commands:
  test: "sleep 0.05; test -f packages.txt; test ! -e src/wrong.py"
run:
  setup: "echo one > packages.txt; sleep 0.05"
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    for seed in range(options.seed, options.seed + options.rounds):
        with tempfile.TemporaryDirectory(prefix="pcl-kill-") as folder:
            chance = random.Random(seed)
            project = make_backlog(Path(folder).resolve(), chance)
            kills = run_until_done(project, chance)
            check_result(project)
            print(f"seed {seed}: {TASKS} tasks proved once each, after {kills} kills", flush=True)


def make_backlog(folder: Path, chance: random.Random) -> Project:
    project = Project(folder)
    ids = [f"T-{number:04}" for number in range(1, TASKS + 1)]
    needs = {task: chance.sample(ids[:place], min(place // 3, 2)) for place, task in enumerate(ids)}
    for task in ids:
        write(project.tree / "needs" / task, " ".join(needs[task]))
    write(project.tree / "src/first.py", "a = 1\n")
    write(project.tree / "pcl.yaml", CONFIG)
    project.pcl("init")
    project.commit()
    for task in ids:
        project.pcl("task", "create", "--title", f"Add the module {task}")
        for needed in needs[task]:
            project.pcl("task", "depend", task, "--on", needed)
    return project


def run_until_done(project: Project, chance: random.Random) -> int:
    """Returns how often the run was killed."""
    argv = [str(PCL), "run", "--all", "--jobs", "4", "--command", AGENT]
    longest, kills = 0.5, 0
    while True:
        progress = len(attempt_events(project))
        with tempfile.TemporaryFile("w+") as output:
            run = subprocess.Popen(
                argv,
                cwd=project.tree,
                env=project.env,
                stdout=output,
                stderr=output,
                process_group=0,
            )
            try:
                status = run.wait(chance.uniform(0, longest))
                output.seek(0)
                assert status == 0, output.read()
                require_nothing_running(project)
                return kills
            except subprocess.TimeoutExpired:
                # The whole group is what a terminal signals, and includes any git at work.
                send = chance.choice([os.kill, os.killpg])
                with suppress(ProcessLookupError):
                    send(run.pid, chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
                run.wait(60)
        kills += 1
        require_nothing_running(project)
        # A slow machine needs longer to get anything done.
        longest *= 1.3 if len(attempt_events(project)) == progress else 0.95


def require_nothing_running(project: Project) -> None:
    """Everything that the run starts has the project's scratch home in its environment."""
    mark = f"HOME={project.home}\0".encode()
    deadline = time.monotonic() + 10
    while True:
        left = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                is_in_project = (process / "cwd").readlink().is_relative_to(project.home.parent)
                if is_in_project and mark in (process / "environ").read_bytes():
                    left.append((process.name, (process / "cmdline").read_text()[:60]))
        if not left:
            return
        assert time.monotonic() < deadline, f"left running: {left}"
        time.sleep(0.02)


def attempt_events(project: Project) -> list[tuple[str, str]]:
    return query(project, "task_attempt_recorded", "entity_id", "outcome")


def query(project: Project, event_type: str, subject: str, key: str) -> list[tuple[str, str]]:
    sql = (
        f"SELECT {subject}, json_extract(payload_json, '$.{key}') FROM events WHERE event_type = ?"
    )
    with closing(sqlite3.connect(project.tree / ".project-loop/project.db")) as database:
        return database.execute(sql, [event_type]).fetchall()


def check_result(project: Project) -> None:
    task_of_proof = "json_extract(payload_json, '$.task_id')"
    proofs = query(project, "completion_proof_recorded", task_of_proof, "outcome")
    passed = Counter(task for task, outcome in proofs if outcome == "completed_verified")
    for number in range(1, TASKS + 1):
        task = f"T-{number:04}"
        assert passed[task] == 1, project.run(PCL, "resume", "--target", task)
    assert not (project.home / "lacked").exists(), "a task began without its prerequisites' work"
    for line in (project.home / "written").read_text().splitlines():
        task, attempt = line.split()
        kept = project.run("git", "show", f"pcl/{task}:src/{task}.py")
        assert f"attempt = {attempt}\n" in kept, f"attempt {attempt} of {task} was lost"

    for task in passed:
        subjects = project.run("git", "log", "--format=%s", f"pcl/{task}").splitlines()
        assert subjects.count(f"Add the module {task}") == 1
    assert len(project.run("git", "branch", "--list").splitlines()) == TASKS + 1
    assert len(project.run("git", "worktree", "list").splitlines()) == 1
    assert project.run("git", "log", "--format=%s", "--all", "--", "packages.txt") == ""
    assert project.run("git", "status", "--porcelain") == ""
    project.run("git", "fsck", "--no-dangling")
    project.pcl("validate")


if __name__ == "__main__":
    main()
