"""One `pack.build` call through each of the three hosts: from a cold start, and once warm."""

import shutil
import subprocess
from pathlib import Path

from harness import CHECKOUT, PCL, Command, compare, fresh, from_pypi, header, prepared, row, run

CALLS = 200
EXAMPLES = CHECKOUT / "examples"


def main() -> None:
    header()
    node, python = node_example(), python_example()
    interpreter = from_pypi((python / "requirements.txt").read_text().strip()) / "python"

    def hosts(calls: int) -> list[Command]:
        folder, answers = recording(calls)
        return [
            Command("pcl", [PCL, "replay", folder], folder),
            Command("Node, jco", ["node", "replay.js", folder, answers], node),
            Command("Python, wasmtime", [interpreter, "replay.py", folder, answers], python),
        ]

    one, many = hosts(1), hosts(1 + CALLS)
    for other in one[1:]:
        compare("Start a host and replay one `pack.build`", one[0], other, runs=5)
    further = [(fastest(b) - fastest(a)) / CALLS for a, b in zip(one, many, strict=True)]
    for other, seconds in zip(one[1:], further[1:], strict=True):
        row(
            "100 further calls, read from JSON and compared",
            further[0] * 100,
            other.label,
            seconds * 100,
        )


def fastest(command: Command) -> float:
    return min(command.spawn() for _ in range(3))


def recording(calls: int) -> tuple[Path, Path]:
    """A folder with that many copies of one fixture, and pcl's answers to them."""
    folder = fresh(f"calls-{calls}")
    for number in range(calls):
        shutil.copy(CHECKOUT / "fixtures/pack/source.json", folder / f"{number}.json")
    answers = folder.with_suffix(".json")
    answers.write_text(run(folder, PCL, "replay", ".", "--json"))
    return folder, answers


def node_example() -> Path:
    def install(folder: Path) -> None:
        shutil.copy(EXAMPLES / "node/package.json", folder)
        subprocess.run(["npm", "install", "--silent"], cwd=folder, check=True)

    folder = prepared("example-node", install)
    for script in (EXAMPLES / "node").glob("*.js"):
        shutil.copy(script, folder)
    run(folder, PCL, "component", "export")
    run(folder, "npm", "run", "--silent", "build")
    return folder


def python_example() -> Path:
    folder = fresh("example-python")
    for source in (EXAMPLES / "python").glob("[!._]*.*"):
        shutil.copy(source, folder)
    run(folder, PCL, "component", "export")
    return folder
