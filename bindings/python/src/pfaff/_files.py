"""Files that are never seen half written."""

from __future__ import annotations

import os
import uuid
from collections.abc import Mapping
from pathlib import Path

ASIDE = ".partial"


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """The files are written aside, and take their names only once all are on the disk."""
    aside = {path: path.with_name(f".{uuid.uuid4().hex}{ASIDE}") for path in contents}
    try:
        for path, content in contents.items():
            _write(aside[path], content, path)
        for path in contents:
            aside[path].replace(path)
    finally:
        for leftover in aside.values():
            leftover.unlink(missing_ok=True)


def _write(aside: Path, content: bytes, path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise OSError(0, "it is not a plain file")
        with open(aside, "xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
