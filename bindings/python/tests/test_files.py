"""The files that results write."""

import csv
import math
import os
import resource
import stat
import threading

import numpy as np
import pfaff
import pytest
from support import SPRING, assert_same_rows, command, report, unsealed


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "+a", "-b", "@c", "\t=d", "\r=e", 'say "x", y', "a;=b", "two\nlines\0\x1b", "\udcff", "θ'"]
    numbers = np.array([[-1 / 3], [math.nan], [-1e-300], *[[0]] * 8])
    unsealed(pfaff.Table, ["=x"], numbers, note=texts).to_csv(tmp_path / "t.csv")
    with open(tmp_path / "t.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["note", "'=x"]
    kept = ["'=1+1", "'+a", "'-b", "'@c", "' =d", "' =e", 'say "x", y', "a;=b", "two lines  ", "?", "θ'"]
    assert [text for text, _ in rows] == kept
    assert [number for _, number in rows[:3]] == [repr(-1 / 3), "", "-1e-300"]
    assert '"a;=b"' in (tmp_path / "t.csv").read_text(encoding="utf-8")


def test_what_is_written_reads_back(tmp_path):
    system = pfaff.parse(SPRING.replace("x", "q[1, 2]").replace("coord q[1, 2]", "coord q[1..1, 2]"))
    result = system.run(every=0.1, set={"k": 5, "u": -2})
    result.values[3, 1] = result.values[:, -1] = math.nan
    result.to_csv(path := tmp_path / "rows.csv")
    with pytest.warns(pfaff.PfaffWarning, match="'energy' is left out"):
        fit = system.fit(path, "k", inputs=path)
    np.testing.assert_array_equal(fit.curves["measured(q[1,2])"], result["q[1,2]"])
    assert fit["k"] == pytest.approx(5) and len(fit.warnings) == 1


def test_a_header_in_capitals_serves_both_python_and_the_command(tmp_path):
    (model := tmp_path / "m").write_text(SPRING)
    (data := tmp_path / "data").write_text(
        "X,T,U\n" + "".join(f"{math.cos(3 * t)},{t},0\n" for t in (0, 0.2, 0.4))
    )
    (members := tmp_path / "members").write_text("K,U\n9,0\n")
    assert pfaff.load(model).fit(data, "k", inputs=data)["k"] == pytest.approx(9)
    assert report("fit", model, "--data", data, "--inputs", data, "--vary", "k")["values"][
        "k"
    ] == pytest.approx(9)
    sweep = pfaff.load(model).sweep(members=members)
    assert sweep["x"] == pytest.approx([math.cos(3)])
    assert_same_rows(sweep, command("sweep", model, "--members", members), 1e-9)


def test_columns_of_words_give_way_as_in_the_command(tmp_path):
    (model := tmp_path / "m").write_text(SPRING + "\noutput name = 1, status = 2\nevent e: x = 0")
    system = pfaff.load(model)
    for table, words in (
        (system.run().events, ["run", model, "-o", "/dev/null", "--events", "-"]),
        (system.sweep({"k": [1]}), ["sweep", model, "--vary", "k=1:1:1"]),
    ):
        assert sorted(command(*words).split("\n")[0].split(",")) == sorted(table.columns)


@pytest.fixture(params=["to_csv", "html"])
def write(request, pendulum):
    return getattr(pendulum.run(), request.param)


def test_a_full_disk_spares_the_older_file(write, tmp_path):
    with pytest.raises(OSError, match="No space.*/dev/full"):
        write("/dev/full")
    (tmp_path / "old").write_text("old")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, usual[1]))
    try:
        for name in "old", "new":
            with pytest.raises(OSError, match=f"too large.*{name}"):
                write(tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "old"}


def test_links_and_pipes_stay_what_they_are(write, tmp_path):
    target, soft, hard, pipe = (tmp_path / name for name in "abcd")
    soft.symlink_to(target)
    write(soft)
    expected = target.read_bytes()
    target.chmod(0o640)
    write(soft)
    assert soft.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o640
    target.write_text("old")
    os.link(target, hard)
    write(hard)
    os.mkfifo(pipe)
    got = []
    (reader := threading.Thread(target=lambda: got.append(pipe.read_bytes()), daemon=True)).start()
    write(pipe)
    reader.join(60)
    assert got == [expected] == [target.read_bytes()] and len(expected) > 5000


def test_a_page_can_leave_the_model_out():
    result = pfaff.parse("# A private note\n" + SPRING).run()
    for secret in "private note", "potential k*x":
        assert secret in result.html() and secret not in result.animate(hide_model=True).page


@pytest.mark.parametrize("form", ["utf-8-sig", "cp1252", "utf-16", "utf-16-be", "utf-32", "utf-32-le"])
def test_the_text_of_a_model_in_any_encoding(form):
    assert pfaff._system._decoded("# Painlevé\ncoord x".encode(form)) == "# Painlevé\ncoord x"
