"""Starts the `pfaff` command, from outside the package: importing NumPy takes longer than most runs."""

import os
import runpy
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Replace this process by the command."""
    location = runpy.run_path(os.path.join(os.path.dirname(__file__), "pfaff", "_location.py"))
    command = location["command_path"]()
    if command is None:
        sys.exit("pfaff: the command is not built. Run `make` in the checkout, or install the package again.")
    # Python ignores these, and the command would inherit that: `pfaff run | head` must end quietly.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, ["pfaff", *sys.argv[1:]])
