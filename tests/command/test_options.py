"""Options as people type them, the limits, and all that tells of the options: help, man page and completion."""

import os
import pty
import re
import select
import shlex
import subprocess

from harness import BUILD, EXAMPLES, TOP, Case, commands, execute, options_of

PFAFF = BUILD / "sanitized" / "pfaff"
SCRIPTS = TOP / "src" / "completion"
FIT = "fit pendulum.pfaff --data swings.csv --vary l,m,release"


class Options(Case):
    def pfaff(self, line):
        return self.succeed(PFAFF, *shlex.split(line), cwd=EXAMPLES)

    def refuse(self, line, *causes, status=2):
        done = execute(PFAFF, *shlex.split(line), cwd=EXAMPLES)
        self.assertEqual(done.returncode, status, f"{line}\n{done.stderr}")
        for cause in causes:
            self.assertIn(cause, done.stderr)


class Typing(Options):
    def test_pasted_dashes_are_hyphens(self):
        plain = self.pfaff("run pendulum.pfaff --until 1 --set release=-1 --forbid-tables -o -")
        for line in (
            "run pendulum.pfaff –until 1 —set release=−1 −−forbid‑tables –o -",
            "run -–until=1 --set 'release = -1' -- pendulum.pfaff",
        ):
            self.assertEqual(self.pfaff(line), plain)
        self.assertRegex(self.pfaff("–version"), r"^pfaff \d+\.\d+\.\d+\n$")
        self.assertEqual(self.pfaff("help run"), self.pfaff("run —help"))

    def test_mistakes_name_their_cure(self):
        for line, cure in {
            "swep x": "did you mean 'sweep'?",
            "RUN x": "did you mean 'run'?",
            "help equation": "did you mean 'equations'?",
            "--verison": "did you mean '--version'?",
            "--until 1 run": "a command comes first",
            "run x --untli=1": "did you mean '--until'?",
            "run x -until 1": "did you mean '--until'?",
            "run x --tolerance 1": "did you mean '--tol'?",
            "run x --stabilise none": "did you mean '--stabilize'?",
            "run x --steady": "which is for equilibrium, modes;",
            "run x --" + "z" * 99: "see 'pfaff run --help'",
            "run pendulum.pfaff --method rk45": "did you mean 'rk4'?",
            "run x -o --stats": "--output needs a value",
            "run x --inputs a --inputs b": "given twice",
            "run x --hide-model": "needs --html",
            "run pendulum.pfaff --until 1,5": "decimal comma",
            "sweep pendulum.pfaff --vary l=1,5:2:3": "decimal comma",
            "steer skater.pfaff --to x=1,5": "decimal comma",
            "solve pendulum.pfaff --vary l --for x=0,5": "decimal comma",
            "park --to 1,5,2,0 --radius 1": "decimal points",
            "run x --limit row=1": "did you mean 'rows'?",
            "run x --limit rows": "NAME=N",
            "run x --limit rows=-1": "whole number",
            "run x --limit rows=0.5": "whole number",
        }.items():
            self.refuse(line, cure)


class Limits(Options):
    def test_each_limit_can_be_moved_and_its_refusal_says_how(self):
        for line, limit, low, high in (
            ("check pendulum.pfaff", "text", 10, "1e3"),
            (FIT, "text", 600, "2^20"),
            ("equations pendulum.pfaff", "nesting", 1, 9),
            ("equations chain.pfaff", "range", 2, 99),
            ("equilibrium pendulum.pfaff", "graph", 5, "1e5"),
            ("gait astronaut.pfaff", "work", 5, "1e30"),
            ("run pendulum.pfaff", "memory", 2000, "1e9"),
            ("run pendulum.pfaff --every 1", "rows", 2, 3),
            ("sweep pendulum.pfaff --vary l=1:2:3", "rows", 2, 3),
            ("steer heisenberg.pfaff --to x=1 --searches 1 --every 0.1", "rows", 5, 99),
            ("gait astronaut.pfaff --grid a=0:1:2,b=0:1:3", "rows", 5, 6),
            ("bracket skater.pfaff --depth 3", "rows", 4, 5),
            ("park --to 4,0,0 --radius 1 --every 1", "rows", 4, 5),
        ):
            self.refuse(f"{line} --limit {limit}={low}", f"'{limit}' limit", f"add '--limit {limit}=N'")
            self.pfaff(f"{line} --limit {limit}={low} --limit events=9,{limit}={high}")
        self.refuse("gait astronaut.pfaff --grid a=0:1:1e4,b=0:1:1e4", "--limit memory=N")

    def test_a_limit_that_ends_a_run_is_a_failure_of_the_run(self):
        self.refuse("run bouncing_ball.pfaff --limit events=2", "--limit events=N", status=1)
        self.refuse(
            "sweep bouncing_ball.pfaff --vary e=0.8:0.9:2 --limit events=2", "--limit events=N", status=1
        )

    def test_tables_can_be_forbidden_and_other_files_are_still_read(self):
        self.refuse(
            "run track.pfaff --forbid-tables", "track.csv", "--forbid-tables lets the model read no file"
        )
        self.pfaff(FIT.replace("vary l", "vary l=g/9:2") + " --forbid-tables")
        self.pfaff("run robot.pfaff --inputs torques.csv --forbid-tables --until 0")


class Descriptions(Case):
    def setUp(self):
        super().setUp()
        self.options = {command: options_of(command) for command in commands()}

    def test_the_help_lists_just_what_each_command_takes(self):
        every = {name: takes for options in self.options.values() for name, takes in options.items()}
        for command, options in self.options.items():
            words = [word for name, takes in options.items() for word in [name, "1"][: 1 + takes]]
            self.succeed(BUILD / "pfaff", command, *words)  # --help is among them
        for name in every.keys() - self.options["run"].keys():
            self.assertIn("no option", execute(BUILD / "pfaff", "run", name, "--help").stderr)

    def test_the_examples_of_the_help_and_the_man_page_run(self):
        self.copy_examples()
        helps = [self.succeed(BUILD / "pfaff", command, "--help") for command in self.options]
        examples = re.findall(r"^(?:  |\.Dl )pfaff (.*)", "".join([*helps, self.man_page()]), re.MULTILINE)
        self.assertEqual({example.split()[0] for example in examples}, set(self.options))
        for example in examples:
            self.succeed(BUILD / "pfaff", *shlex.split(example), cwd=self.scratch)

    def man_page(self):
        return (TOP / "doc/pfaff.1").read_text().replace("\\-", "-")

    def test_the_man_page_is_clean_and_agrees_with_the_help(self):
        self.assertEqual(self.succeed("mandoc", "-T", "lint", TOP / "doc/pfaff.1"), "")
        page = self.man_page()
        self.assertEqual(re.findall(r"^\.It Cm (\w+)", page, re.MULTILINE), list(self.options))
        limits = self.succeed(BUILD / "pfaff", "run", "--help").split("defaults:")[1]
        self.assertEqual(
            re.findall(r"^\.It Ic (\w+)", page, re.MULTILINE),
            re.findall(r"(\w+)=", limits.split("\n\n")[0]),
        )
        taken = {command: set() for command in self.options}
        for name, takers in re.findall(
            r"^\.It (?:Fl \w , )?Fl (-\S+).*?^\.Pq (.*?)$", page, re.MULTILINE | re.DOTALL
        ):
            named = set(takers.split()) - {"Cm", ",", "all", "but"}
            for command in taken.keys() - named if takers.startswith("all") else named:
                taken[command].add("-" + name)
        self.assertEqual(taken, {command: set(options) for command, options in self.options.items()})


class Completion(Case):
    CASES = {
        "equa": "equations ",
        "sweep --me": "--me",  # --members or --method
        "sweep --mem": "--members ",
        "run --method rad": "radau ",
        "run --engine=ref": "--engine=reference ",
        "park --limit nes": "nesting=",
        "run --until 1 pen": "pendulum.pfaff ",
        "fit pendulum.pfaff --data mea": "measured.csv ",
        "run pendulum.pfaff --events=mea": "--events=measured.csv ",
    }

    def setUp(self):
        super().setUp()
        for name in "pendulum.pfaff", "measured.csv":
            (self.scratch / name).touch()
        path = f"{BUILD}:{os.environ['PATH']}"
        self.environment = {"PATH": path, "HOME": str(self.scratch), "TERM": "dumb", "LC_ALL": "C.UTF-8"}

    def type_into(self, shell, setup):
        """Each line is completed by a tab, and then echoed with a mark at the cursor."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        child = subprocess.Popen(shell, **ends, cwd=self.scratch, env=self.environment, start_new_session=True)
        os.close(terminal)
        self.addCleanup(child.wait)
        self.addCleanup(child.kill)

        def answer(keys):
            os.write(screen, keys.encode())
            shown = ""
            while not (found := re.search(r"<(.*)%>.*ready:", shown, re.DOTALL)):
                self.assertTrue(select.select([screen], [], [], 20)[0], shown)
                shown += os.read(screen, 4096).decode()
            return found[1].rpartition("<")[2]

        answer(f"{setup}; PS1=rea''dy:; say() {{ echo \"<$*\"'>'; }}; say %\n")
        for typed, completed in self.CASES.items():
            expected = " ".join(["pfaff", *typed.split()[:-1], completed])
            self.assertEqual(answer(f"pfaff {typed}\t%\x01say \n"), expected)

    def test_bash(self):
        self.type_into(["bash", "--norc", "-i"], f". {SCRIPTS}/pfaff.bash")

    def test_zsh(self):
        (self.scratch / "_pfaff").symlink_to(SCRIPTS / "pfaff.zsh")
        self.type_into(["zsh", "-f", "-i"], "bindkey -e; fpath+=($PWD); autoload compinit; compinit -u -D")

    def test_fish(self):
        asks = [f"string join -- ' ' (complete -C 'pfaff {typed}' | cut -f1 | sort)" for typed in self.CASES]
        script = "; ".join([f"source {SCRIPTS}/pfaff.fish", *asks, "true"])
        offers = self.succeed("fish", "-N", "-c", script, cwd=self.scratch, env=self.environment).splitlines()
        expected = ["--members --method" if each == "--me" else each.strip() for each in self.CASES.values()]
        self.assertEqual(offers, expected)
