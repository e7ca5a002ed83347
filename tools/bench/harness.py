"""Times two commands in turn and reports their ratio, so that machine noise hits both."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
WORK = Path(os.environ.get("PCL_BENCH_DIR", CHECKOUT / "target" / "bench"))
PCL = Path(os.environ.get("PCL_BIN", CHECKOUT / "target" / "dist" / "pcl"))
LONG_SECONDS = 8
ENV = {
    "PATH": os.environ["PATH"],
    "HOME": str(WORK / "home"),
    "LC_ALL": "C.UTF-8",
    "DO_NOT_TRACK": "1",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Bench",
    "GIT_AUTHOR_EMAIL": "bench@example.com",
    "GIT_COMMITTER_NAME": "Bench",
    "GIT_COMMITTER_EMAIL": "bench@example.com",
}


@dataclass
class Command:
    """A program to time. `before` runs untimed ahead of every run."""

    label: str
    argv: Sequence[str | Path]
    cwd: Path
    before: Callable[[], object] = lambda: None
    env: Mapping[str, str] = field(default_factory=dict)
    statuses: Sequence[int] = (0,)
    stdin: Callable[[], Path] = lambda: Path(os.devnull)

    def spawn(self, prefix: Sequence[str] = ()) -> float:
        self.before()
        argv = [*prefix, *map(str, self.argv)]
        env = {**ENV, **self.env}
        os.chdir(self.cwd)
        # Not /dev/null: ripgrep and others notice it and stop early.
        with (
            self.stdin().open("rb") as given,
            (WORK / "stdout").open("wb") as out,
            (WORK / "stderr").open("wb") as errors,
        ):
            streams = enumerate([given, out, errors])
            actions = [(os.POSIX_SPAWN_DUP2, it.fileno(), number) for number, it in streams]
            start = time.perf_counter()
            _, status = os.waitpid(os.posix_spawnp(argv[0], argv, env, file_actions=actions), 0)
            elapsed = time.perf_counter() - start
        if os.waitstatus_to_exitcode(status) not in self.statuses:
            sys.exit(f"`{' '.join(argv)}` failed in {self.cwd}\n{(WORK / 'stderr').read_text()}")
        return elapsed

    def measure(self) -> tuple[float, float]:
        """The seconds and the peak megabytes of one run, whose children count too."""
        report = WORK / "rss"
        seconds = self.spawn(["/usr/bin/time", "-f", "%M", "-o", str(report)])
        return seconds, int(report.read_text().split()[-1]) / 1024

    def peak_megabytes(self) -> float:
        return self.measure()[1]


def run(cwd: Path, *argv: str | Path) -> str:
    """Runs a set-up step and returns what it printed."""
    return subprocess.run(
        argv, cwd=cwd, env=ENV, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def prepared(name: str, build: Callable[[Path], object]) -> Path:
    """A folder that `build` fills once and later runs reuse."""
    folder, done = WORK / name, WORK / f"{name}.done"
    if not done.exists():
        build(fresh(name))
        done.touch()
    return folder


def fresh(name: str) -> Path:
    """An empty folder."""
    folder = WORK / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (WORK / "home").mkdir(exist_ok=True)
    return folder


def from_pypi(requirement: str) -> Path:
    """The `bin` folder of a virtual environment that holds one requirement."""

    def install(folder: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", requirement], check=True)

    return prepared(requirement.replace("==", "-"), install) / "bin"


def from_npm(package: str) -> Path:
    """The `node_modules` folder that holds one package."""

    def install(folder: Path) -> None:
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, package], check=True)

    return prepared(package.strip("@").replace("/", "-"), install) / "node_modules"


def from_crates(crate: str, version: str) -> Path:
    """The program of one crate."""

    def install(folder: Path) -> None:
        options = ["--quiet", "--locked", "--version", version, "--root", str(folder)]
        subprocess.run(["cargo", "install", *options, crate], check=True)

    return prepared(f"{crate}-{version}", install) / "bin" / crate


def python_pcl() -> Path:
    return from_pypi("project-loop-harness==0.3.0") / "pcl"


def medians(commands: Sequence[Command], runs: int) -> list[float]:
    """Runs the commands in turn, after a warm-up. If that takes seconds, it is the only run."""
    rounds = [[command.spawn() for command in commands]]
    if sum(rounds[0]) < LONG_SECONDS:
        rounds = [[command.spawn() for command in commands] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def header() -> None:
    print("\n| Job | pcl | Peak memory | Against | Its time | Ratio | Target |")
    print("|---|--:|--:|---|--:|--:|---|")


def compare(
    job: str,
    ours: Command,
    other: Command,
    *,
    at_most: float | None = None,
    megabytes: float | None = None,
    runs: int = 15,
) -> None:
    """Prints one row: medians after a warm-up, their ratio, and our peak memory."""
    peak = ours.peak_megabytes()
    seconds = medians([ours, other], runs)
    row(job, seconds[0], other.label, seconds[1], at_most, peak, megabytes)


def row(
    job: str,
    ours: float,
    other_label: str,
    other: float,
    at_most: float | None = None,
    peak: float | None = None,
    megabytes: float | None = None,
) -> None:
    """Prints times in seconds that were taken some other way."""
    goals = [spell(at_most)] if at_most else []
    goals += [f"{megabytes:.0f} MB"] if megabytes else []
    missed = (at_most and ours / other > at_most) or (megabytes and peak and peak > megabytes)
    verdict = ", ".join(goals) + (" MISSED" if missed else "")
    memory = f"{peak:.0f} MB" if peak else ""
    against = [other_label, milliseconds(other), spell(ours / other)]
    cells(job, milliseconds(ours), memory, *against, verdict)


def cells(*texts: str) -> None:
    print("|", " | ".join(texts), "|", flush=True)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.1f} ms" if seconds < 0.1 else f"{seconds * 1e3:,.0f} ms"


def spell(ratio: float) -> str:
    """Every ratio is our time over the other's, so less is better."""
    return f"{ratio:.3f}x" if ratio < 0.1 else f"{ratio:.2f}x"
