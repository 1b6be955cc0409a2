"""Puts the static binary into the wheel.

It is built with cargo, unless `TURNTRACE_BINARY` names one. `TURNTRACE_NOTICES` names a file with the
licences of what is linked into it.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_BUILD = """cargo rustc --locked --release --package turntrace --bin turntrace
    --message-format=json-render-diagnostics --
    -C target-feature=+crt-static -C relocation-model=static -C strip=symbols"""

# By the ELF header's `e_machine`.
_MACHINES = {62: "x86_64", 183: "aarch64"}


class Binary(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        binary = Path(os.environ.get("TURNTRACE_BINARY") or self.compile()).resolve()
        with binary.open("rb") as file:
            header = file.read(20)
        machine = _MACHINES.get(int.from_bytes(header[18:], "little"))
        if not header.startswith(b"\x7fELF") or machine is None:
            sys.exit(f"{binary} is no program for Linux on x86-64 or arm64")
        # A static binary needs nothing of either C library.
        build_data["tag"] = f"py3-none-manylinux_2_17_{machine}.musllinux_1_1_{machine}"
        build_data["pure_python"] = False
        build_data["shared_scripts"][str(binary)] = "turntrace"
        if notices := os.environ.get("TURNTRACE_NOTICES"):
            build_data["extra_metadata"][notices] = "copyright"

    def compile(self) -> str:
        if sys.platform != "linux" or shutil.which("cargo") is None:
            sys.exit("building turntrace needs Linux, Rust 1.95 and a C compiler")
        built = subprocess.run(_BUILD.split(), cwd=self.root, stdout=subprocess.PIPE, check=True)
        programs = (json.loads(line).get("executable") for line in built.stdout.splitlines())
        return str(next(filter(None, programs)))
