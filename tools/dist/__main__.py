"""Builds pcl for some systems, and packs it. Nothing is published."""

import argparse
import hashlib
import tempfile
from pathlib import Path

import archive
import npm_package
import python_package
from contents import gather
from targets import BUILT, TARGETS, native


def main() -> None:
    by_triple = {target.triple: target for target in TARGETS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("triples", nargs="*", help=f"of {', '.join(by_triple)}")
    parser.add_argument(
        "--wheel", action="store_true", help="only wheels; by default, this system's"
    )
    parser.add_argument("--binary", type=Path, help="pack this pcl of this system, and build none")
    parser.add_argument("--out", type=Path, default=BUILT / "dist")
    options = parser.parse_args()
    if unknown := set(options.triples) - set(by_triple):
        parser.error(f"{min(unknown)} is not one of {', '.join(by_triple)}")

    here = native()
    by_default = [here] if options.wheel or options.binary else TARGETS
    targets = [by_triple[triple] for triple in options.triples] or by_default
    # This system's binary writes the man pages and the component for all.
    binaries = {here: options.binary.resolve() if options.binary else here.build()}
    binaries |= {target: target.build() for target in targets if target != here}

    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        contents = gather(binaries[here], scratch / "contents")
        packages = []
        for target in targets:
            packages.append(python_package.pack(target, binaries[target], contents, scratch, out))
            if not options.wheel:
                packages.append(archive.pack(target, binaries[target], contents, scratch, out))
        if not options.wheel:
            packages.append(npm_package.pack(contents, scratch, out))
    for package in packages:
        digest = hashlib.sha256(package.read_bytes()).hexdigest()
        Path(f"{package}.sha256").write_text(f"{digest}  {package.name}\n")
        print(package)


main()
