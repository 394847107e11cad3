"""Large models and absurd ones, each in a process whose memory and processor time are capped."""

import ctypes
import math
import os
import resource
import sys
import threading

from harness import BUILD, Case, execute

PRELUDE = "coord x\nstart x = 0.5\nkinetic x'^2/2\n"
LIMITS = ("text", "nesting", "range", "graph", "work", "memory")
STACK = 192 << 10  # a quarter less than a host is asked for


def lines(count, form):
    return "".join(form.format(i=i, h=i - 1) + "\n" for i in range(1, count + 1))


def load(path, wanted, *limits):
    """As a host would, on a thread with a small stack. Prints one value at the start, or the refusal."""
    lib = ctypes.CDLL(str(BUILD / "libpfaff.so"))
    lib.pfaff_context_message.restype = lib.pfaff_integrator_message.restype = ctypes.c_char_p
    context, system, run, value = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_double()
    lib.pfaff_context_create(ctypes.byref(context))
    for name, size in (limit.split("=") for limit in limits):
        lib.pfaff_context_set_limit(context, LIMITS.index(name), ctypes.c_size_t(int(size)))

    def work():
        if lib.pfaff_system_load(ctypes.byref(system), path.encode(), context):
            print(lib.pfaff_context_message(context).decode())
            return
        lib.pfaff_integrator_create(ctypes.byref(run), system, context)
        failed = lib.pfaff_integrator_get(run, wanted.encode(), ctypes.byref(value))
        print(lib.pfaff_integrator_message(run).decode() if failed else value.value)

    threading.stack_size(STACK)
    threading.Thread(target=work).start()


class Capped(Case):
    def answer(self, text, /, wanted="x''", seconds=2, megabytes=1000, **limits):
        def cap():
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
            resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))

        path = text if text.startswith("/dev/") else self.scratch / "model.pfaff"
        if path != text:
            path.write_text(PRELUDE + text)
        words = [path, wanted, *(f"{name}={size}" for name, size in limits.items())]
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        return self.succeed(sys.executable, "-B", __file__, *words, preexec_fn=cap, env=environment)

    def assert_value(self, text, expected, **options):
        self.assertAlmostEqual(float(self.answer(text, **options)) / expected, 1, places=8)


def nestings(depth):
    """Each kind of nesting, as a model whose force is -1."""
    brackets = [
        ("(", ")"),
        ("-(-", ")"),
        ("[", "].x"),
        ("abs(", ")"),
        ("min(9, ", ")"),
        ("if(x > 0, ", ", 0)"),
        ("if(x > 0 and not 9 < ", ", x, 0)"),
        ("sum(i in 1..1, ", ")"),
        ("same(", ")"),
        ("line(", ")"),
    ]
    names = 'let same(u) = u, q[1] = 1, v = [1]\nbody b[1]: mass 0, at [1, 0]\ntable line = "line.csv"\n'
    for before, after in brackets:
        yield f"{names}potential {before * depth}x{after * depth}"
    for before, after in [("q[", "]"), ("v[", "]"), ("b[", "].at.x"), ("sum(i in 1..", ", 1)")]:
        yield f"{names}potential x*{before * depth}1{after * depth}"
    yield "let f0(u) = u\n" + lines(depth - 1, "let f{i}(u) = f{h}(u)") + f"potential f{depth - 1}(x)"
    yield "for i in 1..1\n" * (depth - 1) + "potential x\n" + "end\n" * (depth - 1)
    parts = lines(depth - 1, "part p{i}\nuse u: p{h}\nend")
    yield f"part p0\npotential x\nend\n{parts}use u: p{depth - 1}"


class PastALimit(Capped):
    def test_each_limit_is_named(self):
        doubling = lines(60, "let f{i}(u) = f{h}(u) + f{h}(u + 1)")
        parts = lines(60, "part p{i}\nuse a: p{h}\nuse b: p{h}\nend")
        vector = "let v = [" + "x, " * 99_999 + "x]\n"
        for text, named in [
            ("/dev/zero", "'text' limit of 67108864"),
            ("potential " + "(" * 10**5 + "x" + ")" * 10**5, "'nesting' limit of 200"),
            ("coord q[1..1e12]", "'range' limit of 10000000"),
            ("coord q[1..1e4, 1..1e4]", "'range' limit of 10000000"),
            ("const N = 1e6\nfor i in 1..N\nfor j in 1..N\nend\nend", "'work' limit of"),
            ("potential sum(i in 1..1e3, sum(j in 1..1e3, sum(k in 1..1e3, x)))", "'work' limit of"),
            (f"let f0(u) = u\n{doubling}potential f60(x)", "'work' limit of"),
            (f"part p0\nend\n{parts}use u: p60", "'work' limit of"),
            (vector + "let m = diag(v)", "'work' limit of"),
        ]:
            with self.subTest(text[:60]):
                self.assertIn("past the " + named, self.answer(text))

    def test_there_is_no_way_round_the_limits_that_a_host_sets(self):
        vector = "let v = [" + "x, " * 9_999 + "x]\n"
        deep = "let a0 = x\n" + lines(5000, "let a{i} = sin(a{h})")
        for text, name, size in [
            ("#" * 1000, "text", 999),
            ("for i in 1..1e5\nfor j in 1..i\nend\nend", "work", 10**6),
            (vector + "potential sum(i in 1..1e5, dot(v, v))", "work", 10**6),
            (f"let {'k' * 10**6} = 1\npotential sum(i in 1..1e5, {'k' * 10**6})", "work", 10**6),
            (deep + "for i in 1..5e4\nconstraint c[i]: a5000 = i\nend", "work", 10**6),
            ("output o = exp(sin(t)*tan(t))" + "'" * 2000, "graph", 10**5),
            (vector + "let m = [" + "v, " * 99_999 + "v]", "memory", 10**8),
        ]:
            with self.subTest(text[:60]):
                self.assertIn(f"past the '{name}' limit of {size}", self.answer(text, **{name: size}))

    def test_a_table_is_an_ordinary_file(self):
        os.mkfifo(self.scratch / "pipe")
        for name in ("pipe", ".", "/dev/zero"):
            self.assertIn("a table needs an ordinary file", self.answer(f'table h = "{name}"'))

    def test_every_nesting_fits_a_small_stack_and_ends_at_the_limit(self):
        (self.scratch / "line.csv").write_text("0,0\n1,1\n")
        for within, past in zip(nestings(198), nestings(210)):
            with self.subTest(within[-60:]):
                self.assert_value(within, -1)
                self.assertIn("past the 'nesting' limit of 200", self.answer(past))


class BelowTheLimits(Capped):
    """The caps are several times what is needed, and far below what quadratic growth would take."""

    def test_a_sum_of_a_million_terms(self):
        self.assert_value("potential " + " + ".join(["x^2"] * 10**6), -(10**6), seconds=20)

    def test_long_runs_of_signs_and_powers(self):
        self.assert_value("potential " + "-" * 10**6 + "x" + "^1" * 10**5, -1, seconds=5)

    def test_a_long_product(self):
        factors = "*".join(f"((x + {i})/(x + {i + 1}))" for i in range(20_000))
        self.assert_value("potential " + factors, -20_000 / 20_000.5**2, seconds=10)

    def test_lets_that_each_use_the_last_twice(self):
        lets = "let a0 = x\n" + lines(10_000, "let a{i} = (a{h} + sin(a{h}))/2")
        value, slope = 0.5, 1.0
        for _ in range(10_000):
            value, slope = (value + math.sin(value)) / 2, slope * (1 + math.cos(value)) / 2
        uses = "coord y\nkinetic y'^2/2\nstart x' = 1\nconstraint c: y = a10000\nevent e: a10000 = 1\n"
        self.assert_value(lets + "potential a10000", -slope, seconds=10)
        self.assert_value(lets + uses + "output w = omega(rotz(a10000)).z", slope, wanted="w", seconds=10)

    def test_a_chain_of_rates(self):
        chain = lines(30_000, "state z{i} = 0\nrate z{i} = z{h}' + x")
        self.assert_value(f"state z0 = 0\n{chain}output r = z30000'", 15_000, wanted="r", seconds=10)

    def test_a_function_with_many_sums(self):
        body = " + ".join(["sum(i in 1..1, u*x)"] * 100_000)
        self.assert_value(f"let f(u) = {body}\npotential f(1)", -100_000, seconds=5)

    def test_many_names_and_rows(self):
        (self.scratch / "long.csv").write_text(lines(100_000, "{h},{i}"))
        many = lines(100_000, "param k{i} = {i}\noutput o{i} = k{i}*h(x)\nevent e{i}: x = {i}")
        self.assert_value(f'table h = "long.csv"\n{many}', 150_000, wanted="o100000", seconds=20)


class Piped(Case):
    def test_the_tables_of_a_piped_model_are_in_the_working_folder(self):
        (self.scratch / "line.csv").write_text("0,0\n1,1\n")
        model = PRELUDE + 'table h = "line.csv"\npotential h(x)'
        done = execute(BUILD / "pfaff", "check", "-", input=model, cwd=self.scratch)
        self.assertEqual((done.returncode, done.stderr), (0, ""))


if __name__ == "__main__":
    load(*sys.argv[1:])
