"""Where the C library and the command are."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path

SONAME = "libpfaff.so.1"
PACKAGE = Path(__file__).resolve().parent


def _built(name: str) -> Path | None:
    """The file that an installed package carries, or else the one that `make` built in the checkout."""
    places = [PACKAGE / "native" / name]
    if PACKAGE.parts[-4:-1] == ("bindings", "python", "src"):
        places.append(PACKAGE.parents[3] / "build" / name)
    return next((place for place in places if place.is_file()), None)


def _of_system() -> str:
    try:
        ctypes.CDLL(SONAME)
    except OSError as error:
        cure = "Run `make` in the checkout, install the package with pip, or set PFAFF_LIBRARY to the file."
        raise ImportError(f"pfaff cannot load its C library ({error}). {cure}") from None
    return SONAME


def library_path() -> str:
    """The library to load: $PFAFF_LIBRARY, the package's own, the checkout's, or the system's by its name."""
    return os.environ.get("PFAFF_LIBRARY") or str(_built(SONAME) or _of_system())


def command_path() -> str | None:
    """The `pfaff` command of the package or of the checkout, if there is one."""
    found = _built("pfaff")
    return str(found) if found else None
