"""What to do when an integrator's lock is found taken."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from itertools import dropwhile
from operator import methodcaller
from types import FrameType

from ._errors import UsageError


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _is_abandoned(integrator: object, lock: threading.Lock) -> bool:
    """Whether it is taken while no other call of this integrator is under way, in any thread."""

    def is_its_own(frame: FrameType) -> bool:
        is_ours = frame.f_globals.get("__name__", "").startswith("pfaff.")
        return is_ours and any(value is integrator for value in frame.f_locals.values())

    tops, is_taken = map(methodcaller("__call__"), (sys._current_frames, lock.locked))  # at one instant
    callers = dropwhile(is_its_own, _stack(tops.pop(threading.get_ident())))
    stacks = [callers, *map(_stack, tops.values())]
    return is_taken and not any(is_its_own(frame) for stack in stacks for frame in stack)


def refuse_second_call(integrator: object, lock: threading.Lock) -> None:
    # Only in Python 3.9 can a Ctrl-C at the very end of a `with` leave its lock taken.
    if sys.version_info < (3, 10) and _is_abandoned(integrator, lock):
        return lock.release()
    raise UsageError("the integrator is busy, in another thread or in a call that has called back; use a copy")
