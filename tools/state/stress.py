"""Kills writers, fills their disk and races them, then looks for anything lost or made up."""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path
from typing import Any

from project import Project, finished

CREATE = "task create --title {word} --description " + "x" * 6000
IMPACT = "impact --diff --for-task T-0001"
FINISH = "finish --task T-0002 --emit-packet"
WRITERS = [
    CREATE,
    "evidence add --file out.txt --file src/calc.py --copy --task T-0001 --summary {word}",
    IMPACT,
    "handoff --new 'Round cents {word}'",
    FINISH,
]
LINKED = "SELECT 1 FROM evidence_links WHERE target_id = '{}' AND link_role = '{}'"


class Trial:
    """A project, and every write that was acknowledged in it."""

    def __init__(self, root: Path, options: argparse.Namespace) -> None:
        self.pcl: Path = options.pcl
        self.random = random.Random(options.seed)
        self.words = (f"w{number}w" for number in count())
        self.acknowledged: Counter[str] = Counter()
        self.project = Project(root, options.made_by or self.pcl)
        self.project.write("out.txt", "passed\n" * 5000)
        self.project.write("src/calc.py", "def round_cents(amount):\n    return amount\n")
        for title in ["Supported", "Checked"]:
            self.project.run(self.pcl, f"task create --title {title}")

    def start(self, writer: str) -> tuple[subprocess.Popen[bytes], str]:
        word = next(self.words)
        mark = word if "{word}" in writer else writer
        return self.project.start(self.pcl, writer.format(word=word)), mark

    def complete(self, writer: str) -> float:
        """Runs one writer undisturbed, and returns how long it took."""
        started = time.perf_counter()
        process, mark = self.start(writer)
        finished(process)
        self.acknowledged[mark] += 1
        return time.perf_counter() - started

    def validate(self) -> None:
        assert self.project.run(self.pcl, "validate --strict")["findings"] == []

    def audit(self) -> int:
        """Checks the outcome without pcl's help, and returns the count of acknowledged writes."""
        for writer in WRITERS:
            self.complete(writer)
        sql = self.project.sql
        texts = sql("SELECT title FROM tasks UNION ALL SELECT summary FROM evidence")
        stored = Counter(text.split()[-1] for text in texts)
        stored[IMPACT] = len(sql(LINKED.format("T-0001", "code_context")))
        stored[FINISH] = len(sql(LINKED.format("T-0002", "proof")))
        lost = self.acknowledged - stored
        assert not lost, f"acknowledged and lost: {lost}"
        logged = [json.loads(line)["id"] for line in self.project.log.read_bytes().splitlines()]
        assert logged == sql("SELECT id FROM events ORDER BY rowid")
        for table, entity in [("tasks", "task"), ("evidence", "evidence")]:
            about = f"SELECT DISTINCT entity_id FROM events WHERE entity_type = '{entity}'"
            assert set(sql(about)) == set(sql(f"SELECT id FROM {table}"))
        assert sql("PRAGMA integrity_check") == ["ok"]
        self.validate()
        self.project.run(self.pcl, "audit repair --apply")
        self.project.run(self.pcl, "audit check")
        return self.acknowledged.total()


def kills(trial: Trial, wanted: int) -> None:
    """Each victim races another writer. Half are aimed at the moment a transaction has begun."""
    journal = trial.project.root / ".project-loop/project.db-journal"
    lifetimes = {writer: min(trial.complete(writer) for _ in range(2)) for writer in WRITERS}
    killed = in_transaction = 0
    while killed < wanted:
        writer = trial.random.choice(WRITERS)
        victim, mark = trial.start(writer)
        if trial.random.random() < 0.5:
            while not journal.exists() and victim.poll() is None:
                time.sleep(0.0001)
            time.sleep(trial.random.random() * 0.003)
            bystander = None
        else:
            bystander = trial.start(CREATE)
            time.sleep(trial.random.random() * lifetimes[writer])
        victim.send_signal(trial.random.choice([signal.SIGKILL] * 3 + [signal.SIGTERM]))
        printed, _ = victim.communicate()
        if bystander:
            finished(bystander[0])
            trial.acknowledged[bystander[1]] += 1
        if printed.endswith(b"\n") and json.loads(printed)["ok"]:
            trial.acknowledged[mark] += 1
        elif victim.returncode < 0:
            killed += 1
            in_transaction += journal.exists()
            trial.validate()
        else:
            assert b"finish_interrupted" in printed or b"git failed" in printed, printed
    print(f"{killed} kills, {in_transaction} leaving a journal: all {trial.audit()} writes kept")


def races(trial: Trial, rounds: int) -> None:
    for _ in range(rounds):
        for process, mark in [trial.start(trial.random.choice(WRITERS)) for _ in range(16)]:
            finished(process)
            trial.acknowledged[mark] += 1
        trial.validate()
    print(f"{rounds} rounds of 16 writers at once: all {trial.audit()} writes kept")


def full_disk(trial: Trial, step: int) -> None:
    """Tries every writer with 0 to 256 KB left."""
    filler = trial.project.root.parent / "filler"
    refused = 0
    for left in range(0, 256 << 10, step):
        for writer in WRITERS:
            filler.write_bytes(b"")
            disk = os.statvfs(filler)
            with filler.open("r+b") as file:
                os.posix_fallocate(file.fileno(), 0, disk.f_bavail * disk.f_frsize - left)
            process, mark = trial.start(writer)
            result: dict[str, Any] = json.loads(process.communicate()[0])
            if process.returncode == 0:
                trial.acknowledged[mark] += 1
            else:
                assert (process.returncode, result["error"]["code"]) == (4, "data_store_error")
                assert not trial.project.sql(f"SELECT 1 FROM tasks WHERE title GLOB '*{mark}'")
                refused += 1
            trial.validate()
    filler.unlink()
    assert refused
    print(f"A full disk refused {refused} writes cleanly: all {trial.audit()} others kept")


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pcl", type=lambda path: Path(path).absolute())
    parser.add_argument("--made-by", type=Path, help="the program that runs `init`")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--on-tmpfs", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.on_tmpfs:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], check=True)
        try:
            full_disk(Trial(folder / "full", options), 48 << 10 if options.short else 4 << 10)
        finally:
            subprocess.run(["umount", folder], check=True)
        return

    print(f"Seed {options.seed}", flush=True)
    kills(Trial(folder / "kills", options), 40 if options.short else 1000)
    races(Trial(folder / "races", options), 1 if options.short else 20)
    sys.stdout.flush()
    # A mount namespace of its own, so that the tmpfs is seen by nobody else.
    private = "unshare --map-root-user --mount"
    if subprocess.run(f"{private} true", shell=True, check=False).returncode == 0:
        subprocess.run([*private.split(), sys.executable, *sys.argv, "--on-tmpfs"], check=True)
    else:
        print("SKIPPED the full disk: this machine cannot mount a private tmpfs")


with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
