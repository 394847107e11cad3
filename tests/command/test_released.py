"""What has been released can only grow. released.txt has command lines, each with what it gives.

To record a release, run this file and add its new words there. No word may go.
"""

import csv
import json
import shlex
from pathlib import Path

from harness import BUILD, EXAMPLES, Case, commands, execute, options_of

RELEASED = Path(__file__).with_name("released.txt")


def keys_of(value, path=""):
    if isinstance(value, dict):
        return [key for name, each in value.items() for key in keys_of(each, f"{path}.{name}")]
    if isinstance(value, list):
        return [path + "[]", *(key for each in value for key in keys_of(each, path + "[]"))]
    kind = {bool: "truth", str: "text", type(None): "null"}.get(type(value), "number")
    return [f"{path}:{kind}"]


def given_by(line):
    """The flags of a command, with '=' if they take a value; the keys of JSON; or the columns of CSV."""
    words = shlex.split(line)
    if words[-1] == "--help":
        return [name + "=" * takes for name, takes in options_of(words[0]).items()]
    done = execute(BUILD / "pfaff", *words, cwd=EXAMPLES)
    assert done.returncode == 0, done.stderr
    if "--json" in words:
        return list(dict.fromkeys(keys_of(json.loads(done.stdout))))
    header, *rows = csv.reader(done.stdout.splitlines())
    texts = [
        f"{name}={row[i]}"
        for i, name in enumerate(header)
        if name in ("event", "status", "turn")
        for row in rows
    ]
    return [*header, *dict.fromkeys(texts)]


def released():
    blocks = [block.splitlines() for block in RELEASED.read_text(encoding="utf-8").split("\n\n")]
    return {line: " ".join(words).split() for line, *words in blocks}


class Released(Case):
    def test_flags_keys_and_columns_stay(self):
        for line, words in released().items():
            given = given_by(line)
            self.assertTrue(words, line)
            self.assertEqual([word for word in words if word not in given], [], line)
            if "--help" not in line and "--json" not in line:
                columns = [word for word in words if "=" not in word]
                self.assertEqual([word for word in given if word in columns], columns, line)

    def test_choices_stay(self):
        offered = self.succeed(BUILD / "pfaff", "run", "--help")
        for choices in (
            "auto|rk8|rk4|moreau|radau|rattle|taylor",
            "auto|none|baumgarte|project|both",
            "native|reference",
            "-o, --output",
            "-h, --help",
        ):
            self.assertIn(" " + choices, offered)


if __name__ == "__main__":
    import textwrap

    lines = dict.fromkeys([*(f"{command} --help" for command in commands()), *released()])
    wrap = {"initial_indent": "    ", "subsequent_indent": "    ", "break_on_hyphens": False}
    print("\n\n".join(f"{line}\n{textwrap.fill(' '.join(given_by(line)), 112, **wrap)}" for line in lines))
