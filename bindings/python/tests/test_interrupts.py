"""Ctrl-C is never lost, and leaves everything usable."""

import ctypes
import signal
import subprocess
import sys
from pathlib import Path

import pfaff
from support import SPRING


def test_real_signals():
    script = Path(__file__).with_name("interrupted.py")
    done = subprocess.run([sys.executable, "-B", script], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr, done.stdout.split()[-1:]) == (0, "", ["other_signals"])


def test_handlers_are_left_as_they_were():
    def flags():
        action = ctypes.create_string_buffer(256)
        ctypes.CDLL(None).sigaction(signal.SIGUSR1, None, action)
        return action[:8], action[136:140]  # the handler and the flags, in Linux's struct

    def handler(number, frame):
        calls.append(number)

    def force(point):
        signal.raise_signal(signal.SIGUSR1)
        return 0

    calls, older = [], signal.signal(signal.SIGUSR1, handler)
    try:
        signal.siginterrupt(signal.SIGUSR1, False)
        before = flags()
        pfaff.Builder(SPRING).dynamics(force=force).compile().run(0)
        assert calls and signal.getsignal(signal.SIGUSR1) is handler and flags() == before
    finally:
        signal.signal(signal.SIGUSR1, older)
