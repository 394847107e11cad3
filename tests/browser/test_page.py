"""The pages of --html, in Chromium."""

import base64
import csv
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

TOP = Path(__file__).resolve().parents[2]
PFAFF = TOP / os.environ.get("PFAFF_BUILD", "build") / "pfaff"
EXAMPLES = TOP / "doc" / "examples"
COMMANDS = {
    "pendulum": "run pendulum.pfaff",
    "dome": "run dome.pfaff",
    "rolling disk": "run rolling_disk.pfaff",
    "bicycle": "run bicycle.pfaff",
    "joints": "run four_bar.pfaff",
    "contacts": "run billiard.pfaff",
    "box": "run door.pfaff",
    "steering": "steer trailer.pfaff --to x=1,y=1",
    "gait": "gait purcell.pfaff",
    "parking": "park --from 6,2.5,0 --to 0,0,0 --radius 5",
}


@pytest.fixture(scope="module")
def chromium():
    options = webdriver.ChromeOptions()
    for flag in "--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage":
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    path = shutil.which("chromedriver")
    assert path, "these tests need Chromium and its driver; run 'make setup check'"
    with webdriver.Chrome(options=options, service=Service(path)) as driver:
        yield driver


class Page:
    def __init__(self, driver, folder):
        self.driver, self.html, self.csv = driver, folder / "page.html", folder / "rows.csv"
        self.script = driver.execute_script

    def open(self, command, model=None, width=1200, status=0, rows=True):
        words = [PFAFF, *command.split(), "-o", self.csv if rows else os.devnull, "--html", self.html]
        done = subprocess.run(words, cwd=EXAMPLES, input=model, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stderr
        screen = {"width": width, "height": 760, "deviceScaleFactor": 1, "mobile": width < 600}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.driver.get(self.html.as_uri())

    def rows(self):
        with self.csv.open(encoding="utf-8") as file:
            return [{name: float(text) for name, text in row.items()} for row in csv.DictReader(file)]

    def slide(self, frame):
        self.script("slider.value = arguments[0]; slider.dispatchEvent(new Event('input'))", frame)

    def text(self, selector):
        return self.script("return document.querySelector(arguments[0]).textContent", selector)

    def picture(self):
        return self.script("return stage.toDataURL()")

    def readouts(self):
        """By name: the number as it is shown, and whole."""
        found = self.script(
            """return [...document.querySelectorAll('data')].map(
                   (d) => [d.previousElementSibling.textContent, d.textContent, d.value])"""
        )
        return {name: (float(shown), float(whole)) for name, shown, whole in found}

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()


@pytest.fixture
def page(chromium, tmp_path):
    yield Page(chromium, tmp_path)
    assert chromium.get_log("browser") == []


@pytest.mark.parametrize("name", COMMANDS)
def test_the_slider_moves_the_picture_and_the_numbers_are_those_of_the_csv(page, name):
    page.open(COMMANDS[name])
    rows, pictures = page.rows(), set()
    for frame in 0, len(rows) // 3, len(rows) - 2:
        page.slide(frame)
        pictures.add(page.picture())
        readouts = {key: both for key, both in page.readouts().items() if not key.startswith("of ")}
        assert readouts.keys() == rows[frame].keys()
        for key, (shown, whole) in readouts.items():
            assert whole == rows[frame][key]
            assert shown == pytest.approx(whole, rel=5e-6, abs=0)
    assert len(pictures) == 3
    assert page.script("return performance.getEntriesByType('resource').length") == 0


def test_the_rods_force_is_an_arrow_from_the_bob_towards_the_pivot(page):
    """The reddest pixels are measured; the bob is at the bottom, where the tension is greatest."""
    page.open("run pendulum.pfaff")
    rows = page.rows()
    page.script("window.paintLabels = () => {}")
    lengths = []
    for frame in 0, max(range(500), key=lambda k: rows[k]["tension"]):
        page.slide(frame)
        red = page.script(
            """const copy = new OffscreenCanvas(stage.width, stage.height).getContext('2d'), found = [];
               copy.drawImage(stage, 0, 0);
               const { data, width } = copy.getImageData(0, 0, stage.width, stage.height);
               for (let i = 0; i < data.length; i += 4)
                 if (data[i] > 190 && data[i + 1] < 70) found.push([i / 4 % width, Math.floor(i / 4 / width)]);
               return found"""
        )
        x, y = rows[frame]["x"] / 1.2, -rows[frame]["y"] / 1.2
        along, across = [u * x + v * y for u, v in red], [u * y - v * x for u, v in red]
        assert max(across) - min(across) < 16
        lengths.append(max(along) - min(along))
    assert lengths[1] / lengths[0] == pytest.approx(4, rel=0.1)  # 2 m g against m g / 2
    with_arrow = page.picture()
    page.driver.find_element("id", "forces").click()
    assert page.picture() != with_arrow


def test_plots_are_linked_and_mark_events(page):
    page.open("run dome.pfaff")
    titles = page.script("return [...document.querySelectorAll('figcaption b')].map((b) => b.textContent)")
    assert {"Coordinates", "Multipliers", "Energy", "Drift"} <= {title.split(",")[0] for title in titles}
    button = page.driver.find_element("css selector", "#events button")
    assert button.text.startswith("dome: release at ")
    button.click()
    assert page.readouts()["height"][1] == pytest.approx(2, abs=0.05)  # a third of the way down
    chart = page.driver.find_element("css selector", ".chart")
    webdriver.ActionChains(page.driver).drag_and_drop_by_offset(chart, 100, 0).perform()
    ranges = page.script("return plots.map((plot) => plot.graph.xAxisRange())")
    assert all(span == ranges[0] for span in ranges) and 0 < ranges[0][0] < ranges[0][1] < 2.5
    chart.click()
    assert ranges[0][0] < page.readouts()["t"][1] < ranges[0][1]


def test_the_keyboard_is_enough(page):
    page.open("run rolling_disk.pfaff")
    before = page.picture()
    page.press(Keys.TAB, Keys.ARROW_LEFT)
    assert page.picture() != before
    page.press("0")
    assert page.picture() == before
    page.press(Keys.TAB, Keys.ENTER)
    WebDriverWait(page.driver, 30, 0.05).until(lambda _: page.readouts()["t"][1] > 0)
    page.press(Keys.ENTER)
    assert page.text("#play") == "Play"
    page.press(Keys.TAB, Keys.HOME, Keys.ARROW_RIGHT, Keys.ARROW_RIGHT)
    assert page.readouts()["t"][1] == 0.04
    page.press(Keys.SPACE)
    assert page.text("#play") == "Pause"


def test_a_phone_needs_no_scrolling_sideways(page):
    page.open("run bicycle.pfaff", width=340)
    assert page.script("return document.documentElement.scrollWidth") <= 340
    assert page.script("return stage.clientWidth") > 280
    assert page.script("return slider.getBoundingClientRect().bottom") < 760


def test_a_model_with_nothing_to_draw_has_its_plots(page):
    page.open("run -", "coord q\nstart q' = 1\nkinetic q'^2\nconstraint c: q' = 0, limit 1\nuntil 4")
    assert not page.driver.find_element("id", "stage").is_displayed()
    assert "draw" in page.text("#notes")
    assert "grip(c)" in page.readouts()
    assert page.script("return plots.every((plot) => plot.graph.numRows() === 1001)")


def test_every_shape_can_be_drawn_and_may_be_nowhere(page):
    for z in "", ", q":
        here, there, nowhere = f"[q, 1{z}]", f"[2, q{z}]", f"[sqrt(q - 0.5), 1/(q - 1){z}]"
        lines = ["coord q", "start q' = 1", "kinetic q'^2", "until 1"]
        for at in here, nowhere:
            lines += [f'draw {shape} {at}, label "{shape}"' for shape in ("point", "trail")]
            lines += [f"draw {shape} {at}, {there}, 2*{here}" for shape in ("rod", "spring", "polygon")]
            lines += [f"draw {shape} {at}, radius 0.2, turned q" for shape in ("disk", "sphere")]
            lines += [f"draw curve s in 0..1, s*{at}, filled", f"draw plane {there}, normal {at}"]
            lines += [f"draw force {there}, at {at}", f'draw label "label", at {at}']
        page.open("run - --every 0.25", "\n".join(lines))
        page.driver.find_element("id", "strobe").click()
        assert len({(page.slide(frame), page.picture()) for frame in range(5)}) == 5


def test_a_million_rows_make_a_small_page_that_keeps_the_peaks(page):
    """The pulse is two rows wide, and between two frames."""
    model = "coord q\nstart q = 1\nlagrangian q'^2 - q^2\noutput pulse = 5*exp(-((t - 31.4159)/1e-4)^2)\n"
    page.open("run - --every 1e-4", model + "draw point [q, q']\nuntil 100", rows=False)
    assert page.html.stat().st_size < 5e6
    assert "of the 1000001 rows" in page.text("#notes")
    assert page.script("return plots[1].graph.yAxisRange()[1]") >= 5
    legend = page.script("return plots[1].lines[0].readout.parentElement.title")
    assert legend.endswith("greatest 5 at t = 31.4159")
    page.slide(10**6)
    assert page.readouts()["q"][1] == pytest.approx(math.cos(100), abs=1e-5)


def test_names_and_comments_stay_text(page, tmp_path):
    markup = "</script><!-- <script>document.title = 1</script><img src=x onerror=alert(1)> &amp; \\ ]]>"
    model = tmp_path / "<b>&.pfaff"
    text = f"# {markup}\ncoord __proto__, θ\nkinetic __proto__'^2 + θ'^2\nuntil 1\n"
    model.write_text(text + 'draw label "</script><b>", at [θ, 0]\n', encoding="utf-8")
    page.open(f"run {model}")
    assert page.driver.title == page.text("h1") == "<b>&"
    assert page.text("#text") == markup
    assert page.text("#model") == model.read_text(encoding="utf-8")
    assert {"__proto__", "θ'"} <= page.readouts().keys()
    assert page.script("return document.querySelectorAll('img, h1 *, #text *, #model *').length") == 0


def test_a_failed_run_shows_its_rows_and_the_reason(page):
    page.open("run -", "coord x, y\nkinetic x'^2 + y'^2\noutput root = sqrt(1 - t)\nuntil 2", status=1)
    assert "'root'" in page.text("#warning")
    page.slide(10**6)
    assert page.readouts()["t"][1] == page.rows()[-1]["t"]


def test_one_row_makes_a_page_with_the_licence_of_its_plots(page):
    page.open("run rolling_disk.pfaff --until 0")
    page.driver.find_element("id", "play").click()
    assert "Permission is hereby granted" in page.text("#licence")
    assert len(base64.b64decode(page.picture().split(",")[1])) > 10000


def test_a_notebook_shows_the_page_also_if_its_cell_was_hidden_at_first(page):
    script = "import pfaff; print(pfaff.load('skater.pfaff').run().animate()._repr_html_())"
    paths = {"PYTHONPATH": str(TOP / "bindings/python/src"), "PFAFF_LIBRARY": str(PFAFF.parent / "libpfaff.so")}
    cell = subprocess.check_output([sys.executable, "-B", "-c", script], cwd=EXAMPLES, env=os.environ | paths)
    page.html.write_bytes(b"<meta charset=utf-8><div id=cell hidden>" + cell + b"</div>")
    page.driver.get(page.html.as_uri())
    page.script("cell.hidden = false")
    page.driver.switch_to.frame(0)
    WebDriverWait(page.driver, 30, 0.05).until(lambda _: page.script("return stage.width") > 300)
    first = page.picture()
    page.slide(500)
    assert page.picture() != first
    assert page.readouts()["lambda(blade)"][1] == pytest.approx(70)
    assert page.script("return plots[0].graph.getArea().w") > 200
