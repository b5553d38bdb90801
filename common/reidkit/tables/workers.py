"""Jobs spread over devices. One job's failure is its own."""

import logging
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from multiprocessing.connection import Connection, wait
from threading import Thread
from typing import Any

import torch

from reidkit.config.draft import key_of
from reidkit.errors import UserError
from reidkit.tables.rows import Job
from reidkit.training.signals import Stopped, deferred_signals

log = logging.getLogger(__name__)
Outcome = dict[str, Any] | str
"""Scores, or why there are none."""


def find_devices(listed: str | None, overrides: Sequence[str]) -> list[str]:
    """From a list such as `0,1`, else from a `device=` override, else every GPU or the CPU."""
    named = [each.partition("=")[2].strip() for each in overrides if key_of(each) == "device"]
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    names = listed.replace(",", " ").split() if listed else named[-1:]
    devices = [f"cuda:{name}" if name.isdigit() else name for name in names]
    for device in devices:
        if device not in ("auto", "cpu", *gpus, *["cuda"] * bool(gpus)):
            raise UserError(f"There is no device '{device}', only {', '.join([*gpus, 'cpu'])}.")
    return devices or gpus or ["cpu"]


def run_jobs(jobs: Sequence[Job], devices: Sequence[str]) -> list[Outcome]:
    if list(devices) == ["cpu"]:
        return [_attempt(job, "cpu") for job in jobs]
    waiting, idle = deque(repeats_last(jobs)), [_Worker(device) for device in devices]
    busy: dict[_Worker, int] = {}
    outcomes: dict[int, Outcome] = {}
    with deferred_signals() as signals:
        try:
            while (waiting or busy) and not signals:
                while waiting and idle:
                    number, job = waiting.popleft()
                    (worker := idle.pop(0)).begin(job)
                    busy[worker] = number
                ready = wait([worker.pipe for worker in busy], timeout=0.2)
                for worker in [each for each in busy if each.pipe in ready]:
                    outcomes[busy.pop(worker)] = worker.outcome()
                    idle.append(worker)
        finally:
            for worker in busy:
                worker.interrupt()
            for worker in (*busy, *idle):
                worker.close()
    if signals:
        raise Stopped(max(signals))
    return [outcomes[number] for number in range(len(jobs))]


def repeats_last(jobs: Sequence[Job]) -> list[tuple[int, Job]]:
    """Numbered. A job that only scores another's run would idle on its device until that ends."""
    first: dict[tuple[str | None, ...], int] = {}
    repeats = [first.setdefault((j.row.config, *j.overrides), n) != n for n, j in enumerate(jobs)]
    return sorted(enumerate(jobs), key=lambda numbered: repeats[numbered[0]])


class _Worker:
    """A process that runs jobs on one device. It is replaced once it has used CUDA, whose faults
    and memory would outlast the job."""

    pipe: Connection

    def __init__(self, device: str) -> None:
        self._device = device
        self._process: Any = None

    def begin(self, job: Job) -> None:
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self.pipe, theirs = context.Pipe()
            arguments = (theirs, self._device, log.getEffectiveLevel())
            self._process = context.Process(target=_serve, args=arguments)
            self._process.start()
            theirs.close()
        self.pipe.send(job)

    def outcome(self) -> Outcome:
        outcome: Outcome
        try:
            outcome, used_cuda = self.pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            outcome, used_cuda = f"its process ended with status {self._process.exitcode}", True
        if used_cuda:
            self.close()
        return outcome

    def interrupt(self) -> None:
        """A run in training saves its step first."""
        self._process.terminate()

    def close(self) -> None:
        if self._process:
            self.pipe.close()
            self._process.join()
            self._process = None


def _serve(pipe: Connection, device: str, level: int) -> None:
    logging.basicConfig(format=f"{device}: %(message)s")
    logging.getLogger("reidkit").setLevel(level)
    Thread(target=_stop_if_orphaned, daemon=True).start()
    try:
        with redirect_stdout(sys.stderr), suppress(EOFError, ConnectionError):
            while True:
                pipe.send((_attempt(pipe.recv(), device), torch.cuda.is_initialized()))
    except KeyboardInterrupt as stop:
        log.info("%s", str(stop) or "Stopped.")


def _stop_if_orphaned() -> None:
    """A killed command must not leave its GPUs taken."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _attempt(job: Job, device: str) -> Outcome:
    log.info("Row: %s", job.row.name)
    try:
        return job.run(device)
    except UserError as error:
        log.error("%s failed: %s", job.row.name, error)
        return str(error)
    except Exception as error:
        log.exception("%s failed", job.row.name)
        return f"{type(error).__name__}: {error}"
