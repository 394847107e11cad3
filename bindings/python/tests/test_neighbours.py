"""NumPy brings an OpenBLAS of its own. Either may be loaded first, and each must keep to its own."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest
from pfaff._location import library_path

LINKS = 12
# A chain of unit masses and springs between walls. Its modes come from LAPACK.
CHAIN = f"""
const N = {LINKS}
coord x[1..N]
kinetic sum(i in 1..N, x[i]'^2)/2
potential (x[1]^2 + x[N]^2 + sum(i in 2..N, (x[i] - x[i-1])^2))/2
"""
# Importing pfaff imports NumPy, so to come first the library is loaded by hand.
PROGRAM = """
import ctypes, json, sys
order, library, chain = sys.argv[1:]
if order.startswith("numpy"):
    import numpy
ctypes.CDLL(library, ctypes.RTLD_GLOBAL if order.endswith("global") else ctypes.RTLD_LOCAL)
assert ("numpy" in sys.modules) == order.startswith("numpy")
import numpy, pfaff

def by_numpy(n=200):
    stiffness = 2*numpy.eye(n) - numpy.eye(n, k=1) - numpy.eye(n, k=-1)
    return (numpy.linalg.eigvalsh(stiffness @ stiffness)**0.25).tolist()

before = by_numpy()
ours = sorted(pfaff.parse(chain).modes().frequencies.tolist())
with open("/proc/self/maps") as maps:
    mapped = sorted({line.split(None, 5)[5].strip() for line in maps if " /" in line})
print(json.dumps({"numpy": [before, by_numpy()], "pfaff": ours, "mapped": mapped}))
"""
ORDERS = ["numpy first", "pfaff first", "pfaff first and global"]


def frequencies(links):
    return [2 * math.sin(k * math.pi / (2 * links + 2)) for k in range(1, links + 1)]


def check_neighbours(python, library, order, **where):
    """Returns the files that were mapped into the process."""
    command = [python, "-B", "-c", PROGRAM, order, library, CHAIN]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, **where)
    assert (done.returncode, done.stderr) == (0, "")
    found = json.loads(done.stdout)
    assert found["pfaff"] == pytest.approx(sorted(2 * frequencies(LINKS)), rel=1e-12)  # in conjugate pairs
    assert found["numpy"] == [pytest.approx(frequencies(200), rel=1e-6)] * 2
    owners = {Path(file).parent for file in found["mapped"] if "openblas" in Path(file).name}
    assert len(owners) == 2 and "numpy.libs" in {owner.name for owner in owners}
    return found["mapped"]


@pytest.mark.parametrize("order", ORDERS)
def test_both_give_right_answers(order):
    check_neighbours(sys.executable, library_path(), order, env={**os.environ, "OPENBLAS_NUM_THREADS": "2"})
