"""What must be set before NumPy, Matplotlib and Dask are loaded, and the fixtures that tests share."""

import os

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["MPLBACKEND"] = "agg"


def pytest_configure(config):
    # A warning that no test expects is a fault, and so is an exception that ctypes has swallowed.
    config.addinivalue_line("filterwarnings", "error::pfaff.PfaffWarning")
    config.addinivalue_line("filterwarnings", "error::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture
def pendulum():
    from support import example

    return example("pendulum")
