"""Who does which work, and by which routes. A contestant's fastest route counts."""

from pathlib import Path

from entry import STEPS, TOLERANCES, Entry

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "doc/examples"
MEMBERS = 10000
MODELS = {
    "pendulum": EXAMPLES / "pendulum.pfaff",
    "disk": EXAMPLES / "rolling_disk.pfaff",
    "ensemble": EXAMPLES / "pendulum.pfaff",
    "chain": EXAMPLES / "chain.pfaff",
    "step": EXAMPLES / "chain.pfaff",
    "first": HERE / "ten_links.pfaff",
}
# The file, its N, and the end time.
BEYOND = {
    "bicycle": (EXAMPLES / "bicycle.pfaff", 1, 5),
    "Andrews' squeezer": (EXAMPLES / "andrews_squeezer.pfaff", 1, 0.03),
    "rattleback": (HERE / "rattleback.pfaff", 1, 20),
    "net of 30 by 30": (EXAMPLES / "net.pfaff", 30, 1),
}
EQUATIONS = {
    "pfaff": "the model file",
    "tuned C": "hand elimination",
    "textbook C": "matrices by hand",
    "heyoka": "hand elimination",
    "CasADi, compiled": "the Lagrangian",
    "CasADi, interpreted": "the Lagrangian",
    "MuJoCo": "bodies and joints",
    "Simbody": "bodies and joints",
    "SymPy": "the Lagrangian",
}


def tuned(work, size):
    if work != "first":
        yield "tuned C", {}


def textbook(work, size):
    if work != "first":
        yield "textbook C", {"size": 200} if work == "ensemble" else {}


def heyoka(work, size):
    routes = {
        "ensemble": ["8 lanes", "16 lanes", "32 lanes", "32 lanes, avx512"],
        "chain": ["compact"] if size > 100 else ["unrolled", "unrolled, slp"],
        "first": ["O0"],
    }
    for route in routes.get(work, ["plain", "slp"]):
        yield "heyoka", {"route": route, "size": size - size % 32 if work == "ensemble" else size}


def casadi(work, size):
    compiled, interpreted = "CasADi, compiled", "CasADi, interpreted"
    if work == "first":
        yield compiled, {"route": "cvodes, O0", "begin": 3e-8}
        yield interpreted, {"route": "cvodes, vm"}
    elif work == "chain":
        yield from ((compiled, {"route": flags}) for flags in ("native", "O2") if size <= 100)  # gcc is slow
        yield interpreted, {"route": "vm"}
    else:
        yield compiled, {"route": "rk8, native", "settings": STEPS}
        yield interpreted, {"route": "rk8, vm", "settings": STEPS, "size": min(size, 500)}


def mujoco(work, size):
    if work == "disk":  # soft contacts never reach the target
        yield "MuJoCo", {"settings": (1e-2, 1e-3, 1e-4)}
    else:
        yield "MuJoCo", {"settings": STEPS, "begin": 1e-2, "size": 40 if work == "ensemble" else size}


def simbody(work, size):
    routes = {
        "pendulum": ["Feldberg", "Adams"],
        "disk": ["Merson"],  # Feldberg is slower here, and Adams fails wherever there is a constraint
        "ensemble": ["Merson", "Adams"],
        "chain": ["pins"],
        "first": ["Merson", "Feldberg"],
    }
    for route in routes[work]:
        search = {"begin": 1e-6 if work == "first" else 1e-9, "size": 16 if work == "ensemble" else size}
        yield "Simbody", {"route": route, **search}


def sympy(work, size):
    if work != "chain" or size <= 10:  # ten links already take seconds to derive
        reachable = tuple(tolerance for tolerance in TOLERANCES if tolerance > 2.3e-14)
        yield "SymPy", {"settings": reachable, "begin": 1e-8, "size": 16 if work == "ensemble" else size}


BASELINES = {"tuned": tuned, "textbook": textbook}
PEERS = {"heyoka": heyoka, "casadi": casadi, "mujoco": mujoco, "simbody": simbody, "sympy": sympy}


def ours(options, work, size, methods=("", "taylor", "rk8"), **more):
    """pfaff by each method, and the older library if there is one."""
    program = {"chain": "evaluation", "ensemble": "ensemble"}.get(work, "simulation")
    versions = [("pfaff", program)] + [("before", "before")] * (options.before and program == "simulation")
    more.setdefault("model", MODELS.get(work))
    return [
        Entry(f"{name}, {method}" if method else name, [options.build / file], work, method, size, **more)
        for name, file in versions
        for method in methods
    ]


def others(options, work, size):
    for key, routes in {**BASELINES, **{peer: PEERS[peer] for peer in options.peers}}.items():
        script = HERE / f"peers/peer_{key}.py"
        program = [options.prefix / "bin/python", "-B", script] if script.exists() else [options.build / key]
        for name, search in routes(work, size):
            yield Entry(name, program, work, **{"size": size, **search})
