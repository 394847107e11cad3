"""from_sympy, against SymPy's own equations and values, and against closed forms."""

import random
import subprocess
import sys

import numpy as np
import pfaff
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from sympy.physics import mechanics as me

t = me.dynamicsymbols._t
x, y, u = me.dynamicsymbols("x y u")
m, g, r, k = sp.symbols("m g r k")
FREE = x.diff() ** 2 / 2


def columns(result, names):
    return np.column_stack([result[name] for name in names])


def first_values(expressions, **arguments):
    outputs = {f"out{i}": expression for i, expression in enumerate(expressions)}
    result = pfaff.from_sympy(FREE, [x], outputs=outputs, **arguments).run(until=1e-9)
    return columns(result, outputs)[0]


class Reference:
    """A method's own equations in numbers. Its rates are q', q'' and the multipliers."""

    def __init__(self, method, values):
        method.form_lagranges_equations()
        self.names = [q.name + primes for primes in ("", "'") for q in method.q]
        plain = {q: sp.Dummy() for q in [*method.q, *method.u]}
        sides = [side.xreplace({**plain, **values}) for side in (method.mass_matrix_full, method.forcing_full)]
        self.sides = sp.lambdify([t, list(plain.values())], [side.tolist() for side in sides], "math", cse=True)

    def rates(self, time, state):
        return np.linalg.solve(*self.sides(time, state))[:, 0]

    def step(self, time, state, h):
        slopes = [0]
        for share in (0, h / 2, h / 2, h):
            slopes.append(self.rates(time + share, state + share * slopes[-1])[: len(state)])
        return state + h / 6 * (slopes[1] + 2 * slopes[2] + 2 * slopes[3] + slopes[4])

    def compare(self, result, further):
        """At each row, the further columns must be the accelerations and the multipliers."""
        states = columns(result, self.names)
        expected = [self.rates(*row)[len(self.names) // 2 :] for row in zip(result["t"], states)]
        assert np.abs(expected).max(axis=0).min() > 0.01
        assert_allclose(columns(result, further), expected, rtol=1e-9, atol=1e-9)


def accelerations(coordinates):
    return {q.name + "_dd": q.diff(t, 2) for q in coordinates}


class Disk:
    """A thin disk that rolls and leans, built with SymPy's frames. x, y is the point of contact."""

    def __init__(self):
        heading, lean, spin = me.dynamicsymbols("heading lean spin")
        ground, origin = me.ReferenceFrame("N"), me.Point("O")
        turned = ground.orientnew("A", "Axis", [heading, ground.z])
        leaning = turned.orientnew("B", "Axis", [lean, turned.x])
        wheel = leaning.orientnew("C", "Axis", [spin, leaning.y])
        origin.set_vel(ground, 0)
        centre = origin.locatenew("G", x * ground.x + y * ground.y + r * leaning.z)
        centre.set_vel(ground, centre.pos_from(origin).dt(ground))
        inertia = m * r**2 / 4 * me.inertia(leaning, 1, 2, 1)
        body = me.RigidBody("disk", centre, wheel, m, (inertia, centre))
        body.potential_energy = m * g * r * sp.cos(lean)
        slip = centre.vel(ground) + wheel.ang_vel_in(ground).cross(-r * leaning.z)
        self.lagrangian, self.q = me.Lagrangian(ground, body), [x, y, heading, lean, spin]
        self.rolling = [slip.dot(ground.x), slip.dot(ground.y)]
        self.method = me.LagrangesMethod(self.lagrangian, self.q, nonhol_coneqs=self.rolling)
        self.values = {m: 2.0, r: 0.3, g: 9.81}
        start = {
            x: 0,
            y: 0,
            heading: 0.2,
            lean: 0.3,
            spin: 0,
            heading.diff(): -1,
            lean.diff(): 0.5,
            spin.diff(): 9,
        }
        self.arguments = {"parameters": self.values, "start": start, "outputs": accelerations(self.q)}
        self.reference = Reference(self.method, self.values)
        self.result = pfaff.from_sympy(self.method, **self.arguments).run(until=1, every=0.1, tol=1e-12)


@pytest.fixture(scope="module")
def disk():
    return Disk()


def test_the_disk_has_the_accelerations_and_multipliers_of_the_full_mass_matrix(disk):
    disk.reference.compare(disk.result, [*accelerations(disk.q), "lambda(c1)", "lambda(c2)"])


def test_the_disk_follows_sympys_trajectory(disk):
    states = columns(disk.result, disk.reference.names)
    path = [states[0]]
    for i in range(1000):
        path.append(disk.reference.step(i / 1000, path[-1], 1 / 1000))
    assert np.ptp(disk.result["lean"]) > 0.05
    assert_allclose(states, path[::100], rtol=0, atol=1e-8)


def test_solve_multipliers_and_the_formed_equations_have_the_opposite_sign(disk):
    method = disk.method
    state = dict(zip([*method.q, *method.u], columns(disk.result, disk.reference.names)[-1]))
    ours = columns(disk.result, ["lambda(c1)", "lambda(c2)"])[-1]
    theirs = method.solve_multipliers({**state, **disk.values}, "Matrix")
    assert_allclose(ours, [-float(value) for value in theirs], rtol=1e-9)
    state.update({second: disk.result[name][-1] for name, second in accelerations(disk.q).items()})
    residuals = method.eom.xreplace({**state, **disk.values, **dict(zip(method.lam_vec, -ours))})
    assert_allclose([float(value) for value in residuals], 0, atol=1e-9)


def test_expressions_give_the_same_disk_as_the_method(disk):
    rolling = {"rolling": sp.Matrix(disk.rolling)}
    system = pfaff.from_sympy(disk.lagrangian, disk.q, constraints=rolling, **disk.arguments)
    result = system.run(until=1, every=0.25)
    disk.reference.compare(result, [*accelerations(disk.q), "lambda(rolling).x", "lambda(rolling).y"])


PENDULUM = m * (x.diff() ** 2 + y.diff() ** 2) / 2 - m * g * y
RELEASE = {"parameters": {m: 0.5, r: 1.2, g: 9.81}, "start": {x: r * sp.sin(sp.pi / 3)}, "guess": {y: -1}}


@pytest.mark.parametrize(
    ("rod", "factor"),
    [(x**2 + y**2 - r**2, -2.4), (sp.Eq(r, sp.sqrt(x**2 + y**2)), 1), (sp.sqrt(x**2 + y**2) <= r, -1)],
)
def test_a_rod_has_the_sign_of_left_less_right(rod, factor):
    result = pfaff.from_sympy(PENDULUM, [x, y], constraints={"rod": rod}, **RELEASE).run(until=2, tol=1e-11)
    assert_allclose(factor * result["lambda(rod)"], 0.5 * 9.81 * (-3 * result["y"] / 1.2 - 1), rtol=1e-8)


def test_a_method_keeps_its_holonomic_constraints_as_positions_and_first():
    rod, knife = x**2 + y**2 - r**2, u.diff() - x * y.diff()
    lagrangian = PENDULUM + u.diff() ** 2
    method = me.LagrangesMethod(lagrangian, [x, y, u], hol_coneqs=[rod], nonhol_coneqs=[knife])
    outputs = accelerations(method.q)
    result = pfaff.from_sympy(method, constraint_names=["rod", "knife"], outputs=outputs, **RELEASE).run(
        until=1
    )
    assert_allclose(np.hypot(result["x"], result["y"]), 1.2, rtol=1e-12)
    Reference(method, RELEASE["parameters"]).compare(result, [*outputs, "lambda(rod)", "lambda(knife)"])


def test_a_forcelist_acts_on_points_and_frames():
    ground, origin = me.ReferenceFrame("N"), me.Point("O")
    origin.set_vel(ground, 0)
    arm = ground.orientnew("A", "Axis", [y, ground.z])
    bead = origin.locatenew("P", x * arm.x + sp.sin(t) * ground.y)
    bead.set_vel(ground, bead.pos_from(origin).dt(ground))
    carried = me.Point("Q")
    carried.set_vel(ground, x * ground.x)  # depends on a coordinate, and yet takes no virtual work
    loads = [
        (bead, -k * bead.vel(ground) + 3 * ground.x + x * arm.y),
        (arm, (u - y) * ground.z),
        (origin, ground.x),
        (carried, 5 * ground.x),
        (bead, me.Vector(0)),
    ]
    lagrangian = me.Lagrangian(ground, me.Particle("bead", bead, m)) + y.diff() ** 2
    method = me.LagrangesMethod(lagrangian, [x, y], forcelist=loads, frame=ground)
    values, outputs = {m: 2, k: 0.7, u: sp.cos(3 * t)}, accelerations([x, y])
    arguments = {"parameters": values, "start": {x: 1, y.diff(): 2}, "outputs": outputs}
    reference = Reference(method, values)
    reference.compare(pfaff.from_sympy(method, **arguments).run(until=1), outputs)
    system = pfaff.from_sympy(lagrangian, [x, y], forces=loads, frame=ground, **arguments)
    reference.compare(system.run(until=1), outputs)


def test_forces_inputs_and_statements():
    system = pfaff.from_sympy(
        FREE,
        x,
        forces={2 * x: u, x.diff(): k},
        inputs={u: k},
        parameters={k: m / 2, m: 2},
        statements="until 2",
    )
    assert system.run()["x"][-1] == pytest.approx((2 * 1 + 1) * 2**2 / 2)


def test_functions_have_sympys_values_and_slopes():
    a = sp.Symbol("a", real=True)
    inside = ["asin", "acos", "atanh", "asech"]
    outside = ["asec", "acsc", "acoth", "acosh"]
    anywhere = "sin cos tan sec csc cot atan acot sinh cosh tanh sech csch coth asinh acsch exp Abs sinc"
    forms = [getattr(sp, name)(a / 2 + sp.S(1) / 2) for name in inside]
    forms += [getattr(sp, name)(a + 3) for name in outside]
    forms += [getattr(sp, name)(-2 * a) for name in anywhere.split()] + [sp.sinc(a / 20), sp.sinc(a - 1)]
    forms += [sp.atan2(a, -2), sp.log(a + 2, 3), 2**-a, (a + 2) ** -sp.Rational(3, 2), 1 / sp.sqrt(a + 2)]
    for value in (-0.7, 0.4):
        expected = [form.xreplace({a: value}) for form in forms + [form.diff(a) for form in forms]]
        moving = [form.xreplace({a: x}) for form in forms]
        found = first_values(
            moving + [sp.Derivative(form, t) for form in moving], start={x: value, x.diff(): 1}
        )
        assert_allclose(found, np.array(expected, float), rtol=1e-12)


@pytest.mark.parametrize("value", [-2, 0, 0.5, 3])
def test_branches_have_sympys_values(value):
    forms = [
        sp.Piecewise((k, k < -1), (sp.sqrt(k), (k > 0) & (k <= 1)), (7, sp.Eq(k, 0) | (k > 5)), (-k, True)),
        sp.Piecewise((1, ~((k > 0) & sp.Ne(k, 3))), (2, True)),
        sp.Piecewise((1, sp.ITE(k > 0, k >= 1, k < -1)), (2, True)),
        sp.Min(k, 1, k**2) - sp.Max(k, -1) * sp.sign(k),
        sp.Heaviside(k) + 2 * sp.Heaviside(k, 1),
        sp.sinc(k),
    ]
    expected = [float(form.subs(k, value)) for form in forms]
    assert_allclose(first_values(forms, parameters={k: value}), expected, rtol=1e-14)


def test_what_sympy_left_unevaluated():
    i = sp.Symbol("i", integer=True)
    forms = [sp.Abs(x).diff(t), sp.Sum(x**i, (i, 1, 3)), sp.Derivative(x**3, x), sp.Integral(i, (i, 0, x))]
    assert_allclose(first_values(forms, start={x: -2, x.diff(): 3}), [-3, -6, 12, 2])


def test_random_arithmetic_keeps_its_brackets():
    choose = random.Random(7).choice
    operations = [sp.Add, sp.Mul, lambda a, b: a - b, lambda a, b: a / (b**2 + 1), lambda a, b: -(a**2) * b]
    operations += [lambda a, b: (a**2 + 2) ** -sp.cos(b), lambda a, b: sp.Mul(-a, -b, evaluate=False)]
    values = {k: sp.Float(0.3), m: sp.Float(-1.7)}

    def grow(depth):
        leaves = [k, m, -k, 1 / m, sp.Rational(-2, 3), sp.pi, sp.Float(-0.25)]
        return choose(operations)(grow(depth - 1), grow(depth - 1)) if depth else choose(leaves)

    forms = [grow(3) for _ in range(40)]
    expected = [float(form.xreplace(values)) for form in forms]
    assert_allclose(first_values(forms, parameters=values), expected, rtol=1e-11, atol=1e-13)


def test_numbers_keep_every_bit():
    floats = [0.1 + 0.2, -1 / 3, 5e-324, 1.7976931348623157e308, np.float64(2) ** 0.5]
    exact = [sp.Rational(1, 3), sp.Rational(10**400 + 1, 3 * 10**400), sp.Integer(10) ** 30, sp.E, sp.pi]
    assert list(first_values(floats + exact)) == [*floats, 1 / 3, 1 / 3, 1e30, np.e, np.pi]


def test_symbols_of_any_name_stay_apart():
    wanted = {
        r"\theta_{1}": "theta_1_",
        "theta_1": "theta_1",
        r"m_{\mathrm{a}, b}": "m_a_b",
        "φ₁": "φ₁",
        "r²": "r",
        "a'": "a_prime",
        "2nd": "_2nd",
        "#\n": "symbol",
        **{name: name + "_" for name in ("pi", "π", "energy", "not", "x")},
        **{name: name for name in ("sin", "lambda", "deg", "on", "if", "_1")},
    }
    symbols = {sp.Symbol(old): new for old, new in wanted.items()}
    symbols.update({sp.Symbol("t", positive=True): "t_", sp.Dummy("x"): "x__", sp.IndexedBase("w")[2]: "w_2"})
    values = {symbol: i + 1 for i, symbol in enumerate(symbols)}
    outputs = {f"old{i}": sp.sin(symbol) ** 2 + sp.sin(symbol) for i, symbol in enumerate(symbols)}
    statements = "".join(f"output new{i} = {name}\n" for i, name in enumerate(symbols.values()))
    result = pfaff.from_sympy(FREE, [x], parameters=values, outputs=outputs, statements=statements).run(until=1)
    for i in range(len(symbols)):
        assert result[f"new{i}"][0] == i + 1
        assert result[f"old{i}"][0] == pytest.approx(np.sin(i + 1) ** 2 + np.sin(i + 1))


def test_deep_and_shared_expressions_stay_small():
    """Written out, the first would have 2^3000 terms; the second nests past any limit."""
    shared, nested, expected = x, x, [0.5, 0.5]
    for _ in range(3000):
        shared = sp.Add(sp.sin(shared, evaluate=False), sp.cos(shared, evaluate=False), evaluate=False)
        nested = sp.sin(nested, evaluate=False)
        expected = [np.sin(expected[0]) + np.cos(expected[0]), np.sin(expected[1])]
    assert_allclose(first_values([shared, nested], start={x: 0.5}), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"lagrangian": m * FREE - k * u}, ValueError, r"no value for k, m, u\(t\): .* among the coordinates"),
        ({"lagrangian": m * FREE, "parameters": {sp.Symbol("m", real=True): 1}}, ValueError, "another m,"),
        ({"lagrangian": FREE + sp.besselj(0, x)}, ValueError, r"cannot translate besselj\(0, x\(t\)\)"),
        ({"lagrangian": FREE + sp.Function("sin")(x)}, ValueError, r"no value for sin\(x\(t\)\)"),
        ({"lagrangian": FREE + sp.I * x}, ValueError, "cannot translate I"),
        ({"lagrangian": FREE + sp.Piecewise((x, x > 0))}, ValueError, "needs a last piece"),
        ({"lagrangian": FREE + sp.Derivative(sp.Function("f")(x), x)}, ValueError, "cannot evaluate"),
        ({"lagrangian": "x"}, TypeError, "the Lagrangian.* not str"),
        ({"lagrangian": me.LagrangesMethod(FREE, [x])}, TypeError, "its own coordinates"),
        ({"coordinates": None}, TypeError, "needs its coordinates"),
        ({"coordinates": [k]}, TypeError, "k must be a function of time"),
        ({"coordinates": [x, sp.Function("y")(k)]}, ValueError, "different symbols for time"),
        ({"coordinates": [x, x]}, ValueError, r"x\(t\) stands twice"),
        ({"parameters": {k: float("nan")}}, ValueError, "nan: it is not a finite number"),
        ({"parameters": {k: m, m: k}}, ValueError, "depends on itself"),
        ({"parameters": {k: t}}, ValueError, "k depends on time"),
        ({"parameters": {u: x}}, ValueError, r"u\(t\) depends on the motion"),
        ({"parameters": {"k": 1}}, TypeError, "'k' is none"),
        ({"parameters": {k: 1}, "inputs": {k: 1}}, ValueError, "both a parameter and an input"),
        ({"constraints": [x == 1]}, TypeError, r"'c1' is just False; .* Eq\(a, b\)"),
        ({"constraints": {"a b": x}}, ValueError, "'a b' cannot name a constraint"),
        ({"constraints": [x], "constraint_names": ["a", "b"]}, ValueError, "has 2, but 1"),
        ({"constraints": [x, x], "constraint_names": ["a", "a"]}, ValueError, "two constraints are called 'a'"),
        ({"forces": [x]}, TypeError, "a force is a pair"),
        ({"forces": [(me.Point("P"), me.ReferenceFrame("N").x)]}, TypeError, "P needs the inertial frame"),
    ],
)
def test_refusals_name_their_cause(arguments, error, message):
    with pytest.raises(error, match=message):
        pfaff.from_sympy(**{"lagrangian": FREE, "coordinates": [x], **arguments})


def test_sympy_is_needed_only_when_called():
    program = "import sys; sys.modules['sympy'] = None; import pfaff; pfaff.from_sympy(0)"
    done = subprocess.run([sys.executable, "-B", "-c", program], capture_output=True, text=True, timeout=60)
    assert "pip install sympy" in done.stderr.splitlines()[-1]
