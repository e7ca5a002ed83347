"""The index, search, impact, hand-off and proof, beside their floors and their peers."""

import shutil
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

import inputs
from harness import (
    PCL,
    WORK,
    Command,
    cells,
    compare,
    from_crates,
    from_npm,
    from_pypi,
    header,
    python_pcl,
    row,
    run,
)
from inputs import DJANGO, RIPGREP, SYMFONY, Source, edit

LOG = "git log -z --name-status -M -l200 --min-parents=1 --max-parents=1 -n3000"


def main() -> None:
    header()
    for source in (DJANGO, SYMFONY):
        beside_floors(source)
    beside_python(RIPGREP)
    beside_roust(DJANGO)
    codegraph = from_npm("@colbymchenry/codegraph@1.6.1") / ".bin/codegraph"
    beside_graph(DJANGO, codegraph, build="init", update="sync", search="query")
    review_graph = from_pypi("code-review-graph==2.3.9") / "code-review-graph"
    beside_graph(DJANGO, review_graph, build="build", update="update", search="search")
    first_history("ripgrep", RIPGREP.clean())
    first_history("Symfony", SYMFONY.clean())
    first_history("50,000 commits", inputs.reset(inputs.long_history(50_000)))
    at_ten_times(DJANGO.clean(), inputs.reset(inputs.django(10)))


def beside_floors(source: Source) -> None:
    tree = source.clean()
    status = Command("git status", ["git", "status"], tree)

    def time(
        job: str, ours: Command, floor: Command, at_most: float | None, runs: int = 11
    ) -> None:
        compare(f"{job}, {source.name}", ours, floor, at_most=at_most, runs=runs)

    ctags = Command("ctags -R", ["ctags", "-R", "--quiet", "-f", WORK / "tags"], tree)
    time("Cold index", cold_index(tree), ctags, 1, runs=5)
    cache = sum(file.stat().st_size for file in tree.glob(".project-loop/cache/*/*")) / 1e6
    text = inputs.indexed_bytes(tree) / 1e6
    sizes = [f"{cache:.1f} MB", "", "its source", f"{text:.1f} MB", f"{cache / text:.2f}x"]
    cells(f"Index cache, {source.name}", *sizes, "1.00x" + (" MISSED" if cache > text else ""))
    time("Unchanged index", pcl(tree, "index", "build"), status, 1.5)
    time("`index status`", pcl(tree, "index", "status"), status, 1.5)
    for term in source.terms:
        search = Command("rg -c", ["rg", "-c", term, "."], tree)
        time(f"`code search {term}`", pcl(tree, "code", "search", term), search, 1)
    (tree / "pcl.yaml").write_text('commands:\n  test: "true"\n')
    run(tree, PCL, "handoff", "--new", source.task)
    time("`handoff`", pcl(tree, "handoff", "T-0001"), status, 3)
    time("`code show`", pcl(tree, "code", "show", source.terms[0]), status, None)
    time("Edit, then `impact`", impact(tree, source.edited), status, 3)
    handoff = pcl(tree, "handoff", "T-0001", before=partial(edit, tree, source.edited))
    time("Edit, then `handoff`", handoff, status, 5)
    time("`review`", pcl(tree, "review"), status, 3)
    time("`finish`", pcl(tree, "finish", "T-0001"), status, 4, runs=5)
    time("`review` with proof", pcl(tree, "review", "T-0001"), status, 3)
    time("`resume` with proof", pcl(tree, "resume"), status, None, runs=5)


def beside_python(source: Source) -> None:
    """On a small repository, since the Python tool does not finish indexing Django."""
    tree = source.clean()
    run(tree, PCL, "init")

    def time(job: str, ours: Command) -> None:
        python = Command("Python pcl 0.3.0", [python_pcl(), *ours.argv[1:]], tree, ours.before)
        compare(f"{job}, {source.name}", ours, python, at_most=1 / 2, runs=3)

    time("Cold index", cold_index(tree))
    time("`index status`", pcl(tree, "index", "status"))
    time("`code search`", pcl(tree, "code", "search", source.terms[0]))
    time("Edit, then `impact`", impact(tree, source.edited))
    replay = pcl(tree, "eval", "history", "--cases", "20")
    one = Command("one `impact`", [PCL, "impact", "--diff"], tree)
    compare(f"`eval history`, 20 cases, {source.name}", replay, one, runs=1)


def beside_roust(source: Source) -> None:
    """Both rank and quote code for the same text. Cold, neither has an index."""
    tree = source.clean()
    run(tree, PCL, "handoff", "--new", source.task)
    ours = pcl(tree, "handoff", "T-0001")
    roust = Command("roust 0.4.0", [from_crates("roust", "0.4.0"), "--", source.task], tree)
    compare(f"`handoff`, {source.name}", ours, roust, at_most=1 / 4, runs=5)
    ours.before = cold_index(tree).before
    roust.before = partial(shutil.rmtree, tree / ".roust")
    compare(f"`handoff` from cold, {source.name}", ours, roust, at_most=1 / 4, runs=3)


def beside_graph(source: Source, program: Path, *, build: str, update: str, search: str) -> None:
    """After an edit the peer only brings its graph up to date, and ranks nothing."""
    tree, term = source.clean(), source.terms[0]

    def time(job: str, ours: Command, *args: str) -> None:
        peer = Command(f"{program.name} {args[0]}", [program, *args], tree, ours.before)
        compare(f"{job}, {source.name}", ours, peer, at_most=1 / 2, runs=3)

    cold, first = cold_index(tree), Command(f"{program.name} {build}", [program, build], tree)
    peak = cold.peak_megabytes()
    row(f"Cold index, {source.name}", cold.spawn(), first.label, first.spawn(), 1 / 2, peak)
    time("Unchanged index", pcl(tree, "index", "build"), update)
    time("`code search`", pcl(tree, "code", "search", term), search, term)
    time("Edit, then `impact`", impact(tree, source.edited), update)


def first_history(name: str, tree: Path) -> None:
    """The first read is the difference between a run without the history cache and one with it."""
    run(tree, PCL, "handoff", "--new", "Change the glob total")
    cache = next(tree.glob(".project-loop/cache/*/history"))
    warm = pcl(tree, "impact", "--from-task", "T-0001")
    cold = pcl(tree, "impact", "--from-task", "T-0001", before=cache.unlink)
    git = Command("git log", LOG.split(), tree)
    times = [(cold.spawn() - warm.spawn(), git.spawn()) for _ in range(9)]
    added, needed = map(statistics.median, zip(*times, strict=True))
    row(f"First read of history, {name}", added, git.label, needed, 1.2, cold.peak_megabytes())


def at_ten_times(usual: Path, large: Path) -> None:
    def scale(job: str, command: Callable[[Path], Command]) -> None:
        small = command(usual)
        small.label = "one Django"
        compare(f"{job}, ten Djangos", command(large), small, at_most=12, megabytes=600, runs=5)

    scale("Cold index", cold_index)
    scale("Unchanged index", lambda tree: pcl(tree, "index", "build"))
    scale("`code search`", lambda tree: pcl(tree, "code", "search", DJANGO.terms[0]))
    scale("Edit, then `impact`", lambda tree: impact(tree, DJANGO.edited))
    scale("`handoff`", lambda tree: pcl(tree, "handoff", "--new", DJANGO.task))
    edit(large, run(large, "git", "ls-files", "copy[12]/*.py").splitlines()[:5000])
    diff = Command("git diff", ["git", "diff"], large)
    ours = pcl(large, "impact", "--diff")
    compare("`impact` of a 5,000-file diff", ours, diff, megabytes=600, runs=5)


def pcl(tree: Path, *args: str, before: Callable[[], object] = lambda: None) -> Command:
    return Command("pcl", [PCL, *args], tree, before)


def cold_index(tree: Path) -> Command:
    forget = partial(shutil.rmtree, tree / ".project-loop/cache", ignore_errors=True)
    return pcl(tree, "index", "build", before=forget)


def impact(tree: Path, paths: list[str]) -> Command:
    return pcl(tree, "impact", "--diff", before=partial(edit, tree, paths))
