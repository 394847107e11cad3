"""Error against time, as SVG: a panel to each work, with both axes logarithmic."""

import math

from entry import TARGET

WIDTH, HEIGHT, LEFT, TOP, GAP = 380, 300, 64, 34, 24
ERRORS = -13, -2  # powers of ten
TITLES = {"pendulum": "Pendulum, 100 s", "disk": "Rolling disk, 20 s"}
TIMES = "1 µs", "10 µs", "0.1 ms", "1 ms", "10 ms", "0.1 s", "1 s", "10 s", "100 s"
# Okabe and Ito's colours, which the colour-blind can tell apart; and dashes.
STYLES = {
    "pfaff": ("#d55e00", ""),
    "tuned C": ("#000", ""),
    "textbook C": ("#000", "5 3"),
    "heyoka": ("#0072b2", ""),
    "CasADi, compiled": ("#009e73", ""),
    "CasADi, interpreted": ("#009e73", "5 3"),
    "MuJoCo": ("#cc79a7", ""),
    "Simbody": ("#e69f00", ""),
    "SymPy": ("#56b4e9", ""),
}


def text(x, y, words, anchor="middle", more=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>{words}</text>'


def curve(name, points):
    colour, dashes = STYLES[name]
    line = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    dots = "".join(f"M{x:.0f} {y:.0f}h0" for x, y in points)
    width, dashed = 3 if name == "pfaff" else 1.5, f' stroke-dasharray="{dashes}"' if dashes else ""
    return (
        f'<g fill="none" stroke="{colour}"><polyline points="{line}" stroke-width="{width}"{dashed}/>'
        f'<path d="{dots}" stroke-width="{width + 3}" stroke-linecap="round"/></g>'
    )


def panel(left, work, curves, times):
    def x(power):
        return left + WIDTH * (power - times[0]) / (times[1] - times[0])

    def y(power):
        return TOP + HEIGHT * (ERRORS[1] - power) / (ERRORS[1] - ERRORS[0])

    across, up = range(math.ceil(times[0]), math.ceil(times[1])), range(ERRORS[0] + 1, ERRORS[1] + 1, 2)
    grid = [f"M{x(k):.0f} {TOP}v{HEIGHT}" for k in across] + [f"M{left} {y(k):.0f}h{WIDTH}" for k in up]
    yield f'<path d="{"".join(grid)}" stroke="#e4e4e4"/>'
    yield f'<path d="M{left} {y(math.log10(TARGET)):.0f}h{WIDTH}" stroke="#888" stroke-dasharray="2 3"/>'
    yield f'<rect x="{left}" y="{TOP}" width="{WIDTH}" height="{HEIGHT}" fill="none" stroke="#888"/>'
    yield text(left + WIDTH / 2, TOP - 12, TITLES[work], more=' font-weight="bold"')
    yield text(left + WIDTH / 2, TOP + HEIGHT + 36, "processor time")
    yield from (text(x(k), TOP + HEIGHT + 17, TIMES[k + 6]) for k in across)
    if left == LEFT:
        yield from (text(left - 6, y(k) + 4, f"1e{k}", "end") for k in up)
    for name, points in reversed(curves.items()):  # pfaff comes first, and is drawn on top
        yield curve(name, [(x(time), y(error)) for time, error in points])


def powers(records):
    seen = [record for record in records if 10 ** ERRORS[0] <= record.error <= 10 ** ERRORS[1]]
    return [(math.log10(record.processor), math.log10(record.error)) for record in seen]


def draw(works):
    works = {
        work: {name: powers(records) for name, records in curves.items()} for work, curves in works.items()
    }
    seen = [time for curves in works.values() for points in curves.values() for time, _ in points]
    times, right = (min(seen) - 0.2, max(seen) + 0.2), LEFT + len(works) * (WIDTH + GAP)
    size = right + 170, TOP + HEIGHT + 48
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size[0]} {size[1]}" width="{size[0]}" '
        'font-family="sans-serif" font-size="12">',
        "<title>Error against time</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(-TOP - HEIGHT / 2, 16, "error at the end, m", more=' transform="rotate(-90)"'),
    ]
    for k, (work, curves) in enumerate(works.items()):
        parts += panel(LEFT + k * (WIDTH + GAP), work, curves, times)
    for k, name in enumerate(name for name in STYLES if any(name in curves for curves in works.values())):
        y = TOP + 10 + 22 * k
        parts += curve(name, [(right - 6, y), (right + 24, y)]), text(right + 34, y + 4, name, "start")
    return "\n".join([*parts, "</svg>"])
