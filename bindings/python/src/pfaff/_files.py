"""Files that are never seen half written."""

from __future__ import annotations

import errno
import os
import shutil
import stat
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

ASIDE = ".partial"


def write_whole(contents: Mapping[Path, Iterable[bytes]]) -> None:
    """The files are written aside, and take their names only once all are on the disk.

    A link is followed. What a new file cannot stand in for, such as a device or a pipe, is written in place.
    """
    asides: dict[Path, Path] = {}
    try:
        for path, pieces in contents.items():
            with _blaming(path):
                target = Path(os.path.realpath(path))
                if _can_be_replaced(path, target):
                    asides[path] = target.with_name(f".{uuid.uuid4().hex}{ASIDE}")
                    _write_aside(asides[path], pieces, target)
        for path, pieces in contents.items():
            if path not in asides:
                with _blaming(path), open(path, "wb") as file:
                    file.writelines(pieces)
        for path, aside in asides.items():
            with _blaming(path):
                _put(aside, os.path.realpath(path))
    finally:
        for leftover in asides.values():
            leftover.unlink(missing_ok=True)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _can_be_replaced(path: Path, target: Path) -> bool:
    try:
        old = path.stat()
    except FileNotFoundError:
        return True
    if stat.S_ISDIR(old.st_mode) or not os.access(path, os.W_OK):
        code = errno.EISDIR if stat.S_ISDIR(old.st_mode) else errno.EACCES
        raise OSError(code, os.strerror(code))
    is_held_open = str(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    is_ours_alone = stat.S_ISREG(old.st_mode) and old.st_nlink == 1 and old.st_uid == os.geteuid()
    return is_ours_alone and not is_held_open and os.access(target.parent, os.W_OK)


def _write_aside(aside: Path, pieces: Iterable[bytes], target: Path) -> None:
    with open(aside, "xb") as file:
        if target.exists():
            shutil.copymode(target, aside)
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())


def _put(aside: Path, target: str) -> None:
    try:
        aside.replace(target)
    except OSError as error:
        if error.errno != errno.EBUSY:  # as for a file that is mounted on its own
            raise
        shutil.copyfile(aside, target)
