"""What becomes of the outputs when a start fails, a disk fills, a reader leaves or a signal comes."""

import csv
import json
import os
import resource
import shlex
import signal
import stat
import subprocess
import threading
import time

from harness import BUILD, Case, execute

PARK = "park --to 2,5,1 --radius 2"
ROWS = [
    "run pendulum.pfaff",
    "inverse arm.pfaff --motion shoulder=t --motion elbow=0",
    "sweep pendulum.pfaff --vary l=1:2:40",
    "fit pendulum.pfaff --data swings.csv --vary l,m,release",
    "bracket skater.pfaff --size 0.1",
    "gait astronaut.pfaff",
    "gait astronaut.pfaff --grid a=0:1:9,b=0:1:9",
    "steer heisenberg.pfaff --to x=1 --searches 1",
    PARK,
]
PAGES = ["run pendulum.pfaff", "gait astronaut.pfaff", "steer heisenberg.pfaff --to x=1 --searches 1", PARK]
REPORTS = [
    *(
        "--help",
        "--version",
        "run --help",
        "run pendulum.pfaff --summary",
        "run pendulum.pfaff --summary --json",
    ),
    *(f"{command} hanging_mass.pfaff" for command in ("check", "equations", "equilibrium")),
    "modes pendulum.pfaff --set release=0",
    "solve pendulum.pfaff --vary m --for tension=5",
    PARK + " --json",
]
ENDLESS = "run pendulum.pfaff --until 1e8"
# Each row has some 80 kB, which is more than any buffer or pipe holds.
WIDE = "coord x\nstart x = 1\nlagrangian x'^2 - x^2\nevent e: x = 0\nfor i in 1..4000\noutput y[i] = x/i\nend"


class Outputs(Case):
    program = BUILD / "pfaff"

    def setUp(self):
        super().setUp()
        self.copy_examples()

    def pfaff(self, line, status, cause="", **options):
        done = execute(self.program, *shlex.split(line), cwd=self.scratch, **options)
        self.assertEqual(done.returncode, status, f"{line}\n{done.stderr}")
        self.assertIn(cause, done.stderr, line)
        return done

    def files(self):
        return {path.name: path.read_bytes() for path in self.scratch.iterdir() if path.is_file()}

    def assert_whole_rows(self, text, least=2):
        self.assertTrue(text.endswith("\n"))
        rows = list(csv.reader(text.splitlines()))
        self.assertGreaterEqual(len(rows), least)
        self.assertEqual({len(row) for row in rows}, {len(rows[0])})


class Files(Outputs):
    def test_a_full_disk_or_a_closed_pipe_fails_every_command(self):
        reader, closed = os.pipe()
        os.close(reader)
        with open("/dev/full", "w") as full, open(closed, "w") as pipe:
            for line in ROWS + REPORTS:
                self.assertEqual(self.pfaff(line, 1, stdout=full).stderr.count("No space left"), 1, line)
                self.assertNotIn("cannot write", self.pfaff(line, 1, stdout=pipe).stderr)
        for line in ROWS:
            self.pfaff(line + " -o /dev/full", 1, "cannot write the results to '/dev/full': No space")
        for line in PAGES:
            self.pfaff(line + " --html /dev/full", 1, "cannot write the page to '/dev/full': No space")

    def test_a_file_that_cannot_grow_ends_in_a_whole_row(self):
        small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))}
        out = self.scratch / "out.csv"
        for line in [f"{line} -o out.csv" for line in ROWS] + [f"{ENDLESS} --every 2 -o out.csv"]:
            self.pfaff(line, 1, "File too large", **small)
            self.assert_whole_rows(out.read_text())
        self.pfaff("run bouncing_ball.pfaff --until 9 -o /dev/null --events out.csv", 1, "the events", **small)
        self.assert_whole_rows(out.read_text())
        with open(out, "w") as file:
            self.pfaff(ROWS[0], 1, "File too large", stdout=file, **small)
        self.assert_whole_rows(out.read_text())
        before = self.files()
        for line in [f"{line} -o /dev/null --html {name}" for line in PAGES for name in ("out.csv", "new")]:
            self.pfaff(line, 1, "File too large", **small)
        self.assertEqual(self.files(), before)

    def test_a_failed_start_changes_no_file_and_makes_none(self):
        (self.scratch / "apart.pfaff").write_text("coord x\nkinetic x'^2\nconstraint c: x^2 = -1\nuntil 1")
        for name in "old.csv", "old.html", "old.c", "old.h":
            (self.scratch / name).write_text("old")
        (self.scratch / "dangling").symlink_to("nowhere")
        before = self.files()
        for first, second in ("old.csv", "new.csv"), ("new.csv", "old.csv"), ("dangling", "old.csv"):
            for line, status, cause in (
                ("run swings.csv", 2, "swings.csv:1"),
                ("run apart.pfaff", 1, "'c'"),
                ("run pendulum.pfaff --tol 2", 2, "tolerance"),
                ("run pendulum.pfaff --every 1e-9 --summary", 2, "'rows' limit"),
            ):
                self.pfaff(f"{line} -o {first} --events {second} --html old.html", status, cause)
            self.pfaff(f"run dome.pfaff -o {first} --events {second} --html no/page", 2, "'no/page': No such")
        for line in PAGES:
            self.pfaff(line + " -o old.csv --html no/page", 2, "cannot write 'no/page'")
            self.pfaff(line + " -o no/rows --html old.html", 2, "cannot write 'no/rows'")
        self.pfaff("sweep pendulum.pfaff --vary l=1:2:1e9 -o old.csv", 2, "'rows' limit")
        self.pfaff("export apart.pfaff -o old", 1, "'c'")
        self.assertEqual(self.files(), before)

    def test_an_output_is_no_input_and_no_other_output(self):
        (self.scratch / "soft").symlink_to("pendulum.pfaff")
        (self.scratch / "m.c").symlink_to("pendulum.pfaff")
        (self.scratch / "dangling").symlink_to("new")
        os.link(self.scratch / "pendulum.pfaff", self.scratch / "hard")
        before = self.files()
        for line in (
            *(f"run pendulum.pfaff {flag} soft" for flag in ("-o", "--events", "--html")),
            "run ./pendulum.pfaff -o hard",
            "run track.pfaff -o track.csv",
            "run robot.pfaff --inputs torques.csv --events ./torques.csv",
            "sweep robot.pfaff --members torques.csv -o torques.csv",
            "steer pendulum.pfaff --to x=0 -o hard",
            "export pendulum.pfaff -o m",
        ):
            self.pfaff(line, 2, "would overwrite it")
        with open(self.scratch / "hard", "a") as model:
            self.pfaff("check pendulum.pfaff", 2, "would overwrite it", stdout=model)
        for flags in (
            "-o new --events ./new",
            "-o dangling --html new",
            "--events /dev/stdout",
            "--summary -o -",
        ):
            self.pfaff("run dome.pfaff " + flags, 2, "cannot both go to")
        self.assertEqual(self.files(), before)

    def test_devices_pipes_and_links_stay_what_they_are(self):
        self.pfaff("run dome.pfaff -o rows --html page", 0)
        self.pfaff("run dome.pfaff -o /dev/null --events /dev/null --html /dev/null", 0)
        expected = {name: (self.scratch / name).read_text() for name in ("rows", "page")}
        for name, flags in ("rows", "-o"), ("page", "-o /dev/null --html"):
            target, soft, hard, pipe = (self.scratch / f"{name}.{kind}" for kind in range(4))
            soft.symlink_to(target)
            self.pfaff(f"run dome.pfaff {flags} {soft}", 0)
            target.write_text("longer" * 100000)
            target.chmod(0o640)
            self.pfaff(f"run dome.pfaff {flags} {soft}", 0)
            self.assertEqual((soft.is_symlink(), stat.S_IMODE(target.stat().st_mode)), (True, 0o640))
            self.assertEqual(target.read_text(), expected[name])
            target.write_text("longer" * 100000)
            os.link(target, hard)
            self.pfaff(f"run dome.pfaff {flags} {hard}", 0)
            with open(hard, "a") as log:
                self.pfaff(f"run dome.pfaff {flags} /dev/stdout", 0, stdout=log)
            self.assertEqual(target.read_text(), 2 * expected[name])
            os.mkfifo(pipe)
            got = []
            reader = threading.Thread(
                target=lambda pipe=pipe, got=got: got.append(pipe.read_text()), daemon=True
            )
            reader.start()
            self.pfaff(f"run dome.pfaff {flags} {pipe}", 0)
            reader.join(60)
            self.assertEqual((got, pipe.is_fifo()), ([expected[name]], True))

    def test_closed_streams_do_not_spill_into_files(self):
        self.pfaff("run door.pfaff -o out.csv --stats", 0, preexec_fn=lambda: os.close(2))
        self.assert_whole_rows((self.scratch / "out.csv").read_text())
        self.pfaff("run dome.pfaff --events out.csv", 1, "Bad file", preexec_fn=lambda: os.close(1))

    def test_a_name_that_is_not_utf_8_stays_text(self):
        name = os.fsdecode(b'=\xff"\x01<zz>\xed\xa0\x80')
        (self.scratch / (name + "u")).write_text("t,left_torque\n1,1\n")
        (self.scratch / "robot.pfaff").rename(self.scratch / name)
        line = f"run {shlex.quote(name)} --until 0.1 --inputs {shlex.quote(name)}u --summary --json --html page"
        with open(self.scratch / "json", "w") as file:
            self.pfaff(line, 0, stdout=file, errors="replace")
        warnings = json.loads((self.scratch / "json").read_text(encoding="utf-8"))["warnings"]
        self.assertIn("'=\ufffd\"\x01<zz>\ufffd\ufffd\ufffdu' has its first value", warnings[0])
        page = (self.scratch / "page").read_text(encoding="utf-8")
        self.assertIn("has its first value", page)
        self.assertNotIn("<zz>", page)

    def test_what_is_written_reads_back(self):
        model = "param k = 4\ninput u = 0\ncoord q[1..1, 2]\nstart q[1, 2] = 1\nuntil 1\n"
        (self.scratch / "m").write_text(model + "lagrangian q[1, 2]'^2/2 - k*q[1, 2]^2/2\nforce u on q[1, 2]")
        self.pfaff("run m --set k=5 --set u=-2 --every 0.1 -o rows", 0)
        header, *rows = (self.scratch / "rows").read_text().splitlines(keepends=True)
        self.assertIn(',"q[1,2]",', header)
        (self.scratch / "rows").write_text("".join([header, *rows, "1.1,,,-2,\n"]))
        for data, curves in ("rows", "curves"), ("curves", "again"):
            found = json.loads(
                self.pfaff(f"fit m --data {data} --inputs rows --vary k --json -o {curves}", 0).stdout
            )
            self.assertAlmostEqual(found["values"]["k"], 5, 5)
        self.assertTrue((self.scratch / "curves").read_text().endswith(",\n"))

    def test_a_page_can_leave_the_model_out(self):
        (self.scratch / "m").write_text("# A private note\ncoord x\nkinetic 1234567*x'^2\nuntil 1")
        for flag, is_shown in ("", True), ("--hide-model", False):
            page = self.pfaff(f"run m -o /dev/null --html /dev/stdout {flag}", 0).stdout
            self.assertEqual(["private note" in page, "1234567*" in page], [is_shown] * 2)


class SanitizedFiles(Files):
    program = BUILD / "sanitized" / "pfaff"


class Signals(Outputs):
    def launch(self, line, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.PIPE, **options}
        child = subprocess.Popen([self.program, *shlex.split(line)], cwd=self.scratch, text=True, **options)
        self.addCleanup(child.__exit__, None, None, None)
        self.addCleanup(child.kill)
        return child

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def stop(self, child, number, by_force=False):
        child.send_signal(number)
        child.send_signal(number)  # as timeout does
        self.assertEqual(child.wait(20), 1, child.args)
        said = child.stderr.read()
        self.assertIn("interrupted", said)
        self.assertEqual("by force" in said, by_force, child.args)

    def test_signals_leave_whole_rows(self):
        (self.scratch / "wide.pfaff").write_text(WIDE)
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            for line in (
                "run wide.pfaff --until 1e6 --every 2 --events b --html page",
                "sweep wide.pfaff --until 1 --vary x=1:2:1e7 --threads 2",
                PARK + " --every 1e-7",
            ):
                paths = [self.scratch / name for name in ("ab" if "--events" in line else "a")]
                child = self.launch(
                    line + " -o a", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
                )
                self.wait_until(lambda paths=paths: all(p.exists() and p.stat().st_size > 2e5 for p in paths))
                self.stop(child, number)
                for path in paths:
                    self.assert_whole_rows(path.read_text())
                    path.unlink()
        self.assertIn("interrupted at t = ", (self.scratch / "page").read_text())

    def test_signals_stop_all_long_work_and_spare_older_files(self):
        (self.scratch / "late.csv").write_text("t,x\n0,1\n1e8,0\n")
        (self.scratch / "old").write_text("old")
        before = self.files()
        for line in (
            *(f"{command} chain.pfaff --set N=100000" for command in ("check", "equations", "modes", "export")),
            "run chain.pfaff --set N=100000 -o old --html new",
            "sweep pendulum.pfaff --vary l=1:2:2 --until 1e8 -o old",
            "fit pendulum.pfaff --data late.csv --vary l -o old",
            "solve pendulum.pfaff --vary l --for x=0 --until 1e8",
            "gait astronaut.pfaff --until 1e7 -o old",
            "gait astronaut.pfaff --grid a=0:1:1000,b=0:1:1000 -o new",
            "steer trailer.pfaff --to x=0,y=1 --searches 1e6 -o old",
            "run - -o old",
        ):
            child = self.launch(line)
            self.wait_until(lambda child=child: catches(child, signal.SIGTERM))
            time.sleep(0.05)
            self.stop(child, signal.SIGTERM)
        self.assertEqual(self.files(), before)

    def test_a_reader_that_leaves_ends_a_run_with_few_rows(self):
        for line in (
            ENDLESS + " --every 1e7",
            ENDLESS + " --summary",
            "solve pendulum.pfaff --vary l --for x=0 --until 1e8",
        ):
            child = self.launch(line)
            if "--every" in line:
                self.assertTrue(child.stdout.readline().startswith("t,x,y"))  # rows do not wait for the end
            child.stdout.close()
            self.assertEqual((child.wait(20), child.stderr.read()), (1, ""))

    def test_a_reader_that_stalls_does_not_hold_the_end_up(self):
        child = self.launch("run pendulum.pfaff --until 1e6 --every 0.1")
        with open(f"/proc/{child.pid}/stat") as state:
            self.wait_until(
                lambda: catches(child, signal.SIGTERM) and not state.seek(0) and ") S " in state.read()
            )
        self.stop(child, signal.SIGTERM, by_force=True)
        self.assert_whole_rows(child.stdout.read())


def catches(child, number):
    with open(f"/proc/{child.pid}/status") as status:
        mask = next(line for line in status if line.startswith("SigCgt"))
    return int(mask.split()[1], 16) >> (number - 1) & 1
