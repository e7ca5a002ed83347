"""Projects to time commands on: a small one made by real commands, and larger ones grown from it."""

import hashlib
import os
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from harness import PCL, fresh, prepared, run

# At a scale of 1. Growing starts past the small project's own ids.
TASKS, EVENTS, EVIDENCE, OTHER_RECORDS = 1_000, 20_000, 10_000, 100
FIRST = 21
TIME = "2026-07-06T01:30:00+00:00"
REPORT = ".project-loop/evidence/agent-runs/J-0001/output.md"

# Receipt E-0001, copy E-0002 and reference E-0003 come first: they are the models for more.
RECORDS = """
goal create --title 'Exact invoices'
goal create --title 'Quick invoices'
task create --title 'Round half cents up' --goal G-0001
task create --title 'Round totals' --goal G-0001
task create --title 'Round refunds' --goal G-0001
impact --diff --for-task T-0001
evidence add --file out.txt --summary Passed --copy --task T-0001
evidence add --file out.txt --summary Passed --task T-0001
feature add --name Rounding --surface calc.py
story draft --feature F-0001 --actor clerk --goal 'see cents' --expected-behavior 'rounds up'
test plan --feature F-0001 --type unit --scenario 1.005 --expected 1.01
defect open --feature F-0001 --severity low --expected 1.01 --actual 1.00
loop run regression_loop --goal G-0001
loop run regression_loop --defect D-0001
agent register --name ada --role verifier --adapter manual
agent register --name eve --role verifier --adapter manual
verification record --run WR-0001 --result inconclusive --reason Early
verification record --run WR-0002 --result approved --reason Fine
escalation open --severity low --question 'Half up?'
escalation resolve ESC-0001 --summary Yes
decision open --question 'Half up?' --recommendation Yes
decision resolve DEC-0001 --selected-option Yes --reason 'Tax rules'
finish --task T-0003 --emit-packet
context pack --task T-0001 --record-calls .project-loop/tmp/calls.json
"""


def small() -> Path:
    """Twenty modules that call a changed one, and a record or two of each kind."""

    def build(folder: Path) -> None:
        (folder / "calc.py").write_text("def round_cents(amount):\n    return round(amount, 2)\n")
        for number in range(20):
            body = "".join(f"def total{n}(x):\n    return round_cents(x)\n\n" for n in range(200))
            (folder / f"user{number}.py").write_text(f"from calc import round_cents\n\n{body}")
        (folder / "out.txt").write_text("passed\n" * 1000)
        (folder / "pcl.yaml").write_text('commands:\n  test: "true"\n')
        run(folder, "git", "init", "-q")
        run(folder, PCL, "init")
        run(folder, "git", "add", "-A")
        run(folder, "git", "commit", "-qm", "Start")
        (folder / "calc.py").write_text("def round_cents(value):\n    return round(value, 2)\n")
        for line in RECORDS.strip().splitlines():
            run(folder, PCL, *shlex.split(line))
        (folder / REPORT).write_text("# Done\n\n## Findings\n\nNone.\n\n## Evidence\n\nA log.\n")

    return prepared("project-small", build)


def grown(scale: int) -> Path:
    """The small project with a long history. Its tasks share one goal and wait for each other in
    chains of ten; the last tenth is unfinished."""

    def build(folder: Path) -> None:
        shutil.copytree(small(), folder, dirs_exist_ok=True)
        with closing(database(folder)) as db, db:
            add_records(db, scale)
            add_evidence(db, folder, scale)
        run(folder, PCL, "audit", "flush")
        run(folder, PCL, "validate", "--strict")

    return prepared(f"project-x{scale}", build)


def copy(source: Path, name: str) -> Path:
    """A copy to change. Evidence is never rewritten in place, so it is linked."""

    def link_evidence(old: str, new: str) -> None:
        (os.link if "/.project-loop/evidence/" in old else shutil.copy2)(old, new)

    return shutil.copytree(source, fresh(name), copy_function=link_evidence, dirs_exist_ok=True)


def database(folder: Path) -> sqlite3.Connection:
    return sqlite3.connect(folder / ".project-loop/project.db")


def add_records(db: sqlite3.Connection, scale: int) -> None:
    tasks = TASKS * scale
    db.execute("CREATE TEMP TABLE numbers (n INTEGER PRIMARY KEY)")
    db.executemany("INSERT INTO numbers VALUES (?)", ((n,) for n in range(FIRST, EVENTS * scale)))
    multiply(db, "tasks", "T", tasks, status=f"iif(n > {tasks * 0.9}, 'todo', 'done')")
    db.execute(
        """INSERT INTO task_dependencies
           SELECT printf('T-%04d', n), printf('T-%04d', n - 1), ? FROM numbers
           WHERE n BETWEEN ? AND ? AND n % 10""",
        [TIME, FIRST + 1, tasks],
    )
    feature, of_run = "printf('F-%04d', n)", "printf('WR-%04d', n)"
    for table, prefix, changed in [
        ("goals", "G", {"status": "'cancelled'"}),
        ("features", "F", {"status": "'passing'"}),
        ("user_stories", "US", {"feature_id": feature}),
        ("test_cases", "TC", {"feature_id": feature}),
        ("defects", "D", {"feature_id": feature, "status": "'waived'"}),
        ("workflow_runs", "WR", {"goal_id": "printf('G-%04d', n)", "status": "'failed'"}),
        ("agent_jobs", "J", {"workflow_run_id": of_run, "status": "'failed'"}),
        ("verifications", "V", {"workflow_run_id": of_run}),
        ("escalations", "ESC", {}),
        ("decisions", "DEC", {}),
    ]:
        multiply(db, table, prefix, OTHER_RECORDS * scale, **changed)
    db.execute(
        """INSERT INTO events
           SELECT printf('EV-%012X', n * 2654435761 % 281474976710656), 'task_status_changed',
                  'task', printf('T-%04d', n % ? + ?),
                  '{"from_status": "todo", "to_status": "ready", "reason": "Planned"}', ?
           FROM numbers""",
        [tasks - FIRST, FIRST, TIME],
    )


def multiply(db: sqlite3.Connection, table: str, prefix: str, count: int, **changed: str) -> None:
    """Copies a table's first row, with the SQL in `changed` in place of some columns."""
    changed["id"] = f"printf('{prefix}-%04d', n)"
    columns = [changed.get(row[1], row[1]) for row in db.execute(f"PRAGMA table_info({table})")]
    select = f"SELECT {', '.join(columns)} FROM {table}, numbers WHERE {table}.rowid = 1 AND n <= ?"
    db.execute(f"INSERT INTO {table} {select}", [count])


def add_evidence(db: sqlite3.Connection, folder: Path, scale: int) -> None:
    """Ten rows for each task: a receipt, two copies and seven references, each with its files."""
    for model, places in [("E-0001", [0]), ("E-0002", [1, 2]), ("E-0003", [3, 4, 5, 6, 7, 8, 9])]:
        rows = {
            table: db.execute(f"SELECT * FROM {table} WHERE {column} = ?", [model]).fetchone()
            for table, column in [
                ("evidence", "id"),
                ("evidence_links", "evidence_id"),
                ("events", "entity_id"),
            ]
        }
        path = rows["evidence"][2]
        text = (folder / path).read_text()
        for number in (n for n in range(FIRST, EVIDENCE * scale + 1) if n % 10 in places):
            names = {
                model: f"E-{number:04}",
                model.lower(): f"e-{number:04}",
                "T-0001": f"T-{max(FIRST, number // 10):04}",
                rows["events"][0]: f"EV-E{number:011X}",
            }
            artifact = renamed(text, names)
            names[sha256(text)] = sha256(artifact)
            (folder / renamed(path, names)).write_text(artifact)
            if model == "E-0002":
                stored = folder / f".project-loop/evidence/adhoc-files/e-{number:04}"
                stored.mkdir()
                shutil.copy(folder / "out.txt", stored / "01-out.txt")
            for table, row in rows.items():
                values = [cell and renamed(cell, names) for cell in row]
                db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", values)


def renamed(text: str, names: dict[str, str]) -> str:
    for old, new in names.items():
        text = text.replace(old, new)
    return text


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
