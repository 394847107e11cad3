"""pfaff equations. What it prints is read back as outputs of the same model, and must hold along a run."""

import csv
import random
import re

from harness import BUILD, EXAMPLES, Case, execute

DOUBLE_PENDULUM = """param m1 = 1, m2 = 2, g = 9.81, l1 = 1, l2 = 1
coord θ1, θ2
let a = l1*[sin(θ1), -cos(θ1)], b = a + l2*[sin(θ2), -cos(θ2)]
kinetic m1/2*dot(a', a') + m2/2*dot(b', b')
potential g*(m1*a.y + m2*b.y)
"""

# Each is finite and smooth enough wherever A and B are.
FORMS = """
A + B; A - B; A*B; -A; 3*A/7; pi*A/4; 0.3*A^2; A/(2 + B^2); A/p/q; sin(A); cos(A); sin(A)*cos(B); sin(A)^2;
cos(A)^2*B; cos(A)*cos(B) - sin(A)*sin(B); sin(A)*cos(B) - cos(A)*sin(B); tan(sin(A)); asin(sin(A)/2);
acos(cos(A)/2); atan(A); atan2(A, 2 + B^2); sinh(sin(A)); cosh(cos(A)); tanh(A); exp(-A^2); log(1 + A^2);
sqrt(1 + A^2); (1 + A^2)^-0.7; (2 + sin(A))^cos(B); ((2 + sin(A))^p)^2; abs(A); sign(A)*B; min(A, B);
max(A, B); if(A < B, A, 1); if(A > 0.3 and B <= 0.5, A, B); if(A > 0.5 or not (B > 0.2), A*B, A); h(A);
h(A, 1)
"""


def examples():
    """As text that runs anywhere, with the pile cut down to two disks."""
    for path in sorted(EXAMPLES.glob("*.pfaff")):
        model = re.sub(r'"(.*\.csv)"', rf'"{EXAMPLES}/\1"', path.read_text())
        yield path.name, model.replace("across = 10, up = 10", "across = 2, up = 1")


def formula(rng, leaves, depth):
    if depth == 0:
        return rng.choice(leaves)
    a, b = (formula(rng, leaves, rng.randrange(max(depth - 2, 0), depth)) for _ in range(2))
    return re.sub(
        "[AB]", lambda found: f"({a if found[0] == 'A' else b})", rng.choice(FORMS.split(";")).strip()
    )


def split_outside_brackets(text, pattern):
    depth, masked = 0, ""
    for letter in text:
        depth += (letter in "([") - (letter in ")]")
        masked += "_" if depth else letter
    cuts = [0, *(at for found in re.finditer(pattern, masked) for at in found.span()), len(text)]
    return [text[start:end] for start, end in zip(cuts, cuts[1:])]


def sections_of(text):
    parts = re.split(r"^# (.*)\n", text.replace("\n    ", " "), flags=re.MULTILINE)
    return {title: body.strip().splitlines() for title, body in zip(parts[1::2], parts[2::2])}


class Equations(Case):
    def printed(self, model, *words):
        return self.succeed(BUILD / "pfaff", "equations", "-", *words, input=model)

    def assert_they_hold(self, model, *words, gaps=None):
        """`gaps` gives left minus right of some constraints, as the model has them."""
        text = self.printed(model)
        self.assertNotRegex(text, r"[-+] -|--|(?<![\w.^/])1\*|\*1(?![\d.e])|\(\)")
        found = sections_of(text)
        checks = []
        for title in ("Lagrange's equations", "Constraints", "States"):
            for line in found.get(title, []):
                label, _, rest = line.rpartition(": ")
                equation, *clauses = split_outside_brackets(rest, ", ")
                left, relation, right = split_outside_brackets(equation, " [<>]?= ")
                terms = split_outside_brackets(f"{left} + {right}", " [-+] ")[::2]
                gap = (gaps or {}).get(label)
                if gap or (relation == " = " and not clauses):
                    size = " + ".join(f"abs({term})" for term in terms)
                    checks.append(f"[{left} - ({right}) - ({gap or 0}), {size}]")
        outputs = [f"output miss[{i}] = {check}" for i, check in enumerate(checks)]
        whole = "\n".join([model, "part back", *found.get("where", []), *outputs, "end", "use back: back"])
        rows = list(csv.DictReader(self.succeed(BUILD / "pfaff", "run", "-", *words, input=whole).splitlines()))
        self.assertEqual(len(found["Lagrange's equations"]), sum(name.endswith("'") for name in rows[0]))
        for row in rows:
            pairs = [[float(row[f"back.miss[{i}].{axis}"]) for axis in "xy"] for i in range(len(checks))]
            noise = 1e-13 * max(1, *(size for _, size in pairs))  # a solver's rounding follows the largest load
            for check, (miss, size) in zip(checks, pairs):
                self.assertLess(abs(miss), 1e-9 * size + noise, f"{check[:300]} at {row['t']}")

    def test_a_pendulum_reads_as_in_a_book(self):
        model = "param m = 1, g = 9.81, l = 2\ncoord θ\nbody b: mass m, at l*[sin(θ), -cos(θ)]\ngravity [0, -g]"
        self.assertEqual(self.printed(model), "# Lagrange's equations\nθ: m*l^2*θ'' + m*g*l*sin(θ) = 0\n")
        self.assertIn(r"m\,l^{2}\,\ddot{\theta} + m\,g\,l\,\sin \theta = 0", self.printed(model, "--latex"))

    def test_angles_are_added_and_masses_collected(self):
        self.assertEqual(
            sections_of(self.printed(DOUBLE_PENDULUM))["Lagrange's equations"][0],
            "θ1: (m1 + m2)*l1^2*θ1'' + m2*l1*l2*cos(θ2 - θ1)*θ2'' - m2*l1*l2*sin(θ2 - θ1)*θ2'^2 + "
            "(m1 + m2)*g*l1*sin(θ1) = 0",
        )

    def test_the_equations_of_every_example_hold(self):
        for name, model in examples():
            with self.subTest(name):
                rows = self.succeed(BUILD / "pfaff", "run", "-", "--every", "1e9", input=model).split()
                self.assert_they_hold(model, "--every", float(rows[-1].split(",")[0]) / 7)

    def test_the_equations_of_random_models_hold(self):
        rng = random.Random(4)
        (self.scratch / "h.csv").write_text("0,1\n1,2\n2,0.5\n3,0\n4,1\n")
        for _ in range(60):
            place = ["x", "y", "z1", "x", "y", "p", "q", "t", "(x - y)", "(p + q)"]
            motion = [*place, "x'", "y'", "z1'", "s", "u"]
            f = [formula(rng, place if k < 4 else motion, rng.randint(1, 3)) for k in range(7)]
            start = ", ".join(f"{name} = {rng.uniform(-1, 1)}" for name in ("x", "y", "z1", "x'", "y'", "z1'"))
            model = (
                f'table h = "{self.scratch}/h.csv", periodic\nparam p = 0.7, q = 1.3\ninput u = 0.4\n'
                f"state s = 0.2\ncoord x, y, z1, w\nstart {start}\nkinetic (x'^2 + y'^2 + z1'^2)/2\n"
                f"body b: mass p, at [w, {f[0]}]\npotential {f[1]}\nconstraint c: w = {f[2]}\n"
                f"constraint far: w + 1000 >= {f[3]}\nforce {f[4]} on x*y\n"
                f"dissipation x'*({f[5]})\nrate s = {f[6]}\n"
            )
            with self.subTest(model):
                self.assert_they_hold(model, "--until", "0", gaps={"far": f"w + 1000 - ({f[3]})"})

    def test_constraints_keep_their_sides_and_clauses(self):
        model = (
            "param mu = 1\ncoord x, y\nkinetic x'^2 + y'^2\nconstraint floor: 2 <= 3*y, while x < 1 or t > 2\n"
            "constraint rub: x' = 0, limit mu*lambda(floor), sliding 1\nconstraint seen: x >= y^2, watch\n"
        )
        expected = ["floor: 2 <= 3*y, while x < 1 or 2 < t", "rub: x' = 0, limit mu*lambda(floor), sliding 1"]
        self.assertEqual(sections_of(self.printed(model))["Constraints"], [*expected, "seen: x = y^2"])

    def test_a_model_that_cannot_start_is_shown(self):
        model = "coord x\nkinetic x'^2/2\nconstraint a: x = 1\nconstraint b: x = 2\n"
        self.assertIn("x: x'' = lambda(a) + lambda(b)\n", self.printed(model))
        self.assertEqual(execute(BUILD / "pfaff", "equations", "-", input="coord x\nkinetic y").returncode, 2)

    def test_the_text_grows_as_the_model_does(self):
        nested = (
            "const N = 1\ncoord x\nlet f[0] = x\nfor i in 1..N\nlet f[i] = sin(f[i-1])*f[i-1] + x\nend\n"
            "kinetic f[N]'^2\n"
        )
        for model in (nested, (EXAMPLES / "chain.pfaff").read_text()):
            short, long = (len(self.printed(model, "--set", f"N={count}")) for count in (100, 1000))
            self.assertLess(long, 13 * short)  # the indices grow by a digit

    def test_latex_is_balanced_and_plain_ascii(self):
        for name, model in examples():
            text = self.printed(model, "--latex")
            self.assertTrue(text.isascii(), name)
            for line in text.splitlines():
                for opening, closing in ("{}", "()", (r"\\left\W", r"\\right\W")):
                    pair = [word if len(word) > 1 else re.escape(word) for word in (opening, closing)]
                    self.assertEqual(len(re.findall(pair[0], line)), len(re.findall(pair[1], line)), line)

    def test_latex_sets_names_as_symbols(self):
        model = "param k_max = 1e-7, ω₀ = 2\ncoord phi2, q[1..1]\nkinetic phi2'^2/2 + q[1]'^2/6\n"
        text = self.printed(model + "potential k_max*phi2/ω₀\nconstraint my_rod: [q[1], phi2] = 0", "--latex")
        self.assertIn(
            r"\ddot{\phi}_{2} + \frac{k_{\mathrm{max}}}{\omega_{0}} = \lambda_{\mathrm{my\_rod.y}}", text
        )
        self.assertIn(r"\tfrac{1}{3}\,\ddot{q}_{1}", text)
