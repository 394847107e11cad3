"""pfaff park, on paths whose segments are known in closed form."""

import csv
import json
import math
import os

from harness import BUILD, Case, execute

# A quarter circle of radius 2 to the left, and 3 straight on.
CORNER = "--to", "2,5,90deg", "--radius", "2"


class Park(Case):
    def park(self, *words):
        return self.succeed(BUILD / "pfaff", "park", *words)

    def samples(self, *words):
        header, *rows = csv.reader(self.park(*words).splitlines())
        self.assertEqual(header, ["t", "x", "y", "heading", "curvature", "gear"])
        return [[float(cell) for cell in row] for row in rows]

    def assert_near(self, found, expected):
        self.assertEqual(len(found), len(expected))
        for first, second in zip(found, expected):
            self.assertAlmostEqual(float(first), second, delta=1e-12, msg=found)

    def test_samples_lie_on_the_path_with_a_row_at_the_junction(self):
        rows = self.samples(*CORNER)
        self.assert_near(
            [row[0] for row in rows], sorted([math.pi, *((math.pi + 3) * k / 200 for k in range(201))])
        )
        for t, *rest in rows:
            on_arc = [2 * math.sin(t / 2), 2 - 2 * math.cos(t / 2), t / 2, 0.5, 1]
            self.assert_near(rest, on_arc if t < math.pi - 1e-9 else [2, 2 + t - math.pi, math.pi / 2, 0, 1])

    def test_every_spaces_the_rows_and_repeats_none(self):
        rows = self.samples("--to", "-0.4,0,0", "--radius", "1", "--every", "0.1")
        self.assertEqual(rows, [[t, -t, 0, 0, 0, -1] for t in (0, 0.1, 0.2, 0.3, 0.4)])
        rows = self.samples(*CORNER, "--every", "pi/2")
        self.assert_near([row[0] for row in rows], [0, math.pi / 2, math.pi, 1.5 * math.pi, math.pi + 3])

    def test_a_cusp_has_the_gear_that_follows_it(self):
        rows = self.samples("--to", "0,0,pi", "--radius", "3", "--every", "100")
        self.assert_near([row[0] for row in rows], [k * math.pi for k in range(4)])
        self.assertEqual([row[5] * rows[0][5] for row in rows], [1, -1, 1, 1])

    def test_segments_and_json_say_the_same(self):
        words = "--from", "-1, -atan2(0, 1), -pi/2", "--to=-6,-2,pi", "--radius", "sqrt(4)"
        rows = list(csv.DictReader(self.park(*words, "--segments").splitlines()))
        report = json.loads(self.park(*words, "--json"))
        self.assertEqual(report["word"], "R+ S+")
        self.assert_near([report["length"]], [math.pi + 3])
        for first, second in rows, report["segments"]:
            self.assertEqual(list(first), ["turn", "gear", "length", "x", "y", "heading"])
            self.assertEqual([first.pop("turn"), second.pop("turn")], ["right", "straight"])
            self.assert_near(first.values(), [1, math.pi, -3, -2, -math.pi])
            self.assert_near(second.values(), [1, 3, -6, -2, -math.pi])

    def test_forward_only_goes_round(self):
        report = json.loads(self.park("--to", "-2,0,0", "--radius", "1", "--forward-only", "--json"))
        self.assert_near([report["length"]], [2 * math.pi + 2])

    def test_equal_poses_have_one_row_and_no_segment(self):
        words = "--from", "0.3,2,1", "--to", "0.1+0.2,2,1+2*pi", "--radius", "1", "--forward-only"
        self.assertEqual(self.samples(*words), [[0, 0.3, 2, 1, 0, 1]])
        self.assertEqual(json.loads(self.park(*words, "--json")), {"length": 0, "word": "", "segments": []})

    def test_bad_usage_names_its_cause_and_spares_the_file(self):
        kept = self.scratch / "kept.csv"
        self.park(*CORNER, "-o", kept)
        for words, cause in (
            (CORNER[:2], "--radius"),
            (CORNER[2:], "--to"),
            *(((*CORNER, "--to", pose), "X,Y,HEADING") for pose in ("1,2", "1,2,3,4", "1,,3", "1,2,3,", "")),
            ((*CORNER, "--from", "0,0,north"), "north"),
            ((*CORNER, "--from", "1/0,0,0"), "--from"),
            ((*CORNER, "--radius", "-1"), "--radius must be positive"),
            ((*CORNER, "--radius", "1e-200"), "too far apart"),
            ((*CORNER, "--every", "0"), "--every must be positive"),
            ((*CORNER, "--every", "1e-12"), "rows"),
            ((*CORNER, "--every", "1", "--segments"), "--every"),
        ):
            done = execute(BUILD / "pfaff", "park", *words, "-o", kept)
            self.assertEqual(done.returncode, 2, words)
            self.assertIn(cause, done.stderr)
        self.assertEqual(kept.read_text(), self.park(*CORNER))

    def test_a_failed_write_is_status_1(self):
        for form in (), ("--segments",), ("--json",):
            done = execute(BUILD / "pfaff", "park", *CORNER, *form, "-o", "/dev/full")
            self.assertEqual(done.returncode, 1)
            self.assertIn("cannot write the results", done.stderr)
        reader, writer = os.pipe()
        os.close(reader)
        done = execute(BUILD / "pfaff", "park", *CORNER, stdout=writer)
        os.close(writer)
        self.assertEqual((done.returncode, done.stderr), (1, ""))
