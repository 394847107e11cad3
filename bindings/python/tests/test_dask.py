"""Sweeps on a real scheduler, with worker processes on the loopback interface."""

import logging
import os
import signal

import dask
import numpy as np
import pfaff
import pytest
from distributed import Client, LocalCluster
from support import SPRING, assert_same_sweep, example

HERE = "127.0.0.1"


@pytest.fixture(scope="module")
def client():
    # Dask always opens a port for HTTP. With no routes it serves nothing there.
    quiet = {f"distributed.{part}.http.routes": [] for part in ("scheduler", "worker")}
    cluster = {"host": HERE, "protocol": "tcp://", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    cluster["scheduler_kwargs"] = {"dashboard_address": f"{HERE}:0"}
    with dask.config.set(quiet), LocalCluster(n_workers=2, threads_per_worker=1, **cluster) as workers:
        assert workers.scheduler_address.startswith(f"tcp://{HERE}:")
        with Client(workers) as client:
            yield client


def test_like_a_local_sweep(client):
    track, vary = example("track"), {"m": np.linspace(1, 2, 40)}
    assert_same_sweep(track.sweep(vary, executor=client.get_executor()), track.sweep(vary))
    damped, vary = pfaff.Builder(SPRING).dynamics(force=lambda p: -p.v).compile(), {"k": range(1, 10)}
    assert_same_sweep(damped.sweep(vary, until=0.1, executor=client), damped.sweep(vary, until=0.1))


def test_a_worker_is_killed(client, pendulum):
    vary, workers, killed = {"release": np.linspace(0.1, 1.5, 2000)}, client.run(os.getpid), []

    def kill(done, total):
        if done and not killed:
            busy = [address for address, tasks in client.processing().items() if tasks]
            assert busy, "the sweep was over too soon"
            os.kill(workers[busy[0]], signal.SIGKILL)
            killed.append(busy[0])

    sweep = pendulum.sweep(vary, until=1000, executor=client, progress=kill)
    assert_same_sweep(sweep, pendulum.sweep(vary, until=1000))
    assert killed and killed[0] not in client.nthreads()
