"""pfaff check, bracket, gait and steer, and run --vakonomic."""

import csv
import json
import math

from harness import BUILD, EXAMPLES, Case, execute

PFAFF = BUILD / "sanitized" / "pfaff"


def words_for(command, example, *options):
    return PFAFF, command, EXAMPLES / f"{example}.pfaff", *options


def table(text):
    return [
        {name: float(cell or "nan") for name, cell in row.items()} for row in csv.DictReader(text.splitlines())
    ]


class Geometry(Case):
    def answer(self, *words):
        return json.loads(self.succeed(*words_for(*words, "--json")))

    def assert_near(self, found, expected, within=1e-10):
        for name, value in expected.items():
            self.assertAlmostEqual(found[name], value, delta=within, msg=found)

    def test_check_tells_the_start_from_the_rest(self):
        answer = self.answer("check", "train", "--set", "N=2", "--from", "δ=0,θ[1]=pi/2,θ[2]=pi/2")
        self.assertEqual((answer["growth"], answer["growth_at_start"]), ([2, 3, 4, 5, 6], [2, 3, 4, 5, 5, 6]))
        self.assertEqual(
            [answer[key] for key in ("integrable", "controllable", "generic_start")], [False, True, False]
        )

    def test_constraints_alone_can_be_checked(self):
        done = execute(PFAFF, "check", "-", "--json", input="coord x, y, z\nconstraint c: z' = y*x'")
        answer = json.loads(done.stdout)
        self.assertEqual((done.returncode, answer["growth"], answer["can_run"]), (0, [2, 3], False))
        self.assertIn("cannot run", done.stderr)

    def test_brackets_of_given_fields_and_their_loops(self):
        fields = "--field", "roll = [cos(φ), sin(φ), 0]", "--field", "turn: φ' = 1"
        bracket = self.answer("bracket", "skater", *fields, "--from", "φ=1")["brackets"][-1]
        self.assertEqual((bracket["word"], bracket["admissible"]), ("[roll, turn]", False))
        self.assert_near(bracket["value"], {"x": math.sin(1), "y": -math.cos(1), "φ": 0})
        loop = table(
            self.succeed(
                *words_for("bracket", "skater", *fields, "--of", "[roll,turn]", "--size", 0.4, "-o", "-")
            )
        )
        self.assert_near(loop[-1], {"t": 1.6, "x": 0.03158, "y": -0.15577}, 5e-6)

    def test_a_gait_and_its_table_agree_with_a_run(self):
        end = table(self.succeed(*words_for("run", "snake", "--every", 1, "--tol", 1e-12)))[-1]
        answer = self.answer("gait", "snake", "-o", self.scratch / "gait.csv")
        self.assertEqual((answer["by"], answer["shapes"], answer["warnings"]), ("constraints", ["a", "b"], []))
        moved = {name: end[name] for name in ("x", "y", "θ")}
        self.assert_near(answer["displacement"], moved)
        self.assert_near(table((self.scratch / "gait.csv").read_text())[-1], moved)

    def test_a_grid_has_a_row_to_each_shape(self):
        model = "coord x, y, z\nkinetic x'^2 + y'^2\nconstraint c: z' = x^2*y'\ndrive x = t, y = t"
        rows = table(self.succeed(PFAFF, "gait", "-", "--grid", "x=-1:1:3,y=0:1:2", input=model))
        self.assertEqual([(row["x"], row["y"]) for row in rows], [(x, y) for x in (-1, 0, 1) for y in (0, 1)])
        for row in rows:
            self.assert_near(row, {"connection(z,y)": row["x"] ** 2, "curvature(z,x,y)": 2 * row["x"]})
        done = execute(*words_for("gait", "snake", "--grid", "a=1:1:1,b=-1:1:2"))
        self.assertEqual([math.isnan(row["connection(x,a)"]) for row in table(done.stdout)], [True, False])
        self.assertIn("1 of the 2 shapes are singular", done.stderr)

    def test_a_steered_path_is_labelled_and_ends_at_its_target(self):
        words = "steer", "heisenberg", "--from", "z=1", "--to", "x=0,y=0,z=1+pi"
        answer = self.answer(*words)
        self.assertEqual(answer["kind"], "optimal path")
        self.assert_near(answer, {"length": 2 * math.pi, "miss": 0})
        done = execute(*words_for(*words))
        self.assertIn("an optimal path", done.stderr)
        self.assert_near(table(done.stdout)[-1], {"t": 2 * math.pi, "x": 0, "y": 0, "z": 1 + math.pi})

    def test_vakonomic_motion_is_labelled_and_never_the_default(self):
        words = words_for("run", "heisenberg", "--until", "2*pi", "--every", "2*pi", "--tol", 1e-12)
        self.assertNotIn("optimal_path", self.succeed(*words))
        done = execute(*words, "--vakonomic", "--costate", "area=1")
        self.assertIn("optimal path", done.stderr)
        end = table(done.stdout)[-1]
        self.assert_near(end, {"x": 0, "y": 0, "optimal_path": 1})
        self.assertAlmostEqual(abs(end["z"]), math.pi, delta=1e-9)

    def test_failures_have_a_status_and_a_cause(self):
        cases = {
            "steer incline --to x=1,θ=1": (1, "cannot be reached"),
            "steer skater": (2, "--to"),
            "steer skater --to q=1": (2, "'q'"),
            "steer turntable --to x=1": (2, "moves with time"),
            "check skater --from q=1": (2, "'q'"),
            "bracket skater --of [X1,X3]": (2, "'X3'"),
            "bracket skater -o loop.csv": (2, "--size"),
            "gait skater": (2, "no shapes"),
            "gait snake --grid a=0:1:2": (2, "'b' too"),
            "run skater --costate blade=1": (2, "--vakonomic"),
        }
        for words, (status, cause) in cases.items():
            done = execute(*words_for(*words.split()))
            self.assertEqual((done.returncode, done.stdout), (status, ""), words)
            self.assertIn(cause, done.stderr)
