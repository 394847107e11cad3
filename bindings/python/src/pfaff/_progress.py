"""A progress bar, or the user's own function."""

from __future__ import annotations

import importlib.util
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Union

from ._errors import optional

Progress = Union[bool, Callable[[float, float], object], None]


def _is_watched() -> bool:
    has_screen = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return has_screen and importlib.util.find_spec("tqdm") is not None


@contextmanager
def reporting(progress: Progress, total: float, unit: str) -> Iterator[Callable[[float], object]]:
    """Gives a function to call with how much is done. None shows a bar after a second, on a screen."""
    if callable(progress):
        yield lambda done: progress(done, total)
    elif progress or (progress is None and _is_watched()):
        with warnings.catch_warnings():  # a notebook without widgets gets a bar of text, which will do
            warnings.filterwarnings("ignore", "IProgress not found")
            tqdm = optional("tqdm.auto", "progress").tqdm
        with tqdm(total=total, unit=unit, unit_scale=True, delay=0 if progress else 1) as bar:
            yield lambda done: bar.update(min(done, total) - bar.n)
    else:
        yield lambda done: None
