"""--sensitivity, --ledger and --summary, and the commands fit and solve."""

import csv
import json
import math
import random

from harness import BUILD, EXAMPLES, Case, execute

BALL = """param h = 5, g = 10, e = 0.5
coord y
start y = h
lagrangian y'^2/2 - g*y
constraint floor: y >= 0, restitution e
until 1.5
"""


def rows_of(text):
    return [
        {name: value if name in ("event", "name") else float(value) for name, value in row.items()}
        for row in csv.DictReader(text.splitlines())
    ]


class Study(Case):
    def write(self, name, text):
        path = self.scratch / name
        path.write_bytes(text.encode())
        return path

    def pfaff(self, command, model, *words, status=0):
        path = self.write("model.pfaff", model) if isinstance(model, str) else model
        done = execute(BUILD / "pfaff", command, path, *words)
        self.assertEqual(done.returncode, status, f"{words}\n{done.stdout}{done.stderr}")
        return done

    def refuse(self, command, model, words, message, status=2):
        self.assertIn(message, self.pfaff(command, model, *words, status=status).stderr)


class Sensitivities(Study):
    def test_rows_and_events_of_a_dropped_ball(self):
        events = self.scratch / "events.csv"
        done = self.pfaff("run", BALL, "--sensitivity", "h, e", "--sensitivity=y'", "--events", events)
        last = rows_of(done.stdout)[-1]
        usual = ["y", "y'", "lambda(floor)", "energy"]
        extra = [f"d({name})/d({by})" for by in ("h", "e", "y'") for name in usual]
        self.assertEqual(list(last), ["t", *usual, *extra])
        for name, value in {"d(y)/d(h)": 0.25, "d(y)/d(e)": 5, "d(energy)/d(h)": 2.5}.items():
            self.assertAlmostEqual(last[name], value, 9)
        (impact,) = rows_of(events.read_text())
        for name, value in {"d(t)/d(h)": 0.1, "d(y')/d(h)": 0.5, "d(y')/d(e)": 10, "d(y)/d(h)": 0}.items():
            self.assertAlmostEqual(impact[name], value, 9)

    def test_loads_and_outputs_follow_the_ledger(self):
        done = self.pfaff("run", EXAMPLES / "pendulum.pfaff", "--sensitivity", "m", "--ledger", "--every=0.3")
        for row in rows_of(done.stdout):  # the mass scales the loads and leaves the motion alone
            self.assertAlmostEqual(row["d(tension)/d(m)"], row["tension"] / 0.5, 5)
            self.assertAlmostEqual(row["d(lambda(rod))/d(m)"], row["lambda(rod)"] / 0.5, 5)
            self.assertAlmostEqual(row["d(x)/d(m)"], 0, 6)

    def test_names_with_commas_are_quoted(self):
        model = "coord q[1..1, 2]\nkinetic q[1, 2]'^2\nuntil 3\n"
        last = rows_of(self.pfaff("run", model, "--sensitivity", "q[1,2]',q[1,2]").stdout)[-1]
        self.assertAlmostEqual(last["d(q[1,2])/d(q[1,2]')"], 3, 12)

    def test_what_has_no_derivative_hides_nothing_else(self):
        done = self.pfaff("run", BALL + "output root = sqrt(y - 5 + t*(20 + h))\n", "--sensitivity", "y")
        first, *_, last = rows_of(done.stdout)
        self.assertIn("'root' has no derivative by 'y' at t = 0", done.stderr)
        self.assertTrue(math.isnan(first["d(root)/d(y)"]))
        self.assertEqual(first["d(y)/d(y)"], 1)
        self.assertAlmostEqual(last["d(root)/d(y)"], 0.125 / last["root"], 9)

        done = self.pfaff("run", EXAMPLES / "table.pfaff", "--sensitivity", "weight", "--every", "0.7")
        strained = rows_of(done.stdout)[1]
        self.assertIn("share their load by their limits", done.stderr)
        self.assertTrue(math.isnan(strained["d(lambda(near))/d(weight)"]))
        self.assertAlmostEqual(strained["d(z)/d(weight)"], 0, 9)

    def test_a_run_that_loses_them_keeps_its_rows_and_fails(self):
        twins = BALL + "coord z\nstart z = 5\nlagrangian z'^2/2 - g*z\nconstraint other: z >= 0\n"
        done = self.pfaff("run", twins, "--sensitivity", "h", "--every", "0.75", status=1)
        _, before, after = rows_of(done.stdout)
        self.assertIn("the motion has no derivative by 'h' from t = 1 on", done.stderr)
        self.assertAlmostEqual(before["d(y)/d(h)"], 1, 12)
        self.assertAlmostEqual(after["y"], 1.25, 9)
        self.assertTrue(math.isnan(after["d(y)/d(h)"]))

    def test_bad_usage(self):
        for words, message in (
            (["hh"], "did you mean 'h'?"),
            (["h,h"], "names 'h' twice"),
            (["energy"], "cannot differentiate by 'energy'"),
            (["h", "--method", "moreau", "--step", "0.01"], "time-stepping has no sensitivities"),
            (["h", "--summary"], "name their file"),
        ):
            self.refuse("run", BALL, ["--sensitivity", *words], message)
