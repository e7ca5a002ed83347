"""The systems that pcl is built for, and the build. Zig links for all of them from any one."""

import os
import platform
import subprocess
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target")).resolve()
OLDEST_MACOS = "11.0"


@dataclass(frozen=True)
class Target:
    triple: str
    # What Python's `platform` module says there.
    system: tuple[str, str]
    # The oldest version of the system that the binary runs on, as a wheel's name spells it.
    wheel_platform: str
    glibc: str = ""

    @property
    def program(self) -> str:
        return "pcl.exe" if self.is_windows else "pcl"

    @property
    def is_windows(self) -> bool:
        return self.system[0] == "Windows"

    def build(self) -> Path:
        subprocess.run(["rustup", "target", "add", self.triple], check=True)
        target = f"{self.triple}.{self.glibc}" if self.glibc else self.triple
        options = ["--locked", "--profile", "dist", "--features", "cross", "--target", target]
        environment = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
        subprocess.run(
            ["cargo", "zigbuild", "--bin=pcl", *options], cwd=CHECKOUT, env=environment, check=True
        )
        return BUILT / self.triple / "dist" / self.program


TARGETS = [
    Target("x86_64-unknown-linux-gnu", ("Linux", "x86_64"), "manylinux_2_17_x86_64", "2.17"),
    Target("aarch64-unknown-linux-gnu", ("Linux", "aarch64"), "manylinux_2_17_aarch64", "2.17"),
    Target("aarch64-apple-darwin", ("Darwin", "arm64"), "macosx_11_0_arm64"),
    Target("x86_64-apple-darwin", ("Darwin", "x86_64"), "macosx_11_0_x86_64"),
    Target("x86_64-pc-windows-gnu", ("Windows", "AMD64"), "win_amd64"),
]


def native() -> Target:
    here = (platform.system(), platform.machine())
    for target in TARGETS:
        if target.system == here:
            return target
    raise SystemExit(f"{' '.join(here)} has no package; run `cargo install --locked --path .`")
