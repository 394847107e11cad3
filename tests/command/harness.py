"""Paths and processes for the tests in this folder."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BUILD = TOP / os.environ.get("PFAFF_BUILD", "build")
EXAMPLES = TOP / "doc" / "examples"


def execute(*words, **options):
    options = {"cwd": TOP, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([str(word) for word in words], encoding="utf-8", timeout=120, **options)


def commands():
    return re.findall(r"^  (?!pfaff)(\w+) ", execute(BUILD / "pfaff", "--help").stdout, re.MULTILINE)


def options_of(command):
    """Whether each option that its help lists takes a value."""
    text = execute(BUILD / "pfaff", command, "--help").stdout
    return {
        name: bool(value) for name, value in re.findall(r"^  (?:-\w, )?(--[\w-]+)( \S)?", text, re.MULTILINE)
    }


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def copy_examples(self):
        for example in EXAMPLES.glob("*.*"):
            shutil.copy(example, self.scratch)

    def succeed(self, *words, **options):
        done = execute(*words, **options)
        self.assertEqual(done.returncode, 0, f"{words}\n{done.stdout}{done.stderr}")
        return done.stdout
