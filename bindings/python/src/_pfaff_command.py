"""Starts the `pfaff` command, from outside the package: importing NumPy takes longer than most runs."""

import os
import runpy
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Replace this process by the command."""
    location = runpy.run_path(os.path.join(os.path.dirname(__file__), "pfaff", "_location.py"))
    command = location["command_path"]()
    if command is None:
        sys.exit("pfaff: the command is not built. Run `make` in the checkout, or install the package again.")
    os.execv(command, ["pfaff", *sys.argv[1:]])
