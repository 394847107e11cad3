"""Tables and logs of inputs, through the command."""

import csv
import math

from harness import BUILD, EXAMPLES, Case, execute

TABLE = 'table h = "data.csv"\ncoord x\nkinetic x\'^2/2\ndrive x = h(t)\nuntil 2\n'
LOG = "input u = 7, w = 0\ncoord x, y\nkinetic (x'^2 + y'^2)/2\nforce u on x, w on y\nuntil 3\n"

# 1000.25 + t^2, as it comes from various programs.
SHEETS = {
    "plain": b"t,u\n0,1000.25\n0.5,1000.5\n1,1001.25\n2,1004.25\n",
    "German": "\ufeffMessung 3;\r\n;\r\nt (s);u (m)\r\n0;1.000,25\r\n0,5;1.000,5\r\n;\r\n1;1.001,25\r\n"
    "2;1.004,25\r\n".encode(),
    "capitals": b"T (s);U (N)\n0;1000.25\n0.5;1000.5\n1;1001.25\n2;1004.25\n",
    "quoted": b'"t","u"\r"0","1,000.25"\r"0.5","1,000.50"\r"1","1,001.25"\r"2","1,004.25"',
    "Unicode text": "t\tu\ns\tµm\n0\t1000,25\n0,5\t1000,5\n1\t1001,25\n2\t1004,25\n".encode("utf-16"),
    "logger": b"# t u\n 0.0   1.00025e3\n 0.5   1.0005e3\n# paused\n 1.0   1.00125e3\n 2.0   1.00425e3\n",
    "remarks": "t;u;Bemerkung\n0;1000,25;kühl\n0,5;1000,5\n0,7;#N/A\n1;1001,25\n2;1004,25\n".encode("cp1252"),
}


class Data(Case):
    def run_on(self, model, sheet, *words):
        (self.scratch / "model.pfaff").write_text(model)
        (self.scratch / "data.csv").write_bytes(sheet)
        if model is LOG:
            words = ("--inputs", self.scratch / "data.csv", *words)
        return execute(BUILD / "pfaff", "run", self.scratch / "model.pfaff", "--every", "0.25", *words)

    def column(self, done, name, status=0):
        self.assertEqual(done.returncode, status, done.stderr)
        return {float(row["t"]): float(row[name]) for row in csv.DictReader(done.stdout.splitlines())}

    def assert_refused(self, model, cases):
        for sheet, *parts in cases:
            done = self.run_on(model, sheet)
            self.assertEqual((done.returncode, done.stdout), (2, ""), sheet)
            for part in parts:
                self.assertIn(part, done.stderr)

    def test_every_dialect_gives_the_same_numbers(self):
        for dialect, sheet in SHEETS.items():
            with self.subTest(dialect):
                done = self.run_on(TABLE, sheet)
                self.assertAlmostEqual(self.column(done, "x")[1.5], 1002.5, delta=1e-9)
                self.assertAlmostEqual(self.column(done, "lambda(x)")[0.25], 2, delta=1e-8)
                speed = self.column(self.run_on(LOG, sheet), "x'")[3]
                self.assertAlmostEqual(speed, (1000.25 + 1000.5) / 2 + 1001.25 + 1004.25, delta=1e-9)

    def test_the_track_carries_the_load_of_its_formula(self):
        done = execute(BUILD / "pfaff", "run", EXAMPLES / "track.pfaff")
        for t, load in self.column(done, "lambda(rail)").items():
            self.assertAlmostEqual(
                load, 200 * (9.81 + 0.16 * math.pi**2 * math.cos(0.4 * math.pi * t)), delta=1.5
            )

    def test_a_run_past_the_table_keeps_its_rows(self):
        done = self.run_on(TABLE, SHEETS["plain"], "--until", "3")
        self.assertAlmostEqual(max(self.column(done, "x", 1)), 2, delta=1e-5)
        self.assertIn("table 'h'", done.stderr)

    def test_bad_tables_are_refused_at_their_line(self):
        cases = [
            (b"t,u\n0,1\n2,2\n1,3\n", "data.csv:4:", "sort the rows"),
            (b"t,u\n0,1\n1,2\n1,3\n", "data.csv:4:", "repeated from line 3"),
            (b"t,u\n0,1\n1,2 mm\n2,3\n", "data.csv:3:", "'2 mm'"),
            (b"t,u\n0,1\n0,5,2,5\n2,3\n", "data.csv:3:", "decimal commas"),
            (b"t\tu\n0\t998\n1\t1,002\n2\t999\n", "data.csv:3:", "thousands"),
            (b't,u\n0,1\n1,"2\n2,3\n', "data.csv:3:", "never closed"),
            (b"PK\3\4\24\0\6\0", "workbook"),
        ]
        self.assert_refused(TABLE, cases)

    def test_each_input_holds_until_its_next_value(self):
        done = self.run_on(LOG, b"w,note,Time (s),u\n1,a,0,\n,b,1,2\n5,c,2,9\n-1,d,2,\n")
        self.assertAlmostEqual(self.column(done, "x'")[3], 7 + 2 + 9, delta=1e-12)
        self.assertAlmostEqual(self.column(done, "y")[3], 2 + 2 - 0.5, delta=1e-12)
        self.assertIn("first value of 'u' at t = 1", done.stderr)
        self.assertIn("ignored: 'note'", done.stderr)

    def test_bad_logs_are_refused(self):
        cases = [
            (b"t,u\n0,1\n2,2\n1,3\n", "data.csv:4:", "sort the rows by time"),
            (b"t,u\n0,1\n,2\n2,3\n", "data.csv:3:", "no time"),
            (b"t,pull\n0,1\n", "no column is named like an input", "'pull'"),
            (b"t,U\n0,1\n", "no column is named like an input"),
            (b"0,1\n1,2\n", "no header"),
            (b"u,w\n0,1\n", "no column of times"),
            (b"t,u,u\n0,1,2\n", "both named 'u'"),
        ]
        self.assert_refused(LOG, cases)
