"""The three ways to install, each into a clean environment outside the checkout."""

import math
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from test_neighbours import ORDERS, check_neighbours

TOP = Path(__file__).resolve().parents[3]
BUILD = TOP / os.environ.get("PFAFF_BUILD", "build")
[VERSION] = re.findall(r'define PFAFF_VERSION "(.*)"', (TOP / "include/pfaff.h").read_text())
CLEAN = {name: value for name, value in os.environ.items() if not re.match("PFAFF_|PYTHON|MAKE|LD_", name)}
# What a system's LAPACK and utf8proc would bring in.
CARRIED = re.compile("pfaff|blas|lapack|fortran|quadmath|tmglib|utf8proc")
FIRST_EXAMPLE = """
import pfaff
result = pfaff.load("pendulum.pfaff").run(until=2)
print(*result["tension"])
print(*result["y"])
print(open("/proc/self/maps").read())
"""


def run(*command, cwd=TOP, fails=False, **variables):
    done = subprocess.run(
        command, cwd=cwd, env={**CLEAN, **variables}, capture_output=True, text=True, timeout=600
    )
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stderr if fails else done.stdout


def make(*words, **options):
    # A relative path is the one by which the objects know their headers.
    build = BUILD.relative_to(TOP) if BUILD.is_relative_to(TOP) else BUILD
    return run("make", "-s", f"BUILD={build}", f"VENV={Path(sys.executable).parent}", *words, **options)


def files_of(tree, *options):
    return {name for name in run("git", "ls-files", "-z", *options, cwd=tree).split("\0") if name}


class Environment:
    """A virtual environment with nothing in it, not even pip."""

    def __init__(self, home):
        self.home, self.python = home.resolve(), home / "bin/python"
        run(sys.executable, "-m", "venv", "--without-pip", home)
        [self.packages] = self.home.glob("lib/python*/site-packages")
        self.native = self.packages / "pfaff/native"
        shutil.copy(TOP / "doc/examples/pendulum.pfaff", home)

    def install(self, what, **variables):
        # With a cache of its own, pip cannot reuse a wheel of an earlier build. pkg-config knows no LAPACK.
        pip = [sys.executable, "-m", "pip", "--python", self.python, "install", "--no-compile", what]
        variables.update(CFLAGS="-O0", PIP_CACHE_DIR=self.home / "cache", PKG_CONFIG_LIBDIR=self.home / "none")
        run(*pip, cwd=self.home, **variables)
        return self

    def borrow_numpy(self, other):
        for folder in other.packages.glob("numpy*"):
            shutil.copytree(folder, self.packages / folder.name, copy_function=os.link)
        return self

    def assert_self_contained(self, maps):
        mapped = {Path(file) for file in re.findall(" (/.*)", maps) if CARRIED.search(Path(file).name)}
        assert {self.native / "libpfaff.so.1", self.native / "libscipy_openblas.so"} <= mapped
        assert any("utf8proc" in file.name for file in mapped)
        assert [file for file in mapped if not file.is_relative_to(self.packages)] == []


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit, with what is not committed yet."""
    tree = tmp_path_factory.mktemp("repository")
    for name in files_of(TOP, "--cached", "--others", "--exclude-standard") - files_of(TOP, "--deleted"):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(TOP / name, tree / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "-m", "The working tree"]):
        run(*git, *words, cwd=tree)
    return tree


@pytest.fixture(scope="module")
def wheel():
    make("wheel")
    [path] = BUILD.glob("dist/*.whl")
    return path


@pytest.fixture(scope="module")
def sdist(repository):
    make("sdist", "BUILD=build", cwd=repository)
    return repository / f"build/dist/pfaff-{VERSION}.tar.gz"


@pytest.fixture(scope="module")
def installed(tmp_path_factory, wheel, sdist, repository):
    """The wheel's pip fetches NumPy, and the others share its files. They build side by side."""
    by_wheel, by_git, by_sdist = (Environment(tmp_path_factory.mktemp("venv")) for _ in range(3))
    by_wheel.install(wheel)
    with ThreadPoolExecutor() as pool:
        url = f"git+file://{repository}#subdirectory=bindings/python"
        git = pool.submit(by_git.borrow_numpy(by_wheel).install, url)
        source = pool.submit(by_sdist.borrow_numpy(by_wheel).install, sdist, DYGRAPHS="absent")
    return {"wheel": lambda: by_wheel, "git": git.result, "sdist": source.result}


@pytest.fixture(params=["wheel", "git", "sdist"])
def environment(request, installed):
    return installed[request.param]()


def assert_pendulum(tensions, heights):
    """T = m g (3 cos a - 2 cos a0), by the conservation of energy."""
    assert math.isclose(heights[0], -0.6) and min(heights) < -1
    assert tensions == pytest.approx([0.5 * 9.81 * (-3 * y / 1.2 - 1) for y in heights], abs=1e-5)


def test_the_first_example_runs_on_what_the_package_carries(environment):
    tensions, heights, maps = run(environment.python, "-c", FIRST_EXAMPLE, cwd=environment.home).split("\n", 2)
    assert_pendulum(*([float(word) for word in line.split()] for line in (tensions, heights)))
    environment.assert_self_contained(maps)


def test_the_command_runs_on_what_the_package_carries(environment):
    command = [environment.home / "bin/pfaff", "run", "pendulum.pfaff", "--every", "0.01", "--until", "100"]
    # The rows are more than a pipe holds, so the command waits while its memory is looked at.
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=environment.home, env=CLEAN, **pipes) as process:
        names, *rows = (process.stdout.readline().strip().split(",") for _ in range(202))
        maps = Path(f"/proc/{process.pid}/maps").read_text()
        assert (process.communicate()[1], process.returncode) == ("", 0)
    assert_pendulum(*([float(row[names.index(name)]) for row in rows] for name in ("tension", "y")))
    environment.assert_self_contained(maps)


def test_the_package_has_its_version_types_and_licences(environment):
    assert VERSION in run(environment.python, "-m", "pfaff", "--version", cwd=environment.home)
    assert (environment.packages / "pfaff/py.typed").is_file()
    licences = environment.packages / f"pfaff-{VERSION}.dist-info/licenses"
    assert "the pfaff authors" in (licences / "COPYING").read_text()
    assert "Permission is hereby granted" in (licences / "utf8proc.txt").read_text()
    assert "dygraphs" in (licences / "dygraphs.txt").read_text()
    assert all(
        name in (licences / "OpenBLAS.txt").read_text() for name in ("OpenBLAS", "LAPACK", "GCC runtime")
    )


def test_the_library_holds_the_plotting_script(environment, sdist):
    with tarfile.open(sdist) as archive:
        script = archive.extractfile(f"pfaff-{VERSION}/c/dygraphs/dygraph.min.js").read()
    longest = max(script.splitlines(), key=len)
    is_held = longest in (environment.native / "libpfaff.so.1").read_bytes()
    assert is_held and len(longest) > 10_000


@pytest.mark.parametrize("order", ORDERS)
def test_the_wheel_gets_on_with_numpy(installed, order):
    environment = installed["wheel"]()
    library = environment.native / "libpfaff.so.1"
    check_neighbours(environment.python, library, order, cwd=environment.home, env=CLEAN)


def test_the_wheel_is_for_any_python_and_needs_only_numpy(wheel):
    assert re.fullmatch(rf"pfaff-{VERSION}-py3-none-manylinux\w+(\.manylinux\w+)*\.whl", wheel.name)
    with zipfile.ZipFile(wheel) as archive:
        metadata = archive.read(f"pfaff-{VERSION}.dist-info/METADATA").decode()
    assert re.findall(r"Requires-Dist: (\w+)[^;\n]*\n", metadata) == ["numpy"]
    extras = re.findall("Provides-Extra: (.*)", metadata)
    assert sorted(extras) == ["all", "dask", "pandas", "plot", "progress", "sympy"]


def test_the_source_distribution_holds_all_the_sources(sdist, repository):
    with tarfile.open(sdist) as archive:
        held = {name.partition("/c/")[2] for name in archive.getnames()}
    assert files_of(repository, "include", "lib", "src") <= held
    assert {"dygraphs/dygraph.min.js", "dygraphs/copyright"} <= held


def test_a_build_leaves_no_litter(sdist, repository):
    assert files_of(repository, "--others", "--modified") == {str(sdist.relative_to(repository))}


@pytest.mark.parametrize(
    ("tools", "compiler", "message"),
    [
        ([], "cc", "the C compiler `cc` is missing"),
        (["false"], "false", "the C compiler `false` is missing, or cannot build"),
        (["true"], "true", "there is no `make`"),
    ],
)
def test_a_missing_tool_is_named_with_its_cure(tmp_path, tools, compiler, message):
    for tool in tools:
        (tmp_path / tool).symlink_to(shutil.which(tool))
    build = [sys.executable, "-B", "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    complaint = run(*build, cwd=TOP / "bindings/python", fails=True, PATH=tmp_path, CC=compiler)
    assert message in complaint and "apt-get install gcc libc6-dev make" in complaint


def test_a_missing_library_is_named_with_its_cure(tmp_path):
    without = "import sys, hatchling.cli; sys.modules['scipy_openblas32'] = None; hatchling.cli.hatchling()"
    build = [sys.executable, "-B", "-c", without, "build", "-t", "wheel", "-d", tmp_path]
    assert "pip install scipy-openblas32" in run(*build, cwd=TOP / "bindings/python", fails=True)
    assert "make setup" in make("wheel", f"VENV={tmp_path}", fails=True)
    assert "Install libjs-dygraphs" in make("python-sources", f"DYGRAPHS={tmp_path}/none", fails=True)


def test_a_build_without_utf8proc_names_its_package(tmp_path):
    (tmp_path / "utf8proc.h").write_text("#error absent\n")
    build = [sys.executable, "-B", "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    complaint = run(*build, cwd=TOP / "bindings/python", fails=True, CPPFLAGS=f"-I{tmp_path}")
    assert "apt-get install libutf8proc-dev" in complaint


def test_a_checkout_finds_its_build_or_says_how_to_make_one(tmp_path):
    sources = shutil.copytree(TOP / "bindings/python/src", tmp_path / "bindings/python/src")
    locate = [sys.executable, "-B", "-c", "import _location; print(_location.library_path())"]
    command = [sys.executable, "-B", "-c", "import _pfaff_command; _pfaff_command.main()", "--version"]
    assert "Run `make`" in run(*command, cwd=sources, fails=True)

    # An empty file stands in front of any library that the system has.
    (tmp_path / "libpfaff.so.1").touch()
    package = sources / "pfaff"
    assert "Run `make`" in run(*locate, cwd=package, fails=True, LD_LIBRARY_PATH=tmp_path)
    assert run(*locate, cwd=package, LD_LIBRARY_PATH=BUILD) == "libpfaff.so.1\n"

    (tmp_path / "build").symlink_to(BUILD)
    assert VERSION in run(*command, cwd=sources)
    assert run(*locate, cwd=package) == f"{tmp_path}/build/libpfaff.so.1\n"
    assert run(*locate, cwd=package, PFAFF_LIBRARY="other.so") == "other.so\n"
