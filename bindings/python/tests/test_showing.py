"""Results in pandas, in Matplotlib, in a notebook, and as pages."""

import pickle
from html.parser import HTMLParser

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pfaff
import pytest
from pytest import approx
from support import EXAMPLES, RUNAWAY, SPRING, command, every_kind, example, unsealed

HOSTILE = '</td><script>alert("$x$")</script>'


class Markup(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("name", [name for name, thing in every_kind().items() if hasattr(thing, "to_pandas")])
def test_tables(name):
    thing = every_kind()[name]
    frame, page = thing.to_pandas(), Markup(thing._repr_html_())
    assert len(frame) == [tag for tag, _ in page.tags].count("tr") - 1 > 0
    assert all(column in page.text for column in frame.columns[:5])


def test_pandas_both_ways(tmp_path, pendulum):
    result = pendulum.run(every=0.1)
    frame = result.to_pandas()
    assert tuple(frame.columns) == result.columns and np.array_equal(frame, np.asarray(result))
    result.to_csv(tmp_path / "rows.csv")
    assert np.array_equal(np.loadtxt(tmp_path / "rows.csv", delimiter=",", skiprows=1), frame)
    assert pendulum.fit(frame[["t", "x"]], "l", set={"l": 1.1})["l"] == approx(1.2)
    assert pendulum.sweep(members=pd.DataFrame({"m": [1, 2]}), until=0)["tension"] == approx([4.905, 9.81])


def test_names_stay_text(tmp_path):
    (tmp_path / "<b>&.pfaff").write_text(SPRING)
    system = pfaff.load(tmp_path / "<b>&.pfaff")
    with pytest.warns(pfaff.PfaffWarning):
        result = system.run(inputs={"t": [0], "u": [0], HOSTILE: [0]})
    table = unsealed(pfaff.Table, ["t", HOSTILE], np.eye(2), note=[HOSTILE, ""])
    for thing, text in (system, "<b>&"), (result, HOSTILE), (table, HOSTILE):
        page = Markup(thing._repr_html_())
        assert text in page.text and not {"b", "script"} & {tag for tag, _ in page.tags}
    assert HOSTILE not in result.html(title=HOSTILE)


def test_a_large_result_shows_briefly():
    result = example("chain").run(0.01, set={"N": 100})
    assert len(repr(result)) < 2000 and len(result._repr_html_()) < 8000 and "…" in repr(result)


def test_plots(pendulum):
    result, things = pendulum.run(), every_kind()
    ax = result.plot()
    assert [line.get_label() for line in ax.lines] == ["x", "y"] and ax.get_xlabel() == "t"
    assert result.plot("tension", x="y", ax=ax, color="red") is ax
    assert np.array_equal(ax.lines[2].get_xydata(), result.values[:, [2, 6]])
    assert things["Sweep"].plot().lines[0].get_xydata() == approx(np.array([[1, 2], np.cos([1, 2**0.5])]).T)
    assert things["Modes"].plot().lines[-1].get_ydata() == approx([2, -2])
    assert things["Fit"].plot().lines[1].get_ydata() == approx([0.98, 0.92, 0.83])
    assert things["Parking"].plot().lines[0].get_xydata()[-1] == approx([0, 1])
    assert things["Gait"].plot("θ").get_ylabel() == "θ"


@pytest.mark.parametrize(
    "make, flags",
    [
        (lambda: pfaff.load("dome.pfaff").run(set={"R": 2}), "run dome.pfaff --set R=2"),
        (lambda: pfaff.load("astronaut.pfaff").gait(set={"swing": 1}), "gait astronaut.pfaff --set swing=1"),
        (lambda: pfaff.load("heisenberg.pfaff").steer({"x": 1}), "steer heisenberg.pfaff --to x=1"),
        (lambda: pfaff.park((0, 0, 0), 5, start=(6, 2.5, 0)), "park --from 6,2.5,0 --to 0,0,0 --radius 5"),
    ],
)
def test_pages_are_the_commands(tmp_path, monkeypatch, make, flags):
    command(*flags.split(), "--html", tmp_path / "command.html")
    monkeypatch.chdir(EXAMPLES)
    result = make()
    monkeypatch.chdir(tmp_path)
    page = pickle.loads(pickle.dumps(result)).html("python.html")
    is_same = page == (tmp_path / "command.html").read_text() == (tmp_path / "python.html").read_text()
    assert is_same  # a comparison of such texts would take pytest minutes to explain


def test_a_frame_for_notebooks():
    loop = example("skater").bracket(size=0.5).loops["[X1, X2]"]
    ((tag, attributes),) = Markup(loop.animate()._repr_html_()).tags
    assert (tag, attributes["sandbox"], attributes["srcdoc"] == loop.html()) == (
        "iframe",
        "allow-scripts",
        True,
    )


def test_pages_of_other_runs():
    with pytest.raises(pfaff.RunError) as caught:
        pfaff.parse(RUNAWAY).run()
    assert caught.value.result.html().count("the solution blows up") == 1
    run = pfaff.Builder(SPRING).dynamics(force=lambda p: 0).compile().integrator()
    run.advance(1)
    assert "<html" in run.run(2, 0.5).html() and "d(x)/d(k)" in pfaff.parse(SPRING).run(sensitivity="k").html()
