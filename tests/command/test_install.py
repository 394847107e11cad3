import os
import re

from harness import BUILD, EXAMPLES, TOP, Case, execute

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]


class Installation(Case):
    def make(self, *words):
        self.succeed("make", "-s", f"BUILD={BUILD.relative_to(TOP)}", *words)

    def install(self):
        prefix = self.scratch / "prefix"
        self.make("install", f"PREFIX={prefix}")
        self.environment = {**os.environ, "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
        return prefix

    def build(self, compiler, source, *options):
        flags = self.succeed("pkg-config", *options, "--cflags", "--libs", "pfaff", env=self.environment)
        program = self.scratch / "program"
        self.succeed(*compiler.split(), *STRICT, EXAMPLES / source, *flags.split(), "-o", program)
        return program

    def test_c_and_cpp_programs_build_with_pkg_config_alone(self):
        prefix = self.install()
        for compiler, source, words in (
            ("cc -std=c99", "smallest.c", "success: 7.11426 N"),
            ("cc -std=c99", "control_loop.c", "0.80 m/s"),
            ("cc -std=c99", "bounces.c", "floor: -4.429 to 3.544 m/s by 7.973 N s"),
            ("cc -std=c99", "checkpoint.c", "y = 0.07049, and from the file the same"),
            ("cc -std=c99", "ensemble.c", "released at 1.0"),
            ("cc -std=c99", "parking.c", "8.4823 m"),
            ("cc -std=c99", "steering.c", "is controllable.\nlength"),
            ("c++ -std=c++11", "callbacks.cpp", "70.0000 N"),
        ):
            program = self.build(compiler, source)
            self.assertIn("[libpfaff.so.1]", self.succeed("readelf", "-d", program))
            found = {**os.environ, "LD_LIBRARY_PATH": f"{prefix}/lib"}
            self.assertIn(words, self.succeed(program, cwd=EXAMPLES, env=found))

    def test_the_static_library_links(self):
        for shared in self.install().glob("lib/libpfaff.so*"):
            shared.unlink()
        program = self.build("cc -std=c99", "smallest.c", "--static")
        self.assertNotIn("libpfaff", self.succeed("readelf", "-d", program))
        self.assertIn("7.11426 N", self.succeed(program, cwd=EXAMPLES))

    def test_a_program_can_be_static_throughout(self):
        self.install()
        program = self.build("cc -std=c99 -static", "smallest.c", "--static")
        self.assertNotIn("NEEDED", self.succeed("readelf", "-d", program))
        self.assertIn("7.11426 N", self.succeed(program, cwd=EXAMPLES))

    def test_cmake_finds_the_library_through_pkg_config(self):
        prefix, build = self.install(), self.scratch / "build"
        self.succeed("cmake", "-S", EXAMPLES / "cmake", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
        self.succeed("cmake", "--build", build)
        self.assertEqual(self.succeed(build / "tension"), f"success: {3 * 9.81:.3f} N\n")

    def test_a_staged_installation_runs_and_is_removed_whole(self):
        stage = self.scratch / "a stage"
        places = [f"DESTDIR={stage}", "PREFIX=/opt/pfaff"]
        self.make("install", *places)
        self.assertIn("prefix=/opt/pfaff\n", (stage / "opt/pfaff/lib/pkgconfig/pfaff.pc").read_text())
        self.assertIn(
            "freedoms", self.succeed(stage / "opt/pfaff/bin/pfaff", "check", EXAMPLES / "skater.pfaff")
        )
        shared = {
            str(path.relative_to(stage / "opt/pfaff/share")) for path in stage.glob("opt/pfaff/share/*/*/*")
        }
        completions = (
            "bash-completion/completions/pfaff zsh/site-functions/_pfaff fish/vendor_completions.d/pfaff.fish"
        )
        self.assertLessEqual({"man/man1/pfaff.1", *completions.split()}, shared)
        self.make("uninstall", *places)
        self.assertEqual([path for path in stage.rglob("*") if not path.is_dir()], [])


class Library(Case):
    def symbols(self, *options):
        return [line.split()[-2:] for line in self.succeed("nm", *options).splitlines() if " " in line]

    def test_exactly_the_header_is_exported_with_versions(self):
        declared = re.findall(r"^PFAFF_API [^(]*?(\w+)\(", (TOP / "include/pfaff.h").read_text(), re.MULTILINE)
        exported = [
            name for kind, name in self.symbols("-D", "--defined-only", BUILD / "libpfaff.so") if kind != "A"
        ]
        self.assertEqual(sorted(name.split("@@PFAFF_")[0] for name in exported), sorted(declared))
        self.assertTrue(all("@@PFAFF_" in name for name in exported))

    def test_the_static_library_keeps_to_its_prefix_and_has_no_writable_data(self):
        names = [name for _, name in self.symbols("-g", "--defined-only", BUILD / "libpfaff.a")]
        self.assertEqual([name for name in names if not name.startswith("pfaff_")], [])
        sizes = re.findall(
            r"^\.(?:data|bss|tdata|tbss)(?:\.rel(?:\.local)?)? +(\d+)", self.sections(), re.MULTILINE
        )
        self.assertEqual(set(sizes), {"0"})

    def sections(self):
        return self.succeed("size", "-A", BUILD / "libpfaff.a")

    def test_it_calls_nothing_that_exits_prints_or_takes_signals(self):
        called = {name.split("@")[0] for _, name in self.symbols("-D", "-u", BUILD / "libpfaff.so")}
        self.assertIn("LAPACKE_dsytrf_work", called)
        rude = "exit _exit abort __assert_fail printf fprintf puts fputs perror signal sigaction setlocale"
        rude += (
            " write fwrite stdout stderr raise sigprocmask pthread_sigmask uselocale fesetround fesetenv getenv"
        )
        rude += " qsort calloc realloc strdup fopen"  # these go past the host's allocator
        rude += " LAPACKE_dgetrf_work LAPACKE_zgetrf_work"  # with threads, OpenBLAS's take 4 MB of stack
        self.assertEqual(called & set(rude.split()), set())
        self.assertEqual({name for name in called if name.startswith(("openblas_", "goto_"))}, set())

    def test_each_stage_includes_only_those_before_it(self):
        stages = [
            "base",
            "expr",
            "code",
            "system",
            "lang",
            "solve",
            "integrate",
            "analysis",
            "geometry",
            "print",
            "picture",
        ]
        for path in (TOP / "lib").glob("*/*.[ch]"):
            for stage in re.findall(r'#include "(\w+)/', path.read_text()):
                self.assertLessEqual(stages.index(stage), stages.index(path.parent.name), path)

    def test_the_smallest_program_fits_in_twenty_lines(self):
        self.assertLessEqual(len((EXAMPLES / "smallest.c").read_text().splitlines()), 20)

    def test_the_demo_shows_the_force_on_the_disk(self):
        done = execute("make", "-s", f"BUILD={BUILD.relative_to(TOP)}", "demo")
        self.assertEqual(done.returncode, 0, done.stderr)
        grip = done.stdout.splitlines()[-13].split()[-2]
        self.assertEqual(grip, "0.77958")  # 4/5 m g sin(lean) cos(lean), at the start
        self.assertIn("<canvas", (BUILD / "rolling_disk.html").read_text(encoding="utf-8"))
