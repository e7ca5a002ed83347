"""Session bundles: against ccusage and ripgrep, at ten times the size, and on one huge transcript.

The corpus is made up here, unless PCL_BENCH_TRANSCRIPTS names a scratch home that holds
`.claude/` and `.codex/`. Never point it at a real home.
"""

import json
import os
import random
import shutil
from functools import partial
from pathlib import Path

from harness import PCL, WORK, Command, compare, fresh, from_npm, header, prepared
from transcripts import write_copies, write_corpus, write_session

LARGE_MEGABYTES = 1000
MEMORY_MEGABYTES = 100
PROVIDERS = {"claude": "Claude Code", "codex": "Codex"}
EVERYTHING = ["--workspace", "/", "--since", "2000-01-01", "--until", "2100-01-01"]


def main() -> None:
    header()
    given = os.environ.get("PCL_BENCH_TRANSCRIPTS")
    made_up = prepared("transcripts", write_corpus)
    home = Path(given).resolve() if given else made_up

    def beside_ccusage(corpus: Path, provider: str, at_most: float) -> None:
        daily = [ccusage(), provider, "daily", "--offline", "--json"]
        peer = Command(f"ccusage {provider} daily", daily, corpus, env=folders(corpus))
        kind = ("made-up " if corpus == made_up else "") + PROVIDERS[provider]
        job = f"`sessions bundle`, {size(corpus / f'.{provider}')} of {kind}"
        compare(job, bundle(corpus, provider), peer, at_most=at_most, megabytes=MEMORY_MEGABYTES)

    for corpus in dict.fromkeys([home, made_up]):
        beside_ccusage(corpus, "claude", 0.5)
    beside_ccusage(home, "codex", 0.8)
    floor = Command("rg -c", ["rg", "-c", "token_count", "sessions"], home / ".codex")
    job = f"`sessions bundle`, {size(home / '.codex')} of Codex"
    compare(job, bundle(home, "codex"), floor, at_most=6, megabytes=MEMORY_MEGABYTES)

    at_ten_times(home, "given" if given else "made-up")
    in_one_file(home)
    facts_and_verification(home)


def ccusage() -> str:
    package = "@ccusage/ccusage-linux-x64"
    program = from_npm(f"{package}@20.0.24") / package / "bin/ccusage"
    program.chmod(0o755)
    return str(program)


def at_ten_times(home: Path, name: str) -> None:
    tenfold = prepared(f"transcripts-{name}-x10", partial(write_copies, home, 10))
    for provider, title in PROVIDERS.items():
        usual, large = bundle(home, provider), bundle(tenfold, provider)
        assert episodes(large) == 10 * episodes(usual)
        job = f"`sessions bundle`, {size(tenfold / f'.{provider}')} of {title}"
        compare(job, large, usual, at_most=12, runs=3)


def in_one_file(home: Path) -> None:
    for provider, title in PROVIDERS.items():
        large = fresh("large-transcript")
        write_session(large, provider, LARGE_MEGABYTES * 10**6, random.Random(1))
        job = f"`sessions bundle`, one {title} transcript of {size(large)}"
        usual = bundle(home, provider)
        compare(job, bundle(large, provider), usual, megabytes=MEMORY_MEGABYTES, runs=3)
        shutil.rmtree(large)


def facts_and_verification(home: Path) -> None:
    whole = bundle(home, "claude")
    whole.label = "`sessions bundle`"
    compare("`sessions facts`", bundle(home, "claude", "facts"), whole, runs=5)
    saved = shutil.copy(WORK / "stdout", WORK / "bundle.json")
    compare("`sessions verify`", Command("pcl", [PCL, "sessions", "verify", saved], home), whole)


def bundle(home: Path, provider: str, lanes: str = "bundle") -> Command:
    """Covers every folder and every time, as the programs that it is compared with do."""
    argv: list[str | Path] = [PCL, "--json", "sessions", lanes, "--provider", provider]
    return Command(
        f"{size(home / f'.{provider}')} in many files",
        [*argv, *EVERYTHING],
        home,
        env=folders(home),
    )


def episodes(command: Command) -> int:
    command.spawn()
    facts = json.loads((WORK / "stdout").read_text())["session_bundle"]["facts"]
    return int(facts["work"]["episodes"])


def folders(home: Path) -> dict[str, str]:
    return {"CLAUDE_CONFIG_DIR": str(home / ".claude"), "CODEX_HOME": str(home / ".codex")}


def size(folder: Path) -> str:
    return f"{sum(path.stat().st_size for path in folder.rglob('*.jsonl')) / 1e6:,.0f} MB"
