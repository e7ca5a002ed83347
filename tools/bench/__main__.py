"""Runs the benchmark suites named on the command line, or all of them."""

import importlib
import sys
from pathlib import Path

suites = sorted(path.stem.removeprefix("suite_") for path in Path(__file__).parent.glob("suite_*"))
for name in sys.argv[1:] or suites:
    print(f"\n## {name}")
    importlib.import_module(f"suite_{name}").main()
