"""A gigabyte of evidence, against OpenSSL's SHA-256."""

import random
from pathlib import Path

from harness import PCL, Command, compare, header, prepared, run

FILES = 200
FILE_BYTES = 5_000_000


def main() -> None:
    header()
    gigabyte = prepared("evidence-gigabyte", record_a_gigabyte)
    copies = sorted(gigabyte.glob(".project-loop/evidence/adhoc-files/*/*"))
    assert sum(copy.stat().st_size for copy in copies) == FILES * FILE_BYTES
    compare(
        "`validate --strict`, 1 GB of copies and their sources",
        Command("pcl", [PCL, "validate", "--strict"], gigabyte),
        Command(
            "`openssl dgst -sha256`, the copies", ["openssl", "dgst", "-sha256", *copies], gigabyte
        ),
        at_most=1,
        megabytes=64,
        runs=7,
    )


def record_a_gigabyte(folder: Path) -> None:
    run(folder, PCL, "init")
    contents = random.Random(1)
    for number in range(FILES):
        name = f"{number}.bin"
        (folder / name).write_bytes(contents.randbytes(FILE_BYTES))
        run(folder, PCL, "evidence", "add", "--file", name, "--copy", "--summary", name)
