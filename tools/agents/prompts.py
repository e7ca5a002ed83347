"""Counts how many real prompts get a pack from the prompt hook, by whether they are about code.

The prompts are in the transcripts that three MIT-licensed repositories publish. Each prompt begins
a new conversation in a checkout of the repository that published it.
"""

import argparse
import hashlib
import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from project import PCL, Project

# A repository on GitHub, the branch that has its transcripts, and their paths.
SOURCES = [
    ("entireio/cli", "entire/checkpoints/v1", r"full\.jsonl$"),
    ("handgemacht-ai/claude-code-log", "HEAD", r"real_projects/.*jsonl$"),
    ("ingo-eichhorst/Irrlicht", "HEAD", r"replaydata/agents/claude.*transcript\.jsonl$"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = ", ".join(name for name, _, _ in SOURCES)
    parser.add_argument("clones", nargs=3, type=Path, help=f"bare clones of {names}")
    labels = read_labels()
    seen: Counter[str] = Counter()
    packed: Counter[str] = Counter()
    for clone, (_, branch, pattern) in zip(parser.parse_args().clones, SOURCES, strict=True):
        with tempfile.TemporaryDirectory(prefix="pcl-prompts-") as folder:
            project = check_out(clone.resolve(), Path(folder))
            for prompt in prompts_in(clone, branch, pattern):
                digest = hashlib.sha256(prompt.encode(errors="replace")).hexdigest()[:10]
                if label := labels.pop(digest, None):
                    payload = json.dumps({"session_id": digest, "prompt": prompt})
                    reply = project.run(PCL, "hook", "prompt", "--agent", "claude", stdin=payload)
                    seen[label] += 1
                    packed[label] += bool(reply)
    for label, count in sorted(seen.items()):
        print(f"{label}: {packed[label]} of {count} got a pack ({packed[label] / count:.1%})")
    assert not labels, f"{len(labels)} labelled prompts were not found"
    assert packed["other"] * 10 <= seen["other"], "more than 1 in 10 of the others got a pack"


def read_labels() -> dict[str, str]:
    labels: dict[str, str] = {}
    for line in Path(__file__).with_name("prompt_labels.txt").read_text().splitlines():
        label, *digests = line.split()
        if label != "#":
            labels |= dict.fromkeys(digests, label)
    return labels


def check_out(clone: Path, folder: Path) -> Project:
    project = Project(folder)
    project.run("rm", "-r", ".git")
    project.run("git", "clone", "--quiet", "--shared", "--no-checkout", clone, ".")
    # A prompt must not match the transcript that it came from.
    project.run("git", "sparse-checkout", "set", "--no-cone", "/*", "!*.jsonl", "!/replaydata/")
    project.run("git", "checkout", "--quiet")
    project.pcl("init")
    return project


def prompts_in(clone: Path, branch: str, pattern: str) -> Iterator[str]:
    git = ["git", "-C", str(clone)]
    listed = subprocess.check_output([*git, "ls-tree", "-r", branch], text=True).splitlines()
    for blob in sorted({line.split()[2] for line in listed if re.search(pattern, line)}):
        # A partial clone may lack the largest. That matters only if a labelled prompt is missed.
        read = subprocess.run([*git, "cat-file", "blob", blob], capture_output=True, check=False)
        for line in read.stdout.splitlines():
            if b'"user"' not in line or b"tool_result" in line:
                continue
            try:
                content = json.loads(line)["message"]["content"]
            except (ValueError, KeyError, TypeError):
                continue
            if isinstance(content, list):
                content = "\n".join(part.get("text", "") for part in content)
            yield content


if __name__ == "__main__":
    main()
