"""pfaff sweep, on a spring whose motion is x0 cos(wt) with w = sqrt(k/m)."""

import csv
import math
import os
import pty
import signal
import subprocess

from harness import BUILD, EXAMPLES, Case, execute

SPRING = """const N = 1
param m = 1, k = 4, top = 9
coord x
start x = 1
body b: mass m, at [x, 0]
potential k/2*x^2
until 2
"""


class Sweep(Case):
    def setUp(self):
        super().setUp()
        self.model = self.scratch / "spring.pfaff"
        self.model.write_text(SPRING)

    def sweep(self, *words, status=0):
        done = execute(BUILD / "pfaff", "sweep", self.model, *words)
        self.assertEqual(done.returncode, status, done.stderr)
        return list(csv.DictReader(done.stdout.splitlines())), done.stderr

    def members(self, text):
        path = self.scratch / "members.csv"
        path.write_bytes(text.encode())
        return path

    def assert_motion(self, row, m=1.0, k=4.0, start=1.0):
        self.assertEqual(row["status"], "ok")
        self.assertAlmostEqual(float(row["x"]), start * math.cos(2 * math.sqrt(k / m)), 7)

    def test_a_grid_has_its_last_range_fastest(self):
        rows, _ = self.sweep("--vary", "k=1:top:3", "--vary", "m=0.1:0.4:4")
        self.assertEqual(list(rows[0]), ["k", "m", "t", "x", "x'", "energy", "status"])
        self.assertEqual([(r["k"], r["m"]) for r in rows[2:5]], [("1", "0.3"), ("1", "0.4"), ("5", "0.1")])
        for row in rows:
            self.assert_motion(row, float(row["m"]), float(row["k"]))

    def test_a_file_of_members_crosses_with_a_range(self):
        path = self.members("name;m (kg);x\r\nlight;0,5;2\r\nheavy;3;-1\r\n")
        rows, notes = self.sweep("--members", path, "--vary", "k=1:2:2", "--summary")
        self.assertIn("'name'", notes)
        self.assertEqual([r["x(0)"] for r in rows], ["2", "2", "-1", "-1"])
        for row in rows:
            self.assert_motion(row, float(row["m"]), float(row["k"]), float(row["x(0)"]))
        self.assertAlmostEqual(float(rows[1]["min(x')"]), -4, 7)

    def test_a_row_of_totals_is_pointed_out(self):
        text = "name,m,k\na,1,2\nb,3,0.5\nTotal,4,"
        self.assertIn(":4 is the sum", self.sweep("--members", self.members(text + "2.5\n"))[1])
        self.assertNotIn("sum", self.sweep("--members", self.members(text + "2.6\n"))[1])

    def test_a_failed_member_keeps_its_row(self):
        rows, message = self.sweep("--vary", "m=-1:1:2", "--set", "m=-5", status=1)
        self.assertEqual((rows[0]["x"], rows[0]["status"]), ("", "error in the model"))
        self.assert_motion(rows[1])
        self.assertIn("with m = -1", message)
        self.assertIn("mass is negative", message)

    def test_other_methods_and_threads(self):
        words = "--vary", "k=1:4:40", "--method", "rk4", "--step", "0.001"
        rows, _ = self.sweep(*words, "--threads", "1")
        self.assertEqual(rows, self.sweep(*words, "--threads", "3")[0])
        self.assert_motion(rows[-1])

    def test_bad_usage_names_its_cause_and_spares_the_file(self):
        kept = self.scratch / "kept.csv"
        kept.write_text("old")
        for words, cause in [
            ((), "--vary"),
            (("--vary", "k=1:2"), "FROM:TO:COUNT"),
            (("--vary", "k=1:2:0.1"), "how many"),
            (("--vary", "N=1:2:2"), "'param'"),
            (("--vary", "k=1:tip:2"), "tip"),
            (("--vary", "k=1:2:2", "--threads", "1.5"), "whole number"),
        ]:
            self.assertIn(cause, self.sweep(*words, "-o", kept, status=2)[1])
        for text, cause in [
            ("k,mm\n1,2\n", "'mm'"),
            ("k,m\n1,2\n3,\n", ":3:"),
            ("k,m\n1,2\n3,much\n", "much"),
            ("x (deg)\n30\n", "radians"),
        ]:
            self.assertIn(cause, self.sweep("--members", self.members(text), "-o", kept, status=2)[1])
        self.assertEqual(kept.read_text(), "old")

    def test_a_terminal_gets_a_bar_and_an_interrupt_leaves_whole_rows(self):
        path = self.scratch / "rows.csv"
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        words = "sweep", EXAMPLES / "pendulum.pfaff", "--vary", "l=1:2:1e8", "--until", "1000", "-o", path
        with subprocess.Popen([BUILD / "pfaff", *words], stderr=terminal) as child:
            shown = os.read(screen, 4096)
            while b"s left" not in shown:
                shown += os.read(screen, 4096)
            child.send_signal(signal.SIGINT)
            self.assertEqual(child.wait(60), 1)
        self.assertIn(b"of 100000000", shown)
        rows = path.read_text().splitlines()[1:]
        self.assertTrue(rows and all(row.endswith(",ok") for row in rows))
