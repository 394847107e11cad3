"""Hatchling's hooks: they read the version from the header, and have python.mk stage what is not Python."""

from __future__ import annotations

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

HERE = Path(__file__).resolve().parent
# A source distribution holds the C sources in c/.
SOURCES = HERE / "c" if (HERE / "c").is_dir() else HERE.parent.parent
COMPILER = os.environ.get("CC", "cc")
CURE = """Install a C compiler, the C library's headers and GNU make, or else install a wheel of pfaff.
  Debian, Ubuntu:  apt-get install gcc libc6-dev make
  Fedora:          dnf install gcc make
  conda-forge:     conda install c-compiler make"""
UTF8PROC_CURE = """Install it, or else install a wheel of pfaff. CPPFLAGS and LDFLAGS can say where it is.
  Debian, Ubuntu:  apt-get install libutf8proc-dev
  Fedora:          dnf install utf8proc-devel
  conda-forge:     conda install libutf8proc"""


class Version(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        header = SOURCES / "include" / "pfaff.h"
        if not header.is_file():
            sys.exit(f"pfaff: {header} is missing. Build from a whole checkout, or from `make sdist`'s file.")
        [metadata["version"]] = re.findall(r'define PFAFF_VERSION "(.*)"', header.read_text("utf-8"))


class Native(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="pfaff-")
        build = Path(self.scratch.name)
        included = build_data["force_include"]
        if self.target_name == "sdist":
            make("python-sources", build)
            included[str(build / "python" / "c")] = "c"
        elif version != "editable":  # which uses the checkout's build/
            stage = Path(os.environ.get("PFAFF_STAGE") or compile_library(build))
            included[str(stage / "native")] = "pfaff/native"
            included[str(stage / "licenses")] = f"pfaff-{self.metadata.version}.dist-info/licenses"
            build_data["tag"] = "py3-none-" + re.sub("[-.]", "_", sysconfig.get_platform())
            build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()


def make(target: str, build: Path, *settings: str) -> None:
    if not shutil.which("make"):
        sys.exit(f"pfaff: there is no `make` on the PATH. {CURE}")
    command = ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", target, f"BUILD={build}", *settings]
    if (SOURCES / "dygraphs").is_dir():
        command += ["DYGRAPHS=dygraphs/dygraph.min.js", "DYGRAPHS_LICENCE=dygraphs/copyright"]
    # The variables of a make that called pip are not meant for this one.
    environment = {"CFLAGS": "-O2", **os.environ, "MAKEFLAGS": ""}
    if subprocess.run(command, cwd=SOURCES, env=environment, check=False).returncode:
        sys.exit(f"pfaff: `make {target}` failed, for the reason above.")


def compile_library(build: Path) -> Path:
    """Build the library and the command with no LAPACK from the system, and return where they are staged."""
    if not sysconfig.get_platform().startswith("linux"):
        sys.exit("pfaff builds only on Linux. Elsewhere, use WSL or a container.")
    check_tools(build)
    openblas = find_openblas()
    # python.mk adds the prefix to the objects, which it could not do with link-time optimization.
    (build / "include").mkdir()
    for header in (openblas / "include").glob("*.h"):
        (build / "include" / header.name).write_bytes(re.sub(rb"\bscipy_", b"", header.read_bytes()))
    lapack = [f"OPENBLAS={openblas}", f"LAPACK_CFLAGS=-isystem {build}/include -fno-lto"]
    make("python-native", build, *lapack, "UTF8PROC_CFLAGS=", "UTF8PROC_LIBS=-lutf8proc")
    return build / "python"


def builds(build: Path, header: str, result: str, *libraries: str) -> bool:
    (build / "probe.c").write_text(f"#include <{header}>\nint main(void) {{ return {result}; }}\n")
    flags = " ".join(os.environ.get(name, "") for name in ("CPPFLAGS", "CFLAGS", "LDFLAGS"))
    command = shlex.split(f"{COMPILER} {flags}")
    try:
        subprocess.run([*command, build / "probe.c", *libraries, "-o", build / "probe"], check=True)
    except (OSError, subprocess.CalledProcessError):
        return False
    return True


def check_tools(build: Path) -> None:
    if not builds(build, "pthread.h", "0"):
        sys.exit(f"pfaff: the C compiler `{COMPILER}` is missing, or cannot build a program. {CURE}")
    if not builds(build, "utf8proc.h", "!utf8proc_version()", "-lutf8proc"):
        sys.exit(f"pfaff: the library utf8proc or its header is missing. {UTF8PROC_CURE}")


def find_openblas() -> Path:
    found = importlib.util.find_spec("scipy_openblas32")
    if not found or not found.origin:
        sys.exit("pfaff: OpenBLAS is missing from the build's environment. Run `pip install scipy-openblas32`.")
    return Path(found.origin).parent
