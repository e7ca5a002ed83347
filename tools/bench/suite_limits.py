"""Each limit in docs/limits.md, with awkward input just inside it and input past it, under a cap on
memory and time. A run that the cap ends, or that fails in any other way, stops the suite."""

import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import projects
from harness import PCL, WORK, Command, cells, milliseconds, run

CAP = ["timeout", "60", "prlimit", f"--data={2 << 30}"]
MIB = 1 << 20
DONE, REFUSED = (0,), (1, 2)
RUBRIC = "verification record --run WR-1 --result approved --reason a --rubric-file input"
TRANSCRIPT = "claude/projects/p/a.jsonl"
BUNDLE = "sessions bundle --provider claude --workspace / --since 2020-01-01 --until 2030-01-01"
IMPORT = "task import input"
FINISH = "finish --task T-1 --emit-packet"


@dataclass
class Case:
    name: str
    files: dict[str, str]
    line: str
    statuses: tuple[int, ...] = DONE
    stdin: str = ""
    # The file of each commit on the shared ref. The project is its own remote.
    pushed: list[str] = field(default_factory=list)


def main() -> None:
    print("\n| Input | Outcome | Time | Peak memory |\n|---|---|--:|--:|")
    for family in (cases, imports, hook_input, test_reports, synced_records):
        for case in family():
            measure(case)


def measure(case: Case) -> None:
    folder = projects.copy(projects.small(), "limits")
    for name, text in case.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_text(text)
    if case.pushed:
        push(folder, case.pushed)
    argv = [*CAP, str(PCL), "--json", *shlex.split(case.line)]
    env = {"CLAUDE_CONFIG_DIR": str(folder / "claude")}
    stdin = folder / case.stdin if case.stdin else Path(os.devnull)
    command = Command(case.name, argv, folder, env=env, statuses=case.statuses, stdin=lambda: stdin)
    seconds, peak = command.measure()
    is_refused = "error" in json.loads((WORK / "stdout").read_bytes())
    is_refused |= "the hook did nothing" in (WORK / "stderr").read_text()
    cells(case.name, "refused" if is_refused else "read", milliseconds(seconds), f"{peak:.0f} MB")


def push(folder: Path, files: list[str]) -> None:
    parent: list[str] = []
    for text in files:
        (folder / "changes-v1.jsonl").write_text(text)
        run(folder, "git", "add", "changes-v1.jsonl")
        tree = run(folder, "git", "write-tree").strip()
        commit = run(folder, "git", "commit-tree", "-m", "Changes", *parent, tree).strip()
        parent = ["-p", commit]
    run(folder, "git", "update-ref", "refs/pcl/sync", commit)


def cases() -> Iterator[Case]:
    for count, statuses in [(10_000, DONE), (50_000, REFUSED), (100_000, REFUSED)]:
        patterns = "".join(f"    - d{n}/*.txt\n" for n in range(count))
        files = {"pcl.yaml": f"code_index:\n  sensitive_exclude:\n{patterns}"}
        yield Case(f"`pcl.yaml`, {count:,} patterns", files, "index build", statuses)
    aliases = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50))
    yield Case("`pcl.yaml`, aliases that double", {"pcl.yaml": aliases}, "index build", REFUSED)
    yield Case("`pcl.yaml`, 1 MiB of `[`", {"pcl.yaml": "[" * MIB}, "index build", REFUSED)
    steps = "".join(f"- id: s{n}\n" for n in range(80_000))
    workflow = {
        ".project-loop/workflows/w.yaml": f"id: w\nname: w\ntype: w\nversion: 1\nsteps:\n{steps}"
    }
    yield Case("A workflow, 1 MiB of steps", workflow, "loop run w")

    yield Case("A rubric, 16 MiB of numbers", {"input": numbers(16)}, RUBRIC)
    yield Case("A rubric, 16 MiB of `[`", {"input": "[" * 16 * MIB}, RUBRIC, REFUSED)
    report = {projects.REPORT: "# Done\n" + "x\n" * (8 * MIB - 20) + "## Findings\n## Evidence\n"}
    yield Case("A report, 16 MiB of lines", report, f"ingest-agent-run {projects.REPORT}")
    yield Case(
        "A bundle, 32 MiB of numbers", {"input": numbers(32)}, "sessions verify input", REFUSED
    )
    yield Case("A recording, 256 MiB", {"input": recording(256)}, "replay input")

    hunk = "--- a/f{0}\n+++ b/f{0}\n@@ -0,0 +1,1500 @@\n" + "+\n" * 1500
    patch = "".join(map(hunk.format, range(87_000)))
    yield Case("A patch, 256 MiB of short lines", {"input": patch}, "impact --diff input")
    yield Case("A patch with no end", {}, "impact --diff /dev/zero", REFUSED)
    listed = "".join(f"M\tsrc/module{n % 500}/file{n}.py\n" for n in range(200_000))
    yield Case("A change of 200,000 files", {"input": listed}, "impact --diff input")
    yield Case("A list of 2,000,000 files", {"input": listed * 10}, "impact --diff input", REFUSED)

    handoff = "handoff --new round_cents"
    for name, text in [
        ("one line", "round_cents(" * 83_000),
        ("nested blocks", "".join(f"{' ' * n}class round_cents:\n" for n in range(1_380))),
        ("definitions", "def round_cents():\n  x\n" * 43_000),
    ]:
        files = {f"awkward{n}.py": text for n in range(20)}
        yield Case(f"Twenty 1 MB files of {name}", files, handoff)
    for name, text in [("`key=`", "key="), ("key armour", "-----BEGIN PRIVATE KEY-----\n")]:
        files = {"pcl.yaml": "commands: {test: cat log}", "log": text * (16 * MIB // len(text))}
        line = f"{FINISH} --max-output-bytes {16 * MIB}"
        yield Case(f"A check that prints 16 MiB of {name}", files, line)

    for name, command in [
        ("a 16 MiB script", "a;" * (8 * MIB - 200)),
        ("500 MB", "a" * 500_000_000),
    ]:
        block = {"type": "tool_use", "name": "Bash", "input": {"command": command}}
        yield Case(
            f"A transcript line of {name}", {TRANSCRIPT: transcript(json.dumps(block))}, BUNDLE
        )
    deep = '{"content": ' + "[" * 4 * MIB + "]" * 4 * MIB + "}"
    yield Case("A transcript line nested 4,000,000 deep", {TRANSCRIPT: transcript(deep)}, BUNDLE)


def imports() -> Iterator[Case]:
    headings = "".join(f"{'#' * level} {'word ' * 50}\n" for level in range(1, 7))
    for count, statuses in [(200_000, DONE), (200_001, REFUSED)]:
        items = "".join(f"- [ ] Item {n}\n" for n in range(count))
        name = f"A checklist, {count:,} items under long headings"
        yield Case(name, {"input": headings + items}, IMPORT, statuses)
    yield Case("A checklist, 16 MiB of bullets", {"input": "- a\n" * 4 * MIB}, IMPORT, REFUSED)
    yield Case("A checklist, 16 MiB of `[`", {"input": "[" * 16 * MIB}, IMPORT, REFUSED)
    yield Case("A checklist, 256 MiB", {"input": "- a\n" * 64 * MIB}, IMPORT, REFUSED)

    def issues(count: int, waits: int) -> dict[str, str]:
        lines = []
        for n in range(count):
            body = "Depends on " + ", ".join(f"#{(n + k + 1) % count}" for k in range(waits))
            lines.append(json.dumps({"number": n, "title": "a", "body": body}))
        return {"input": "\n".join(lines)}

    yield Case("200,000 issues that wait in a circle", issues(200_000, 1), IMPORT)
    yield Case("Issues with 2,000,000 dependencies", issues(2_000, 1_000), IMPORT, REFUSED)
    for mebibytes, statuses in [(16, DONE), (256, REFUSED)]:
        zeros = ",0" * (mebibytes * MIB // 2 - 50)
        files = {"input": f'{{"number": 1, "title": "a", "labels": [0{zeros}]}}'}
        yield Case(f"An issue, {mebibytes} MiB of labels", files, IMPORT, statuses)


def hook_input() -> Iterator[Case]:
    hook = "hook prompt --agent claude"
    for name, key, value in [
        ("a 16 MiB prompt", "prompt", "Fix round_cents( " * 980_000),
        ("3,000,000 folders", "workspace_roots", ["/"] * 3_000_000),
    ]:
        files = {".git/input": json.dumps({"session_id": "a", key: value})}
        yield Case(f"A hook's input, {name}", files, hook, stdin=".git/input")
    deep = {".git/input": '{"tool_input": ' + "[" * 4 * MIB + "]" * 4 * MIB + "}"}
    yield Case("A hook's input, nested 4,000,000 deep", deep, hook, stdin=".git/input")
    yield Case("A hook's input with no end", {}, hook, stdin="/dev/zero")


def test_reports() -> Iterator[Case]:
    def check(name: str, command: str, report: str) -> Case:
        files = {"pcl.yaml": f"commands:\n  test: {command}\n", ".git/report": report}
        return Case(name, files, FINISH, (0, 1))

    writes = 'cp .git/report "$PCL_REPORTS/a.xml"'
    for name, suite, tests in [
        ("800,000 tests", "a", "".join(f'<testcase name="t{n}"/>' for n in range(800_000))),
        ("a 1 MiB name above a million tests", "a" * MIB, "<testcase/>" * 1_000_000),
        ("nested 30,000,000 deep", "a", "<a>" * 30_000_000 + "</a>" * 30_000_000),
    ]:
        yield check(f"JUnit XML, {name}", writes, f'<testsuite name="{suite}">{tests}</testsuite>')
    failures = "".join(f"---- t{n} stdout ----\n" for n in range(800_000))
    for name, output in [
        ("800,000 failures from cargo", f"running 1 test\nfailures:\n{failures}"),
        ("13,000,000 results in TAP", "TAP version 13\n" + "ok 1\n" * 13_000_000),
    ]:
        yield check(f"A check that prints {name}", "cat .git/report", output)


def synced_records() -> Iterator[Case]:
    def titles(count: int, records: int) -> str:
        lines = []
        for n in range(count):
            letters = f"{n % records:012}".translate(str.maketrans("0123456789", "klmnopqrst"))
            change = {"record": f"T-{letters}", "at": projects.TIME, "by": "a"}
            lines.append(json.dumps({**change, "sets": [{"title": str(n)}]}) + "\n")
        return "".join(lines)

    for name, pushed, statuses in [
        ("100,000 new tasks", [titles(100_000, 100_000)], DONE),
        ("100,000 rival titles for one task", [titles(100_000, 1)], DONE),
        ("1,100,000 changes", [titles(100_000, 1)] * 11, REFUSED),
        ("a change of 16 MiB of `[`", ["[" * 16 * MIB], DONE),
        ("1.1 GiB", ["x" * 32 * MIB] * 35, REFUSED),
    ]:
        yield Case(f"A sync that brings {name}", {}, "sync .", statuses, pushed=pushed)


def numbers(mebibytes: int) -> str:
    return '{"a": [0' + ",0" * (mebibytes * MIB // 2 - 10) + "]}"


def recording(mebibytes: int) -> str:
    one = json.loads((projects.small() / ".project-loop/tmp/calls.json").read_text())
    call = json.dumps(one.pop("calls")[0])
    calls = ",".join([call] * (mebibytes * MIB // (len(call) + 1) - 1))
    return json.dumps(one).removesuffix("}") + f', "calls": [{calls}]}}'


def transcript(block: str) -> str:
    head = '{"type": "assistant", "cwd": "/", "timestamp": "2026-07-01T09:00:00Z", "message": '
    return f'{head}{{"content": []}}}}\n{head}{{"content": [{block}]}}}}\n'
