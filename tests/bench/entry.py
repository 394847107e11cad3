"""One contestant at one work, in a process of its own; and the method by which it is timed."""

import math
import os
import re
import select
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

TARGET = 1e-8  # m
BATCH = 5e-3  # s
ALLOWANCE = 3  # s of turns, after which a slow contestant sits out
TOLERANCES = tuple(10 ** (-k / 4) for k in range(16, 61))
STEPS = tuple(0.3 / 1.1**k for k in range(90))


class Failure(Exception):
    """The contestant cannot do this work."""


class Fall(Failure):
    """It failed in a run, which a tighter setting may cure."""


class Process:
    """referee.c describes the requests and the answers."""

    folder = None  # for the files that peers leave about
    patience = None  # s for one answer

    def __init__(self, command):
        self.log, self.unread = tempfile.TemporaryFile("w+"), b""  # noqa: SIM115
        pipe = subprocess.PIPE
        self.child = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=self.log,
            bufsize=0,
            cwd=self.folder,
            start_new_session=True,
        )

    def ask(self, *request):
        self.child.stdin.write(" ".join(map(str, request)).encode() + b"\n")
        return self.answer()

    def answer(self, failure=Failure):
        while not (found := re.search(rb"^=(.*)\n", self.unread, re.MULTILINE)):
            if not select.select([self.child.stdout], [], [], self.patience)[0]:
                raise Failure(f"no answer in {self.patience:g} s")
            more = self.child.stdout.read(1 << 16)
            if not more:
                status = self.child.wait()
                self.log.seek(0)
                lines = self.log.read().strip().splitlines() or [f"it ended with status {status}"]
                raise failure(lines[-1].removeprefix("bench: "))
            self.unread += more
        self.unread = self.unread[found.end() :]
        return [float(word) for word in found[1].split()]

    def megabytes(self, kind):
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        return int(re.search(rf"{kind}:\s*(\d+)", status)[1]) * 1024 / 1e6

    def close(self):
        if self.child.poll() is None:
            os.killpg(self.child.pid, signal.SIGKILL)  # with any compiler that it has started
        self.child.communicate()
        self.log.close()


@dataclass
class Record:
    """The least times at one setting, in seconds, and the worst error."""

    error: float = 0
    outcome: tuple = ()
    processor: float = math.inf
    wall: float = math.inf
    setup: float = math.inf  # this and the rest are of fresh processes
    cold: float = math.inf  # set-up and the first run
    memory: float = math.inf  # MB
    peak: float = math.inf


@dataclass
class Entry:
    name: str
    program: list
    work: str
    route: str = ""
    size: int = 1
    settings: tuple = TOLERANCES
    begin: float = math.inf  # the setting at which a slow contestant begins its search
    model: str = ""
    until: float = 0
    judge: object = None  # from an outcome to its error, where the referee cannot tell
    setting: float = None
    why: str = ""  # it has no result
    records: dict = field(default_factory=dict)
    drawn: list = None
    process: Process = None
    last_turn: float = 0  # s

    def record(self, setting=None, threads=1):
        return self.records.setdefault((setting or self.setting, threads), Record())

    def error(self):
        """At the chosen setting, on any number of threads."""
        return max(record.error for (setting, _), record in self.records.items() if setting == self.setting)

    def misses(self):
        return self.work != "chain" and self.error() > TARGET

    def close(self):
        if self.process:
            self.process.close()
        self.process = None

    def run(self, setting=None, threads=1, batch=0):
        record, is_fresh = self.record(setting, threads), self.process is None
        if is_fresh:
            arguments = self.work, self.size, self.route, self.model, self.until
            self.process = Process([str(word) for word in (*self.program, *arguments)])
            self.process.answer()
            before = self.process.megabytes("VmRSS")
        (setup,) = self.process.ask(setting or self.setting, threads, batch)
        if is_fresh:
            record.setup = min(record.setup, setup)
        wall, processor, *record.outcome = self.process.answer(Fall)
        self.last_turn = setup + wall
        error = self.judge(record.outcome) if self.judge else record.outcome[0]
        record.error = math.inf if math.isnan(error) else max(record.error, error)
        record.wall, record.processor = min(record.wall, wall), min(record.processor, processor)
        if is_fresh and not batch:
            record.cold = min(record.cold, setup + wall)
            record.memory = min(record.memory, self.process.megabytes("VmRSS") - before)
            record.peak = min(record.peak, self.process.megabytes("VmHWM") - before)
        return record

    def time(self, setting=None, threads=1):
        self.run(setting, threads, BATCH)

    def time_afresh(self):
        self.close()
        self.run()

    def attempt(self, action, *arguments):
        """A failure puts the entry out, and the others go on."""
        try:
            if not self.why:
                action(self, *arguments)
        except Failure as failure:
            self.why = str(failure)
            self.close()

    def error_at(self, setting):
        record = self.record(setting)
        try:
            if not record.outcome:
                self.run(setting)
        except Fall as fall:
            record.error, record.outcome = math.inf, (str(fall),)
            self.close()
        return record.error

    def calibrate(self):
        """Tightens the setting until two in a row reach the target, since one alone may be luck."""
        first = next(k for k, setting in enumerate(self.settings) if setting <= self.begin)
        while first > 0 and self.error_at(self.settings[first]) <= TARGET:
            first = max(first - 4, 0)
        settings, deadline = self.settings[first:], time.monotonic() + 3 * Process.patience
        for k, self.setting in enumerate(settings):
            if all(self.error_at(setting) <= TARGET for setting in settings[k : k + 2]):
                return
            if time.monotonic() > deadline:
                raise Failure(f"no setting found in {3 * Process.patience:g} s")
        self.setting = min(settings, key=self.error_at)
        if self.record().error == math.inf:
            raise Failure(f"it fails at every setting: {self.record().outcome[0]}")

    def sweep(self):
        """Finds the settings for a plot: from the loosest, until rounding or a second of time is reached."""
        self.drawn = [self.setting]
        for setting in self.settings[:: 4 if len(self.settings) > 4 else 1]:
            if self.error_at(setting) < math.inf:
                self.drawn.append(setting)
                if self.record(setting).error < 1e-12 or self.record(setting).processor > 1:
                    break
        self.drawn = sorted(set(self.drawn), reverse=True)


def take_turns(turns, rounds):
    """Each turn is an entry, an action and its arguments. A slow spell of the machine then hits all alike."""
    spent = [0] * len(turns)
    for _ in range(rounds):
        for k, (entry, *action) in enumerate(turns):
            if spent[k] < ALLOWANCE:
                entry.attempt(*action)
                spent[k] += entry.last_turn


def fastest(entries, cost):
    """Each contestant's cheapest route. One that misses the target counts only if all do."""

    def rank(entry):
        return (math.inf,) if entry.why else (entry.error() if entry.misses() else 0, cost(entry))

    names = dict.fromkeys(entry.name for entry in entries)
    return [min((entry for entry in entries if entry.name == name), key=rank) for name in names]
