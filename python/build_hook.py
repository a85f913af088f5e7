"""Builds the Rust parts of the wheel, with `cargo xtask dist --wheel`."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class NativeParts(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.platform != "linux":
            raise RuntimeError("gprint's Python package is for Linux")
        if shutil.which("cargo") is None:
            raise RuntimeError("building gprint takes Rust; install it with rustup, or use a wheel")
        self.folder = tempfile.TemporaryDirectory()
        command = ["cargo", "xtask", "dist", "--wheel", self.folder.name]
        environment = os.environ | {"CARGO_ZIGBUILD_PYTHON_PATH": sys.executable}
        subprocess.run(command, cwd=self.root, env=environment, check=True)
        build_data["force_include"][self.folder.name] = "gprint"
        build_data["pure_python"] = False
        build_data["tag"] = f"cp310-abi3-manylinux_2_28_{platform.machine()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
