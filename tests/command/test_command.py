import csv
import json
import math
import os
import pty
import signal
import subprocess

from harness import BUILD, EXAMPLES, Case, execute

PENDULUM = EXAMPLES / "pendulum.pfaff"


class Command(Case):
    program = BUILD / "pfaff"

    def model(self, text):
        path = self.scratch / "model.pfaff"
        path.write_bytes(text.encode())
        return path

    def rows(self, *words):
        text = self.succeed(self.program, "run", *words)
        return [
            {name: float(value) for name, value in row.items()} for row in csv.DictReader(text.splitlines())
        ]

    def test_columns_come_in_their_order(self):
        model = self.model(
            "input u = 2\nstate z = 3\ncoord x, q[1..1, 2]\nkinetic x'^2 + q[1, 2]'^2\n"
            "constraint c: [x, q[1, 2]'] = 0\noutput v = [1, 2, 3, 4], w = u\n"
        )
        expected = "t x q[1,2] x' q[1,2]' lambda(c).x lambda(c).y z u v[1] v[2] v[3] v[4] w energy"
        self.assertEqual([list(row) for row in self.rows(model, "--until", "0")], [expected.split()])

    def test_rows_begin_at_the_start_and_finish_at_the_end(self):
        self.assertEqual([row["t"] for row in self.rows(PENDULUM)], [k / 500 for k in range(1001)])
        times = [row["t"] for row in self.rows(PENDULUM, "--every=0.1", "--until", "0.35")]
        self.assertEqual(times, [0, 0.1, 0.2, 0.3, 0.35])
        self.assertEqual([row["t"] for row in self.rows(PENDULUM, "--every", "1e9")], [0, 2])

    def test_options_are_formulas(self):
        rows = self.rows(
            EXAMPLES / "skater.pfaff", "--set", "turn=90deg", "--until", "pi/turn", "--tol", "10^-12"
        )
        self.assertEqual(rows[-1]["t"], 2)
        self.assertAlmostEqual(rows[-1]["y"], 8 / math.pi, 10)

    def test_every_method_stabilization_and_engine_runs(self):
        for options in (
            "--method rk4 --step 0.01 --stabilize none",
            "--stabilize baumgarte --alpha 2",
            "--method rk8 --stabilize both --engine reference",
        ):
            last = self.rows(EXAMPLES / "skater.pfaff", *options.split())[-1]
            self.assertAlmostEqual(last["lambda(blade)"], 70, 5)

    def test_events_go_to_their_own_file(self):
        events = self.scratch / "events.csv"
        rows = self.rows(EXAMPLES / "slack_string.pfaff", "--events", events)
        release, impact = csv.DictReader(events.read_text().splitlines())
        self.assertEqual(list(release), ["event", "name", *rows[0], "impulse(string)"])
        self.assertEqual(
            [(row["event"], row["name"]) for row in (release, impact)],
            [("release", "string"), ("impact", "string")],
        )
        self.assertAlmostEqual(float(impact["y'"]), 0, 6)
        self.assertAlmostEqual(float(impact["impulse(string)"]), -0.75 * math.sqrt(1.5 * 9.81), 6)

    def test_rows_go_up_to_an_event_that_stops_the_run(self):
        model = self.model("coord x\nstart x' = 1\nkinetic x'^2\nevent end: x = 2.5, stop\nuntil 1000")
        times = [row["t"] for row in self.rows(model, "--every", "1")]
        self.assertEqual([round(t, 12) for t in times], [0, 1, 2, 2.5])

    def test_a_watched_constraint_warns_and_gives_the_friction_needed(self):
        text = (EXAMPLES / "cylinder.pfaff").read_text().replace("lambda(ground)", "lambda(ground), watch")
        done = execute(
            self.program, "run", self.model(text), "--set", "slope=45deg", "-o", "/dev/null", "--events", "-"
        )
        self.assertEqual(done.returncode, 0)
        self.assertIn("warning: at t = 0, 'rolling' would slip", done.stderr)
        self.assertIn("\nwould_slip,rolling,0,", done.stdout)
        self.assertIn("needed a friction coefficient of 0.333333", done.stderr)

    def test_time_stepping_and_events_refuse_bad_options(self):
        for options, words in (
            ("--method moreau", "--step"),
            ("--passes 5", "--method moreau"),
            ("--method moreau --step 0.1 --passes 0.5", "whole number"),
            ("--method moreau --step 0.1 --stabilize none", "--stabilize"),
            ("--events -", "both"),
            (f"--events {self.scratch}/none/events.csv", "cannot write"),
        ):
            done = execute(self.program, "run", PENDULUM, *options.split())
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(words, done.stderr)
        done = execute(self.program, "run", EXAMPLES / "dome.pfaff", "--events", "/dev/full")
        self.assertEqual(done.returncode, 1)
        self.assertIn("cannot write the events", done.stderr)

    def test_statistics_name_the_engine_and_stay_out_of_the_rows(self):
        out = self.scratch / "out.csv"
        done = execute(self.program, "run", PENDULUM, "--stats", "--engine", "reference", "-o", out)
        self.assertEqual(done.stdout, "")
        self.assertEqual(len(out.read_text().splitlines()), 1002)
        for words in ("engine          reference", "steps", "evaluations", "worst residual", "set-up time"):
            self.assertIn(words, done.stderr)

    def test_drift_is_reported_where_nothing_removes_it(self):
        words = [self.program, "run", PENDULUM, "--tol", "1e-3"]
        self.assertEqual(execute(*words).stderr, "")
        done = execute(*words, "--stabilize", "none")
        rows = csv.DictReader(done.stdout.splitlines())
        worst = max(abs(float(row["x"]) ** 2 + float(row["y"]) ** 2 - 1.44) for row in rows)
        self.assertIn(f"off by up to {worst:.3g}", done.stderr)

    def test_check_counts_rows_and_rank(self):
        model = self.model("coord x, y, z\nkinetic x'^2 + z'^2\nconstraint a: x = y\nconstraint b: y' = x'")
        answer = json.loads(self.succeed(self.program, "check", model, "--json"))
        counts = {"coordinates": 3, "constraints": 2, "rank": 1, "freedoms": 2}
        expected = {**counts, "singular": False, "not_unique": [["lambda(a)", "lambda(b)"]], "growth": [2]}
        self.assertEqual({key: answer[key] for key in expected}, expected)

    def test_a_run_tells_of_redundancy_stiffness_and_singular_positions(self):
        notes = {
            "bricard": "warning: only 4 of the 5 constraint rows",
            "flyball_governor": "and radau took",
            "flyball_governor --method rk8": "'--method radau' may be faster",
            "double_four_bar": "warning: the motion kept its branch",
        }
        for words, note in notes.items():
            model, *options = words.split()
            done = execute(self.program, "run", EXAMPLES / f"{model}.pfaff", *options)
            self.assertEqual(done.returncode, 0)
            self.assertIn(note, done.stderr)
        self.assertEqual(execute(self.program, "run", PENDULUM).stderr, "")

    def test_inverse_pairs_each_motor_with_its_motion(self):
        arm = (self.program, "inverse", EXAMPLES / "arm.pfaff", "--until", "0")
        held = "--motion shoulder=0 --motor elbow --motion elbow=0 --motor shoulder"
        swapped = execute(*arm, *held.split())
        self.assertEqual(swapped.returncode, 2)
        self.assertIn("'elbow' already", swapped.stderr)
        for options in (
            "--motion shoulder=0 --motion elbow=0",
            "--motion [shoulder,elbow]=0 --motor shoulder,elbow",
        ):
            (row,) = csv.DictReader(self.succeed(*arm, *options.split()).splitlines())
            self.assertAlmostEqual(float(row["lambda(shoulder)"]), 9.81 * (3 * 0.2 + 2 * 0.55), 12)
            self.assertAlmostEqual(float(row["lambda(elbow)"]), 9.81 * 2 * 0.15, 12)
        for options in ("", "--motor elbow", "--motion hand=[0.5,0] --motor elbow"):
            self.assertEqual(execute(*arm, *options.split()).returncode, 2, options)

    def test_a_file_from_a_word_processor_reads_the_same(self):
        model = self.model("\ufeffcoord\tx\r\nstart x = 1\r\nlagrangian x′²/2 −\u00a02·x²\r\nuntil 1")
        self.assertAlmostEqual(self.rows(model)[-1]["x"], math.cos(2), 7)

    def test_bad_usage_gives_status_two_and_leaves_the_output_alone(self):
        out = self.scratch / "kept.csv"
        out.write_text("kept")
        for options, words in (
            ("--set relese=1", "did you mean 'release'?"),
            ("--set m", "NAME=VALUE"),
            ("--set m=1,5", "decimal comma"),
            ("--until -1", "positive"),
            ("--until forever", "unknown name 'forever'"),
            ("--tol 1", "tolerance"),
            ("--method euler", "rk8, rk4"),
            ("--method rk4", "--step"),
            ("--alpha 1", "--stabilize"),
            ("--json", "needs --summary"),
            ("--latex", "no option"),
            ("--every", "needs a value"),
        ):
            done = execute(self.program, "run", PENDULUM, "-o", out, *options.split())
            self.assertEqual(done.returncode, 2, options)
            self.assertIn(words, done.stderr)
        self.assertEqual(out.read_text(), "kept")
        self.assertEqual(execute(self.program).returncode, 2)
        self.assertIn("--until", execute(self.program, "run", self.model("coord x\nkinetic x'^2")).stderr)

    def test_a_failed_run_keeps_its_rows_up_to_the_last_good_state(self):
        model = self.model("coord x\nkinetic x'^2/2\nforce sqrt(1.25 - t) on x\nuntil 2")
        done = execute(self.program, "run", model, "--every", "0.5")
        self.assertEqual(done.returncode, 1)
        self.assertIn("'x' is not finite at t = 1.25", done.stderr)
        times = [round(float(line.split(",")[0]), 9) for line in done.stdout.splitlines()[1:]]
        self.assertEqual(times, [0, 0.5, 1, 1.25])

    def test_a_full_disk_fails(self):
        done = execute(self.program, "run", PENDULUM, "-o", "/dev/full")
        self.assertEqual(done.returncode, 1)
        self.assertIn("No space", done.stderr)

    def test_rows_stream_under_a_progress_bar_and_stay_whole_after_an_interrupt(self):
        terminal, its_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        out = self.scratch / "out.csv"
        words = [self.program, "run", PENDULUM, "--until", "5e7", "--every", "1", "-o", out]
        with subprocess.Popen(words, stderr=its_end) as process:
            os.close(its_end)
            shown = b""
            while b"left" not in shown or out.stat().st_size == 0:
                shown += os.read(terminal, 200)
            process.send_signal(signal.SIGINT)
        self.assertEqual(process.returncode, 1)
        self.assertIn(b"%", shown)
        self.assertEqual({line.count(",") for line in out.read_text().splitlines()}, {7})


class SanitizedCommand(Command):
    program = BUILD / "sanitized" / "pfaff"
