"""--save and --resume."""

import csv
import math
import signal
import struct
import subprocess
import time
import zlib

from harness import BUILD, EXAMPLES, Case, execute

BALL, PENDULUM = EXAMPLES / "bouncing_ball.pfaff", EXAMPLES / "pendulum.pfaff"
FALL = math.sqrt(2 / 9.81)


class Resume(Case):
    def setUp(self):
        super().setUp()
        self.state = self.scratch / "run.state"

    def rows(self, *words):
        text = self.succeed(BUILD / "pfaff", "run", *words)
        return [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(text.splitlines())]

    def refusal(self, *words):
        done = execute(BUILD / "pfaff", "run", *words)
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        return done.stderr

    def test_two_halves_have_the_bits_of_the_whole(self):
        words = (
            EXAMPLES / "woodpecker.pfaff",
            "--method",
            "moreau",
            "--step",
            "2^-10",
            "--set",
            "g=9",
            "--ledger",
        )
        whole = self.rows(*words, "--until", "0.5", "--every", "0.25")
        self.rows(*words, "--until", "0.25", "--save", self.state)
        self.assertEqual(
            self.rows(*words, "--until", "0.5", "--every", "0.25", "--resume", self.state), whole[1:]
        )
        bare = self.rows(words[0], "--ledger", "--until", "0.5", "--resume", self.state, "--save", self.state)
        self.assertEqual(bare[-1], whole[-1])
        self.assertEqual(self.rows(words[0], "--ledger", "--until", "0.5", "--resume", self.state), whole[-1:])

    def test_options_change_what_was_saved(self):
        self.rows(BALL, "--until", "0.2", "--sensitivity", "g", "--save", self.state)
        t = 1.5 * FALL
        last = self.rows(BALL, "--resume", self.state, "--until", t, "--set", "e=0.5", "--method", "rk8")[-1]
        self.assertAlmostEqual(last["y'"], 9.81 * (0.5 * FALL - (t - FALL)), delta=1e-7)
        last = self.rows(BALL, "--resume", self.state, "--until", "0.4", "--sensitivity", "g")[-1]
        self.assertAlmostEqual(last["d(y)/d(g)"], -0.08, delta=1e-8)

    def test_a_vector_is_set_as_a_whole(self):
        model = self.scratch / "push.pfaff"
        model.write_text("param F = [1, 2]\ncoord x, y\nkinetic (x'^2 + y'^2)/2\nforce F on [x, y]\nuntil 1")
        self.rows(model, "--save", self.state)
        last = self.rows(model, "--resume", self.state, "--set", "F=[3, 4]", "--until", "2")[-1]
        self.assertAlmostEqual(last["x'"], 4, delta=1e-9)
        self.assertAlmostEqual(last["y'"], 6, delta=1e-9)

    def test_an_interrupt_saves(self):
        out = self.scratch / "out.csv"
        words = [
            BUILD / "pfaff",
            "run",
            PENDULUM,
            "--until",
            "5e7",
            "--every",
            "1",
            "-o",
            out,
            "--save",
            self.state,
        ]
        with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not (out.exists() and out.stat().st_size):
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
        written = float(out.read_text().splitlines()[-1].split(",")[0])
        first = self.rows(PENDULUM, "--resume", self.state, "--until", written + 2)[0]
        self.assertTrue(0 < written <= first["t"] < written + 1)
        self.assertAlmostEqual(first["energy"], -2.943, delta=1e-3)

    def test_the_format_is_as_the_manual_says(self):
        self.rows(BALL, "--until", "0.25", "--save", self.state)
        content, fields, at = self.state.read_bytes(), {}, 12
        self.assertEqual(content[:12], b"\x89pfaff\r\n\1\0\0\0")
        self.assertEqual(content[-4:], struct.pack("<I", zlib.crc32(content[:-4])))
        while content[at]:
            name, kind, count = struct.unpack_from(f"<{content[at]}scQ", content, at + 1)
            form = f"<{count}{'d' if kind == b'n' else 's'}"
            fields[name] = struct.unpack_from(form, content, at + len(name) + 10)
            at += len(name) + 10 + struct.calcsize(form)
        self.assertEqual(at, len(content) - 5)
        self.assertEqual(fields[b"now.t"], (0.25,))
        self.assertAlmostEqual(fields[b"now.y"][1], -9.81 / 4, delta=1e-12)

    def test_refusals(self):
        self.rows(BALL, "--save", self.state)
        content, resume = self.state.read_bytes(), ("--resume", self.state)
        self.assertIn("another model", self.refusal(PENDULUM, *resume, "--save", self.state))
        self.assertIn("give a later one", self.refusal(BALL, *resume))
        self.assertIn("no derivatives by 'e'", self.refusal(BALL, *resume, "--until", 7, "--sensitivity", "e"))
        self.assertIn("would overwrite", self.refusal(BALL, *resume, "--until", 7, "-o", self.state))
        self.assertEqual(self.state.read_bytes(), content)
        self.assertIn("not a saved state", self.refusal(BALL, "--resume", "/dev/zero"))
        self.assertIn("cannot read", self.refusal(BALL, "--resume", self.scratch))
        self.state.write_bytes(content[:-9])
        self.assertIn("cut short", self.refusal(BALL, *resume))
        done = execute(BUILD / "pfaff", "run", BALL, "--save", "/dev/full")
        self.assertEqual(done.returncode, 1)
        self.assertIn("No space", done.stderr)
