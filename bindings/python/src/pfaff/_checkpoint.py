"""The chunks of a sweep on the disk. doc/python.md gives the format, which every later release must read."""

from __future__ import annotations

import hashlib
import io
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from ._chunk import Chunk, Plan
from ._errors import ArgumentError, FileError
from ._files import ASIDE, write_whole
from ._members import Members

FORMAT = 1
MANIFEST = "sweep.json"


def identity_of(plan: Plan, members: Members) -> dict[str, Any]:
    """All that decides the rows, in a form that depends on no release of Python or NumPy."""
    case, logs = plan.case, hashlib.sha256()
    for name, arrays in sorted(case.logs.items()):
        logs.update(f"{name} {len(arrays[0])}".encode() + np.concatenate(arrays).astype("<f8").tobytes())
    given = {name: value for name, value in case.settings._asdict().items() if value not in (None, ())}
    settings = {name: value if isinstance(value, str) else float(value) for name, value in given.items()}
    settings.update({} if np.isnan(plan.until) else {"until": plan.until})
    settings.update({"lanes": 1.0} if 0 < plan.lanes < 4 else {})  # four and eight give the same bits
    limits = case.system._recipe.limits  # these two can make a member fail
    settings.update({f"limit({name})": float(limits[name]) for name in ("events", "memory") if name in limits})
    if not case.settings.summary:
        settings.pop("summary", None)
    return {
        "model": case.system._recipe.digest(),
        "settings": settings,
        "values": {name: float(value) for name, value in case.values.items()},
        "inputs": logs.hexdigest(),
        "members": members.digest(),
    }


class Checkpoint:
    """A folder that belongs to one sweep. `chunk` is the size that it was begun with."""

    def __init__(self, folder: str | os.PathLike[str], identity: dict[str, Any], chunk: int) -> None:
        self.folder = Path(folder).absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        self._seal = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        if not (self.folder / MANIFEST).exists():
            self._begin({"format": FORMAT, "chunk": chunk, **identity})
        manifest = self._manifest()
        for part, value in identity.items():
            if manifest.get(part) != value:
                raise self.refusal(f"its {part} {'differs' if part == 'model' else 'differ'}")
        self.chunk: int = manifest["chunk"]

    def refusal(self, reason: str) -> ArgumentError:
        return ArgumentError(f"'{self.folder}' holds another sweep: {reason}; name a new folder, or delete it")

    def _begin(self, manifest: dict[str, Any]) -> None:
        if any(not path.name.endswith(ASIDE) for path in self.folder.iterdir()):
            raise ArgumentError(f"'{self.folder}' is not empty, and has no {MANIFEST}; name a new folder")
        write_whole({self.folder / MANIFEST: [json.dumps(manifest, indent=1).encode(), b"\n"]})

    def _manifest(self) -> dict[str, Any]:
        path = self.folder / MANIFEST
        try:
            manifest = dict(json.loads(path.read_bytes()))
            is_later = manifest["format"] > FORMAT
            if not is_later and (not isinstance(manifest["chunk"], int) or manifest["chunk"] < 1):
                raise ValueError("the size of its chunks is wrong")
        except (ValueError, KeyError, TypeError) as error:
            raise FileError(f"'{path}' is damaged ({error}); delete it with its folder to begin anew") from None
        if is_later:
            raise FileError(
                f"'{path}' was written in format {manifest['format']} by a later release; upgrade pfaff"
            )
        return manifest

    def _path(self, first: int) -> Path:
        return self.folder / f"{first:012}.npz"

    def write(self, chunk: Chunk) -> None:
        about = {"format": FORMAT, "sweep": self._seal, "first": chunk.first, "in_lanes": chunk.in_lanes}
        text = json.dumps({**about, "messages": chunk.messages}).encode()
        content = io.BytesIO()
        np.savez(content, about=np.frombuffer(text, np.uint8), rows=chunk.rows, statuses=chunk.statuses)
        write_whole({self._path(chunk.first): [content.getvalue()]})

    def has(self, first: int) -> bool:
        return self._path(first).exists()

    def read(self, first: int, shape: tuple[int, int]) -> Chunk | None:
        """None if the file is damaged, as the archive's checksums tell, or is not this chunk."""
        try:
            with np.load(io.BytesIO(self._path(first).read_bytes()), allow_pickle=False) as file:
                about, rows, statuses = json.loads(file["about"].tobytes()), file["rows"], file["statuses"]
                is_sound = file.zip.testzip() is None and (rows.shape, statuses.shape) == (shape, shape[:1])
            messages = {int(member): str(message) for member, message in about["messages"].items()}
            is_ours = (about["sweep"], about["first"]) == (self._seal, first) and about["format"] <= FORMAT
            return Chunk(first, rows, statuses, messages, about["in_lanes"]) if is_sound and is_ours else None
        except Exception:  # damage shows as any of a dozen kinds, from zipfile, NumPy and json
            return None
