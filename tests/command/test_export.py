"""Compiles what `pfaff export` writes, and holds it against closed forms and the library."""

import csv
import math
import os
import re

from harness import BUILD, EXAMPLES, Case, execute

CC = os.environ.get("CC", "cc").split()
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-Wshadow", "-Wconversion"]
STOPPED, EVENT, OK, ARGUMENT, NONFINITE, SINGULAR, CONSTRAINT, REGIME = range(2, -6, -1)

# `show` prints a status, its guard, and the columns of `pfaff run`. `run` also insists that a failure leaves
# all but the guard and the scratch as it was.
HOST = r"""
#include "m.h"
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static m_model m;
static void put(const double *values, int n) { for (int i = 0; i < n; i++) printf(",%.17g", values[i]); }
void show(m_status status)
{
    printf("%d|%s|%.17g", (int)status, m_guard_text(m.guard), m.t);
    put(m.q, M_COORDINATES), put(m.v, M_COORDINATES), put(m.lambda, M_MULTIPLIERS), put(m.z, M_STATES);
    put(m.u, M_INPUTS), put(m.out, M_OUTPUTS), put(&m.energy, 1), puts("");
}
void run(double h, int steps)
{
    static m_model before;
    m_status status = M_OK;
    for (int i = 0; i < steps && status == M_OK; i++) {
        memcpy(&before, &m, offsetof(m_model, work));
        status = m_step(&m, h);
    }
    before.guard = m.guard;
    if (status < 0 && memcmp(&before, &m, offsetof(m_model, work)))
        exit(3);
    show(status);
}
int main(void)
{
    if (m_init(&m) != M_OK)
        return 2;
    BODY
    return 0;
}
"""

FREE = "coord x\nkinetic x'^2/2\n"
PLANE = "coord x, y\nkinetic (x'^2 + y'^2)/2\n"


class Export(Case):
    def path_of(self, model):
        if "\n" not in model:
            return EXAMPLES / f"{model}.pfaff"
        (self.scratch / "model.pfaff").write_text(model, encoding="utf-8")
        return self.scratch / "model.pfaff"

    def here(self, *words):
        return self.succeed(*words, cwd=self.scratch)

    def host(self, model, body, *options):
        """Gives the status, the guard and the columns of each `show`."""
        self.here(BUILD / "pfaff", "export", self.path_of(model), "-o", "m", *options)
        (self.scratch / "host.c").write_text(HOST.replace("BODY", body))
        self.here(*CC, "-std=c99", *STRICT, "m.c", "host.c", "-lm", "-o", "host")
        lines = [line.split("|") for line in self.here("./host").splitlines()]
        return [(int(status), guard, [float(x) for x in row.split(",")]) for status, guard, row in lines]

    def assert_close(self, found, expected, within):
        for first, second in zip(found, expected, strict=True):
            self.assertAlmostEqual(first, second, delta=within * (1 + abs(second)), msg=f"{found}\n{expected}")

    def assert_as_library(self, model, step, steps, within, *options):
        [(status, _, row)] = self.host(model, f"run({step}, {steps});", *options)
        words = ["--until", step * steps, "--every", 100, "--tol", 1e-12, *options]
        *_, last = csv.reader(self.succeed(BUILD / "pfaff", "run", self.path_of(model), *words).splitlines())
        self.assertEqual(status, OK)
        self.assert_close(row, [float(x) for x in last[: len(row)]], within)

    def test_a_pendulum_keeps_its_period_to_fourth_order(self):
        a, b = 1, math.cos(math.pi / 6)
        for _ in range(8):
            a, b = (a + b) / 2, math.sqrt(a * b)
        quarter = math.pi / 2 * math.sqrt(1.2 / 9.81) / a
        rows = self.host("pendulum", "".join(f"m_init(&m); run({quarter / n!r}, {n});" for n in (20, 40, 1000)))
        speed, tension = math.sqrt(9.81 * 1.2), 2 * 0.5 * 9.81
        expected = [quarter, 0, -1.2, -speed, 0, -tension / 2.4, tension, -0.5 * 9.81 * 0.6]
        self.assert_close(rows[2][2], expected, 1e-11)
        self.assertAlmostEqual(math.log2(rows[0][2][1] / rows[1][2][1]), 4, delta=0.3)
        self.assertAlmostEqual(math.hypot(*rows[0][2][1:3]), 1.2, delta=1e-14)

    def test_examples_move_as_in_the_library(self):
        for name in "rolling_disk", "robot", "winch", "four_bar", "track", "bricard":
            with self.subTest(name):
                self.assert_as_library(name, 0.0005, 1000, 1e-8)

    def test_every_function_a_chetaev_row_and_a_periodic_table(self):
        points = "".join(f"{i / 8},{math.sin(math.pi * (i % 16) / 8)}\n" for i in range(17))
        (self.scratch / "wave.csv").write_text("x,y\n" + points)
        model = PLANE + (
            'table wave = "wave.csv", periodic\n'
            "start x' = 3, y' = 4\nconstraint speed: x'^2 + y'^2 = (5 + t)^2\n"
            "force wave(x - 3) + tan(t) + asin(t/2)*acos(t/3) + atan(y) + sinh(t)/cosh(x) on x\n"
            "force tanh(x) + exp(-y)*log(2 + t) + (1 + t)^1.5 + atan2(y, -1 - x) + sqrt(1 + x) on y\n"
            "output o = [abs(x - 9), sign(-y), min(x, y), max(x, y), if(x <= y, -1, -2), if(y < x, 1, x'')]\n"
        )
        self.assert_as_library(model, 0.0005, 2000, 1e-9)

    def test_a_long_chain_is_a_list_of_instructions(self):
        self.assert_as_library("chain", 0.00002, 100, 1e-8, "--set", "N=330")
        self.assertTrue("interpret(x, motion_list" in (self.scratch / "m.c").read_text())

    def test_redundant_rows_share_their_load(self):
        model = PLANE + "potential 10*y\nforce 3 on x\nconstraint a: y = 0\nconstraint b: 2*y = 0\n"
        [(_, _, row)] = self.host(model + "constraint c: y*(1 + x) = 0\n", "run(0.1, 10);")
        self.assert_close(row[5:8], [10 * slope / 11.25 for slope in (1, 2, 2.5)], 1e-13)

    def test_parameters_inputs_and_the_state_can_be_written(self):
        model = PLANE + "param k = 1, w = 2*k\ninput u = 0\npotential w^2/2*x^2\nforce u on x\n"
        model += "start x = 1\nconstraint level: y = k\n"
        body = """run(0.001, 1000);
                  m_init(&m), m.p[M_P_k] = 3, m.u[M_U_u] = 18, run(0.001, 1000);
                  m.p[M_P_w] = 1, m_update(&m), m.p[M_P_k] = 4, m.u[M_U_u] = 0;
                  m.t = 0, m.q[M_Q_x] = 0, m.v[M_Q_x] = 1, m.v[M_Q_y] = 7, run(0.001, 1000);"""
        rows = [row for _, _, row in self.host(model, body, "--set", "k=2")]
        self.assert_close(rows[0][:3], [1, math.cos(4), 2], 1e-10)
        self.assert_close(rows[1][:3], [1, 0.5 + 0.5 * math.cos(6), 3], 1e-10)
        self.assert_close(rows[2][:5], [1, math.sin(1), 4, math.cos(1), 0], 1e-10)

    def test_forces_follow_their_kinks(self):
        [(_, _, row)] = self.host(FREE + "start x = 0.5\npotential abs(x)\n", "run(0.0001, 20000);")
        self.assert_close(row[:3], [2, -0.5, 0], 1e-4)

    def test_a_step_that_would_end_the_regime_is_refused(self):
        lifted = PLANE + "potential 10*y\nconstraint on: y >= x\n"
        for model, guard, end in (
            ("block", "friction would slip", 0.5 * 4 * 9.81 / 10),
            (FREE + "start x = 1\npotential x\nconstraint floor: x >= 0\n", "floor would close", math.sqrt(2)),
            (lifted + "drive x = -t^3\n", "on would let go", 10 / 6),
            (lifted + "drive x = min(t, 0.7005)\n", "switch in line 5 may jolt a contact", 0.7005),
            (FREE + "constraint hook: x' = 0, while t > 0.5005\n", "hook would be switched on", 0.5005),
            (FREE + "state z = 0\nevent tick: t = 0.3005, set z = 1\n", "tick would set a value", 0.3005),
        ):
            with self.subTest(guard):
                first, again = self.host(model, "run(0.001, 3000); run(0.001, 1);")
                self.assertEqual(first[:2], (REGIME, guard))
                self.assertAlmostEqual(first[2][0], end - 0.0005, delta=0.000501)
                self.assertEqual(again, first)

    def test_events_are_told_and_the_motion_goes_on(self):
        model = FREE + "start x' = 1\npotential x^2/2\nevent θ: x = 0, rising\nevent end: t = 7.005, stop\n"
        rows = self.host(model, "run(0.01, 900); run(0.01, 900); run(0.01, 99);")
        self.assertEqual(
            [row[:2] for row in rows], [(EVENT, "θ crosses zero"), (STOPPED, "end stops the run"), (OK, "")]
        )
        self.assert_close([row[2][0] for row in rows], [6.29, 7.01, 8], 1e-15)
        self.assert_close(rows[2][2][1:2], [math.sin(8)], 1e-8)

    def test_a_watched_limit_warns_and_holds(self):
        model = FREE + "force t on x\nconstraint grip: x' = 0, limit 0.505, watch\n"
        first, later = self.host(model, "run(0.01, 100); run(0.01, 49);")
        self.assertEqual([first[:2], later[:2]], [(EVENT, "grip would let go"), (OK, "")])
        self.assert_close(first[2][:4] + later[2][:4], [0.51, 0, 0, -0.51, 1, 0, 0, -1], 1e-15)

    def test_failures_leave_the_model_alone(self):
        model = "param m = 1\ncoord x\nbody b: mass m, at [x, 0]\nstart x = 1, x' = -1\npotential sqrt(x)\n"
        body = """run(0.01, 5); m_init(&m); run(4, 1); run(0, 1); run(NAN, 1); run(INFINITY, 1);
                  m.p[M_P_m] = -1, run(0.01, 1); m.p[M_P_m] = 1, run(0.01, 5);"""
        rows = self.host(model, body)
        self.assertEqual([row[0] for row in rows], [OK, NONFINITE, *[ARGUMENT] * 4, OK])
        self.assertEqual(rows[0], rows[-1])

    def test_the_motion_is_not_followed_past_its_end(self):
        for model, status, end in (
            ("track", NONFINITE, 5),
            (FREE + "drive x = if(t < 0.775, 0, 1)\n", CONSTRAINT, 0.77),
            (PLANE + "constraint a: y = 0\nconstraint b: y = max(0, t - 0.505)^3\n", CONSTRAINT, 0.5),
            ("coord x, y\nkinetic (x' + y')^2 + (1 - t)^2*y'^2\n", SINGULAR, 0.99),
        ):
            with self.subTest(model):
                [(found, _, row)] = self.host(model, "run(0.01, 900);")
                self.assertEqual((found, round(row[0], 9)), (status, end))

    def test_names_stay_harmless_and_distinct(self):
        names = ["θ", "theta", "x[1,2]", "x_1_2", "int", "X", "é", "a" * 60 + "1", "a" * 60 + "2"]
        text = "".join(f"coord {name}\nkinetic {name}'^2\nstart {name} = {i}\n" for i, name in enumerate(names))
        model = self.scratch / "a*" / 'b??\\\n\u202e"*.pfaff'
        model.parent.mkdir()
        model.write_text(text + "param NAN = 1, double = 2\n# */ ??/\n", encoding="utf-8")
        self.here(BUILD / "pfaff", "export", model, "-o", "m")
        self.here(*CC, "-std=c99", *STRICT, "-c", "m.c")
        found = re.findall(r"M_Q_(\w+),", (self.scratch / "m.h").read_text(encoding="ascii"))
        self.assertEqual(found[:7], ["theta_0", "theta", "x_1_2_2", "x_1_2", "int", "X", "u00E9"])
        self.assertEqual(len(set(found)), len(names))

    def test_two_models_link_into_a_cpp_program_and_need_only_mathematics(self):
        self.here(BUILD / "pfaff", "export", EXAMPLES / "rolling_disk.pfaff")
        self.here(BUILD / "pfaff", "export", EXAMPLES / "track.pfaff", "-o", "a cart.c", "--prefix", "motion")
        self.here(*CC, "-std=c99", "-O2", "-fno-pic", "-fstack-usage", *STRICT, "-c", "rolling_disk.c")
        self.here(*CC, "-std=c99", *STRICT, "-c", "a cart.c")
        (self.scratch / "main.cpp").write_text(
            '#include "rolling_disk.h"\n#include "a cart.h"\n'
            "int main() { rolling_disk_model a; motion_model b;\n"
            "return rolling_disk_init(&a) || motion_init(&b) ||\n"
            "rolling_disk_step(&a, 1e-3) || motion_step(&b, 1); }\n"
        )
        self.here("c++", *STRICT, "-no-pie", "main.cpp", "rolling_disk.o", "a cart.o", "-o", "both")
        self.here("./both")
        for kind, name in (line.split()[-2:] for line in self.here("nm", "rolling_disk.o").splitlines()):
            self.assertRegex(
                f"{kind} {name}", r"^([trn] |T rolling_disk_|U (sin|cos|sqrt|mem|__stack_chk|_GLOBAL))"
            )
        frames = re.findall(
            r":([\w.]+)\t(\d+)\t(?:static|dynamic,bounded)", (self.scratch / "rolling_disk.su").read_text()
        )
        leaves = [int(size) for name, size in frames if re.search(r"_\d+|_fixed|outputs", name)]
        stated = re.search(r"STACK_BYTES (\d+)", (self.scratch / "rolling_disk.h").read_text())
        self.assertLess(sum(int(size) for _, size in frames) - sum(leaves) + max(leaves), int(stated[1]))

    def test_a_failed_export_leaves_the_files_alone(self):
        for name in "m.c", "m.h", "n.c":
            (self.scratch / name).write_text("mine")
        (self.scratch / "n.h").mkdir()
        for model, options, cause in (
            (
                "billiard",
                ["-o", "m"],
                "billiard.pfaff:10:9: the model cannot be exported: 'cloth.friction' slides",
            ),
            ("pendulum", ["-o", "m", "--prefix", "3d"], "choose a prefix"),
            ("pendulum", ["-o", "m", "--set", "mass=1"], "cannot set 'mass'"),
            ("pendulum", ["-o", "n"], "cannot write 'n.h'"),
            ("pendulum", ["-o", "absent/m"], "cannot write 'absent/m.h'"),
            ("pendulum", ["-o", "-"], "two files"),
        ):
            done = execute(BUILD / "pfaff", "export", self.path_of(model), *options, cwd=self.scratch)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)
        script = 'trap "" XFSZ; ulimit -f 12; exec "$0" export "$1" -o m'
        done = execute("sh", "-c", script, BUILD / "pfaff", self.path_of("pendulum"), cwd=self.scratch)
        self.assertEqual((done.returncode, done.stderr), (1, "pfaff: cannot write 'm.c': File too large\n"))
        left = {path.name: path.read_text() for path in self.scratch.iterdir() if path.is_file()}
        self.assertEqual(left, dict.fromkeys(("m.c", "m.h", "n.c"), "mine"))
