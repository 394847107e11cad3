import json
import math

from harness import BUILD, EXAMPLES, Case, execute

PENDULUM = EXAMPLES / "pendulum.pfaff"
MOTOR = """input volts = 0, load = 0
coord θ
state i = 0
rate i = (volts - 2*i - 0.5*θ')/0.1
kinetic θ'^2/8
potential θ^2
force 0.5*i - load on θ
output speed = θ'
"""


class Stability(Case):
    program = BUILD / "pfaff"

    def answer(self, *words, model=None):
        return json.loads(self.succeed(self.program, *words, "--json", input=model))

    def assert_close(self, found, wanted):
        if not isinstance(wanted, list):
            self.assertAlmostEqual(found, wanted, delta=1e-11)
            return
        for first, second in zip(found, wanted, strict=True):
            self.assert_close(first, second)

    def test_a_pendulum_has_one_mode(self):
        answer = self.answer("modes", PENDULUM, "--set", "release=0")
        rate = math.sqrt(9.81 / 1.2)
        self.assertEqual((answer["motion"], answer["stability"]), ("rest", "undamped"))
        self.assert_close(answer["eigenvalues"], [[0, rate], [0, -rate]])
        self.assert_close(answer["frequencies"], [rate, rate])
        self.assert_close(answer["hertz"], [rate / math.tau] * 2)
        self.assert_close(answer["damping_ratios"], [0, 0])
        self.assert_close(list(answer["shapes"][0].values()), [[1, 0], [0, 0], [0, rate], [0, 0]])

    def test_the_matrices_come_with_their_names(self):
        answer = self.answer("modes", "-", model=MOTOR)
        self.assertEqual((answer["variables"], answer["inputs"]), (["θ", "θ'", "i"], ["volts", "load"]))
        self.assert_close(answer["A"], [[0, 1, 0], [-8, 0, 2], [0, -5, -20]])
        self.assert_close(answer["B"], [[0, 0], [0, -4], [10, 0]])
        self.assert_close(answer["C"][answer["columns"].index("speed")], [0, 1, 0])
        self.assert_close(answer["D"][answer["columns"].index("load")], [0, 1])

    def test_the_text_has_the_same_matrices(self):
        lines = [line.split() for line in self.succeed(self.program, "modes", "-", input=MOTOR).splitlines()]
        self.assertEqual(lines[-4:-1], [["B", "volts", "load"], ["θ", "0", "0"], ["θ'", "0", "-4"]])
        self.assertIn(["i", "0", "-5", "-20"], lines)

    def test_a_state_that_is_not_steady_is_refused_or_searched_from(self):
        done = execute(self.program, "modes", PENDULUM, "--json")
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("neither at rest nor a steady motion", done.stderr)
        self.assertIn("--steady", done.stderr)
        self.assert_close(self.answer("modes", PENDULUM, "--steady")["values"]["y"], -1.2)

    def test_instability_is_an_answer_and_no_failure(self):
        answer = self.answer("modes", EXAMPLES / "bicycle.pfaff", "--set", "lean_rate=0", "--set", "speed=4")
        self.assertEqual((answer["motion"], answer["stability"]), ("steady", "unstable"))
        self.assert_close(max(answer["eigenvalues"]), [0.41325331521125, 3.07910818603206])
        self.assertIn("an oscillation", answer["verdict"])

    def test_the_equilibrium_follows_the_inputs(self):
        values = self.answer("equilibrium", "-", "--set", "volts=12", "--set", "load=1", model=MOTOR)["values"]
        self.assert_close([values["i"], values["θ"]], [6, 1])

    def test_no_equilibrium_is_a_failure_that_names_the_force(self):
        done = execute(self.program, "equilibrium", EXAMPLES / "incline.pfaff")
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("nothing balances the force on 'x'", done.stderr)

    def test_notes_stay_out_of_the_results(self):
        done = execute(self.program, "equilibrium", EXAMPLES / "table.pfaff", "--json")
        self.assertIn("least norm", done.stderr)
        self.assertEqual(json.loads(done.stdout)["motion"], "rest")

    def test_a_bad_model_is_bad_input(self):
        for command in "modes", "equilibrium":
            self.assertEqual(execute(self.program, command, "-", input="coord x\nkinetic y\n").returncode, 2)
