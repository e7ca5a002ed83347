"""Each limit in docs/limits.md, with awkward input just inside it and input past it, under a cap on
memory and time. A run that the cap ends, or that fails in any other way, stops the suite."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

import projects
from harness import PCL, WORK, Command, cells, milliseconds

CAP = ["timeout", "60", "prlimit", f"--data={2 << 30}"]
MIB = 1 << 20
DONE, REFUSED = (0,), (1, 2)
RUBRIC = "verification record --run WR-1 --result approved --reason a --rubric-file input"
TRANSCRIPT = "claude/projects/p/a.jsonl"
BUNDLE = "sessions bundle --provider claude --workspace / --since 2020-01-01 --until 2030-01-01"


@dataclass
class Case:
    name: str
    files: dict[str, str]
    line: str
    statuses: tuple[int, ...] = DONE


def main() -> None:
    print("\n| Input | Outcome | Time | Peak memory |\n|---|---|--:|--:|")
    for case in cases():
        folder = projects.copy(projects.small(), "limits")
        for name, text in case.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).unlink(missing_ok=True)
            (folder / name).write_text(text)
        argv = [*CAP, str(PCL), "--json", *shlex.split(case.line)]
        env = {"CLAUDE_CONFIG_DIR": str(folder / "claude")}
        command = Command(case.name, argv, folder, env=env, statuses=case.statuses)
        seconds, peak = command.measure()
        is_refused = "error" in json.loads((WORK / "stdout").read_bytes())
        outcome = "refused" if is_refused else "read"
        cells(case.name, outcome, milliseconds(seconds), f"{peak:.0f} MB")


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
        line = f"finish --task T-1 --emit-packet --max-output-bytes {16 * MIB}"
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
