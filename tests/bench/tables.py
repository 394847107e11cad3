"""The results, in Markdown."""

import math
import platform
import re
from pathlib import Path

from entry import fastest
from lineup import EQUATIONS

PACKAGES = "heyoka", "casadi", "libmujoco", "simbody", "sympy", "scipy"


def figure(value):
    """Three digits, with no exponent."""
    return f"{float(f'{value:.3g}'):,.12f}".rstrip("0").rstrip(".") if math.isfinite(value) else ""


def table(head, rows):
    lines = [[*row, *[""] * (len(head) - len(row))] for row in (head, *rows)]
    text = [re.sub(" +", " ", "| " + " | ".join(map(str, line)) + " |") for line in lines]
    return "\n".join([text[0], "|" + "---|" * len(head), *text[1:]])


def label(entry):
    return entry.name if entry.route in entry.name else f"{entry.name} ({entry.route})"


def row(entry, cells, *lead):
    return [*lead, label(entry), *([f"not run: {entry.why}".replace("|", "/")] if entry.why else cells(entry))]


def accuracy(entry):
    return f"{entry.setting:.1e}", f"{entry.error():.1e}" + " (misses)" * entry.misses()


def times(cost, entry, entries, name):
    """The entry's cost over that of the named contestant."""
    base = [other for other in entries if other.name == name and not other.why]
    return figure(cost(entry) / cost(base[0])) if base else ""


def run_time(entry):
    return entry.record().processor


def member_time(entry):
    return run_time(entry) / entry.size


def shared_member_time(entry):
    return entry.record(threads=2).wall / entry.size


def cold_time(entry):
    return entry.record().cold


def memory(entry):
    return entry.record().memory


def motion(work, entries):
    def cells(e):
        return *accuracy(e), figure(1e3 * run_time(e)), times(run_time, e, entries, "tuned C")

    return table([work, "setting", "error, m", "time, ms", "times tuned C"], [row(e, cells) for e in entries])


def ensemble(entries):
    def cells(e):
        one, two = e.record(), e.record(threads=2)
        alone = figure(1e6 * member_time(e)), times(member_time, e, entries, "tuned C")
        shared = figure(1e6 * shared_member_time(e)), f"{one.wall / two.wall:.2f}"
        return e.size, *accuracy(e), *alone, *shared

    head = "ensemble|members|setting|error, m|a member, µs|times tuned C|on two threads, µs|gain"
    return table(head.split("|"), [row(e, cells) for e in entries])


def chain(entries):
    def cells(e):
        ratio = times(run_time, e, [other for other in entries if other.size == e.size], "tuned C")
        tension = f"{e.record().outcome[0]:.10g}"
        return tension, figure(1e6 * run_time(e)), ratio, figure(1e3 * cold_time(e)), figure(memory(e))

    head = "links|chain|first tension, N|evaluation, µs|times tuned C|set-up, ms|memory, MB"
    return table(head.split("|"), [row(e, cells, e.size) for e in entries])


def growth(entries):
    def cells(e):
        shorter = [other for other in entries if 10 * other.size == e.size]
        costs = (lambda e: 1e3 * e.record().setup), (lambda e: 1e3 * run_time(e)), memory
        grown = [cell for cost in costs for cell in (figure(cost(e)), times(cost, e, shorter, e.name))]
        return *grown, figure(e.record().peak)

    head = "links|long chain|set-up, ms|growth|step, ms|growth|memory, MB|growth|peak, MB"
    return table(head.split("|"), [row(e, cells, e.size) for e in entries])


def first(entries):
    def cells(e):
        return *accuracy(e), figure(1e3 * cold_time(e)), times(cold_time, e, entries, "pfaff")

    head = "first answer|setting|error, m|time, ms|times pfaff"
    return table(head.split("|"), [row(e, cells) for e in entries])


def beyond(models):
    rows = []
    for name, result in models.items():
        if isinstance(result, str):
            rows.append([name, "", f"not run: {result}"])
            continue
        entries, doubt = result
        for e in entries:
            setup = figure(1e3 * min(record.setup for record in e.records.values()))
            if e.why:
                rows.append([*row(e, None, name), *[""] * 4, setup])
                continue
            steps = [f"{count:.0f}" if count >= 0 else "" for count in e.record().outcome[:2]]
            timing = (
                figure(1e3 * e.record().setup),
                figure(1e3 * run_time(e)),
                times(run_time, e, entries, "pfaff"),
            )
            rows.append([name, e.name, *accuracy(e), f"{doubt:.0e}", *steps, *timing])
    head = "beyond the benchmarks|by|tolerance|error|doubt|steps|by series|set-up, ms|run, ms|times pfaff"
    return table(head.split("|"), rows)


COLUMNS = (
    ("pendulum, ms", "pendulum", run_time, 1e3),
    ("rolling disk, ms", "disk", run_time, 1e3),
    ("a member, µs", "ensemble", member_time, 1e6),
    ("on two threads, µs", "ensemble", shared_member_time, 1e6),
    ("10 links, µs", 10, run_time, 1e6),
    ("100 links, µs", 100, run_time, 1e6),
    ("1,000 links, µs", 1000, run_time, 1e6),
    ("their set-up, ms", 1000, cold_time, 1e3),
    ("their memory, MB", 1000, memory, 1),
    ("first answer, ms", "first", cold_time, 1e3),
)


def column(entries, cost, scale):
    entries = [e for e in fastest(entries, cost) if e.name in EQUATIONS]
    cells = {e.name: "failed" for e in entries if e.why}
    done = [e for e in entries if not e.why]
    least = min((cost(e) for e in done if not e.misses()), default=None)
    for e in done:
        text, ratio = figure(scale * cost(e)), times(cost, e, done, "pfaff")
        if e.misses():
            text += f", off by {e.error():.0e} m"
        elif ratio and e.name != "pfaff":
            text += f" ({ratio}×)"
        cells[e.name] = f"**{text}**" if cost(e) == least else text
    return cells


def conditions(prefix):
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    installed = dict(path.name.rsplit("-", 2)[:2] for path in prefix.glob("conda-meta/*.json"))
    versions = ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed)
    return f"{processor[1] if processor else platform.machine()}; {versions}."


def summary(results, prefix):
    columns = {title: column(results[key], *cost) for title, key, *cost in COLUMNS if key in results}
    rows = [
        [name, source, *(cells.get(name, "") for cells in columns.values())]
        for name, source in EQUATIONS.items()
        if any(name in cells for cells in columns.values())
    ]
    key = (
        "In brackets is the cost over pfaff's, so below 1 is a loss. The least is in bold; a blank was not run."
    )
    return "\n".join([table(["", "equations from", *columns], rows), "", key, conditions(prefix)])
