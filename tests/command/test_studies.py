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
        {name: value if name in ("event", "name") else float(value or "nan") for name, value in row.items()}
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


class Accounts(Study):
    def test_the_ledger_has_columns_and_a_closing_account(self):
        done = self.pfaff("run", BALL, "--ledger")
        last = rows_of(done.stdout)[-1]
        self.assertEqual(list(last)[-1], "work(leftover)")
        self.assertAlmostEqual(last["work(impacts)"], -37.5, 9)
        self.assertRegex(done.stderr, r"start +50\n +impacts +-37.5\n +left over .*\nenergy at t = 1.5 +12.5\n")

    def test_the_summary_does_not_depend_on_the_rows(self):
        rows = self.scratch / "rows.csv"
        for words in ([], ["--every", "1.5", "-o", rows]):
            done = self.pfaff("run", EXAMPLES / "pendulum.pfaff", "--summary", "--json", *words)
            tension = json.loads(done.stdout)["summary"]["tension"]
            self.assertAlmostEqual(tension["max"], 9.81, 5)
            self.assertAlmostEqual(tension["t_max"], 1.685750354812596 * math.sqrt(1.2 / 9.81), 5)
        self.assertEqual(len(rows_of(rows.read_text())), 3)

    def test_the_summary_says_that_it_leaves_out_impulses(self):
        self.refuse("run", BALL, ["--summary"], "leave out the impacts", status=0)
        self.refuse("run", BALL, ["--summary", "-o", "-"], "cannot both go to standard output")


CART = "param m = 1, c = 1\ninput u = 0\ncoord x\nkinetic m/2*x'^2\nforce u - c*x' on x\n"


class Fit(Study):
    def log(self, header="t,u,x'", separator=",", point="."):
        """The speed of a cart with m = 2.5 and c = 1.5, whose push changes every second."""
        noise, speed, lines = random.Random(5), 0.0, [header]
        for k in range(100):
            push = (3, -2, 1, 4, 0)[k // 20]
            cells = (f"{k / 20:.2f}", str(push), f"{speed + noise.gauss(0, 0.01):.4f}")
            lines.append(separator.join(cell.replace(".", point) for cell in cells))
            speed += (push / 1.5 - speed) * -math.expm1(-1.5 / 2.5 / 20)
        return self.write("log.csv", "\r\n".join(lines))

    def fit(self, log, *words, status=0):
        return self.pfaff("fit", CART, "--data", log, "--inputs", log, "--vary", "m,c", *words, status=status)

    def test_one_log_gives_the_inputs_and_the_data(self):
        curves = self.scratch / "curves.csv"
        found = json.loads(self.fit(self.log(), "--json", "-o", curves).stdout)
        self.assertEqual((found["converged"], found["warnings"]), (True, []))
        for name, truth in (("m", 2.5), ("c", 1.5)):
            self.assertAlmostEqual(found["values"][name], truth, delta=3 * found["errors"][name])
            self.assertLess(found["errors"][name], 0.01)
        misses = [row["x'"] - row["measured(x')"] for row in rows_of(curves.read_text())]
        self.assertAlmostEqual(math.hypot(*misses) / 10, found["residuals"]["x'"], 9)

    def test_a_spreadsheet_gives_the_same(self):
        plain = self.fit(self.log()).stdout
        done = self.fit(self.log("\ufeffCart, run 3\r\n\r\nTime (s);u;x' (m/s)", ";", ","))
        self.assertEqual(done.stdout, plain)
        self.assertIn("'x' (m/s)' is taken as it stands", done.stderr)

    def test_a_forgotten_replay_is_pointed_out(self):
        done = self.pfaff("fit", CART, "--data", self.log(), "--vary", "m,c", "--json", status=1)
        self.assertIn("to replay it, add '--inputs", done.stderr)
        self.assertIn("nothing was fitted", done.stderr)
        self.assertFalse(json.loads(done.stdout)["converged"])

    def test_bad_data_and_usage(self):
        for text, vary, message in (
            ("x,y\n1,2\n", "m", "one column named 't'"),
            ("t,z\n1,2\n", "m", "no column of"),
            ("t,x\n1,2\n-1,2\n", "m", "data.csv:3: the time is before"),
            ("t,x\n1,2\n,2\n", "m", "data.csv:3: the time is missing"),
            ("t,x\n1,2\n2,far\n", "m", "data.csv:3: 'far'"),
            ("t,x\n1700000000,2\n1700000009,3\n", "m", "count them from the model's start"),
            ("t,x\n1,2\n", "m=2", "a first guess is given with --set"),
            ("t,x\n1,2\n", "m=2:1", "leave no room"),
            ("t,x\n1,2\n", "m,,c", "--vary takes NAME"),
            ("t,x\n1,2\n", "mass", "named 'mass'"),
        ):
            self.refuse("fit", CART, ["--data", self.write("data.csv", text), "--vary", vary], message)
        self.assertIn("their own", self.fit(self.log(), "-o", f"{self.scratch}/./log.csv", status=2).stderr)
        self.refuse("fit", CART, ["--vary", "m"], "--data FILE")
        self.refuse("fit", CART, ["--data", self.log()], "--vary l,c")


class Solve(Study):
    coaster = EXAMPLES / "coaster.pfaff"

    def test_goals_and_bounds_are_formulas(self):
        words = ["--vary", "speed=sqrt(2*g*height) + 1:", "--for", "min(load) = m*g/2", "--set", "height=5"]
        found = json.loads(self.pfaff("solve", self.coaster, *words, "--json").stdout)
        self.assertTrue(found["solved"])
        self.assertAlmostEqual(found["values"]["speed"], math.sqrt(9.81 * (90 / 2 + 2 * 5)), 5)

    def test_no_solution_prints_no_value(self):
        done = self.pfaff("solve", self.coaster, "--vary", "speed=15:20", "--for", "load = 0", status=1)
        self.assertEqual(done.stdout, "")
        self.assertIn("found no solution for 'speed' from 15 to 20", done.stderr)

    def test_bad_usage(self):
        for words, message in (
            ([], "needs one goal"),
            (["--for", "load = 0, x = 1"], "needs one goal"),
            (["--for", "load"], "--for takes"),
            (["--for", "min() = 1"], "named ''"),
            (["--for", "lod = 0"], "did you mean 'load'?"),
            (["--for", "load = 1 +"], "--for: "),
            (["--for", "load = m*speed"], "changes with 'speed'"),
        ):
            self.refuse("solve", self.coaster, ["--vary", "speed", *words], message)
