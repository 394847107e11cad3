"""Times pfaff beside the C baselines, and beside any peers. doc/benchmarks.md gives the method."""

import argparse
import math
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import lineup
import plot
import tables
from entry import Entry, Process, fastest, take_turns

AGREEMENT = 1e-6  # of a chain's first tension with tuned C's
LINKS = 10, 100, 1000
TIGHT = (1e-14, 1e-13)  # the reference of a model, and its check


@contextmanager
def running(entries):
    try:
        yield entries
    finally:
        for entry in entries:
            entry.close()


def contest(options, work, size=1, **ours):
    return running([*lineup.ours(options, work, size, **ours), *lineup.others(options, work, size)])


def calibrate(entries):
    for entry in entries:
        entry.attempt(Entry.calibrate)


def motion(options, work):
    with contest(options, work) as entries:
        calibrate(entries)
        take_turns([(entry, Entry.time) for entry in entries], options.rounds)
        if options.peers:
            options.curves[work] = curves(options, fastest(entries, tables.run_time))
    options.results[work] = entries
    return tables.motion(work, entries)


def curves(options, entries):
    entries = [entry for entry in entries if entry.name in lineup.EQUATIONS]
    for entry in entries:
        entry.attempt(Entry.sweep)
    entries = [entry for entry in entries if not entry.why]
    quick = [
        (e, Entry.time, setting) for e in entries for setting in e.drawn if e.record(setting).processor < 0.1
    ]
    take_turns(quick, options.few)
    return {entry.name: [entry.record(setting) for setting in entry.drawn] for entry in entries}


def ensemble(options, work):
    with contest(options, work, lineup.MEMBERS) as entries:
        calibrate(entries)
        take_turns(
            [(entry, Entry.time, None, threads) for entry in entries for threads in (1, 2)], options.rounds
        )
    options.results[work] = entries
    return tables.ensemble(entries)


def chain(options, work):
    for links in LINKS:
        with contest(options, work, links, methods=[""]) as entries:
            for entry in entries:
                entry.setting = 1e-8
            (tension,) = next(entry for entry in entries if entry.name == "tuned C").run().outcome
            for entry in entries:
                entry.records.clear()
                entry.judge = lambda outcome, tension=tension: abs(outcome[0] / tension - 1)
            take_turns([(entry, Entry.time_afresh) for entry in entries], options.few if links == 1000 else 1)
            take_turns([(entry, Entry.time) for entry in entries], options.rounds)
        for entry in entries:
            if not entry.why and entry.record().error > AGREEMENT:
                entry.why = f"its first tension is {entry.record().outcome[0]:.9g}, not {tension:.9g}"
                options.faults.append(f"{entry.name}, {links} links: {entry.why}")
        options.results[links] = entries
    return tables.chain([entry for links in LINKS for entry in options.results[links]])


def growth(options, work):
    sizes = 1000, 10000, 100000
    entries = [e for n in sizes for e in lineup.ours(options, "step", n, ["", "rk8"], setting=1e-8, until=100)]
    with running(entries):
        take_turns([(entry, Entry.time_afresh) for entry in entries], options.few)
        take_turns([(entry, Entry.time) for entry in entries], options.rounds)
    return tables.growth(sorted(entries, key=lambda entry: entry.name))


def first(options, work):
    with contest(options, work, methods=[""]) as entries:
        calibrate(entries)
        take_turns([(entry, Entry.time_afresh) for entry in entries], options.few)
    options.results[work] = entries
    return tables.first(entries)


def distance(outcome, reference):
    """The largest among the coordinates, which follow two counts of steps."""
    gaps = [abs(a - b) for a, b in zip(outcome[2:], reference[2:])]
    return max(gaps) if math.isfinite(sum(gaps)) else math.inf


def race_model(options, model, size, until):
    """Gives the entries, and how far the reference is from the same at ten times the tolerance."""
    if not model.exists():
        return f"{model.name} is missing"
    reference = lineup.ours(options, "model", size, ["rk8"], model=model, until=until)[0]
    with running([reference]):
        for tolerance in TIGHT:
            reference.attempt(Entry.run, tolerance)
    if reference.why:
        return f"there is no reference: {reference.why}"
    exact, check = (reference.record(tolerance).outcome for tolerance in TIGHT)
    entries = lineup.ours(options, "model", size, model=model, until=until, judge=lambda o: distance(o, exact))
    with running(entries):
        calibrate(entries)
        take_turns([(entry, Entry.time_afresh) for entry in entries], options.few)
        take_turns([(entry, Entry.time) for entry in entries], options.rounds)
    return entries, distance(check, exact)


def beyond(options, work):
    return tables.beyond({name: race_model(options, *model) for name, model in lineup.BEYOND.items()})


def program(options, work):
    return subprocess.run([options.build / work], check=True, text=True, stdout=subprocess.PIPE).stdout.strip()


def python(options, work):
    command = [
        options.python,
        "-B",
        "tests/bench/from_python.py",
        options.build / "from_c.so",
        str(options.rounds),
    ]
    environment = {**os.environ, "PYTHONPATH": "bindings/python/src"}
    return subprocess.run(
        command, check=True, text=True, stdout=subprocess.PIPE, env=environment
    ).stdout.strip()


SHARED = {"pendulum": motion, "disk": motion, "ensemble": ensemble, "chain": chain, "first": first}
PROGRAMS = dict.fromkeys(["realtime", "mechanisms", "parking", "geometry"], program)
WORKS = {**SHARED, "growth": growth, "beyond": beyond, **PROGRAMS, "python": python}


def read_options():
    def path(text):
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=path, required=True, help="the folder of the programs and the results")
    parser.add_argument("--works", nargs="+", choices=WORKS)
    parser.add_argument("--peers", nargs="+", choices=lineup.PEERS, default=[])
    parser.add_argument("--prefix", type=path, help="the peers' environment")
    parser.add_argument("--python", default=sys.executable, help="an interpreter that has NumPy")
    parser.add_argument("--before", action="store_true", help="time the older library too")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--patience", type=float, default=60, help="seconds to wait for one answer")
    return parser.parse_args(namespace=argparse.Namespace(results={}, curves={}, faults=[]))


def main():
    options = read_options()
    os.environ.update(
        OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", PFAFF_REFEREE=str(options.build / "referee.so")
    )
    options.few = math.ceil(options.rounds / 3)  # of what takes long to begin
    Process.folder, Process.patience = options.build, options.patience
    details = []
    for work in options.works or (SHARED if options.peers else WORKS):
        details.append(WORKS[work](options, work))
        print(details[-1], end="\n\n", flush=True)
    if options.peers:
        summary = tables.summary(options.results, options.prefix)
        files = {"peers.md": summary, "details.md": "\n\n".join(details)}
        if options.curves:
            files["peers.svg"] = plot.draw(options.curves)
        print(summary, end="\n\n")
        for name, text in files.items():
            (options.build / name).write_text(text + "\n")
            print("Wrote", os.path.relpath(options.build / name))
    sys.exit("\n".join(options.faults) or None)


if __name__ == "__main__":
    main()
