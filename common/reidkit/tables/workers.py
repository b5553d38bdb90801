"""Jobs spread over devices. One job's failure is its own."""

import logging
import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

import torch

from reidkit.errors import UserError
from reidkit.tables.rows import Job

log = logging.getLogger(__name__)
Outcome = dict[str, Any] | str
"""Scores, or why there are none."""


def run_jobs(jobs: Sequence[Job], devices: Sequence[str]) -> list[Outcome]:
    """A job on a GPU gets its own process, since a CUDA fault spoils the one that it is in."""
    devices = devices or [f"cuda:{n}" for n in range(torch.cuda.device_count())] or ["cpu"]
    if list(devices) == ["cpu"]:
        return [_attempt(job, "cpu") for job in jobs]
    free: SimpleQueue[str] = SimpleQueue()
    for device in devices:
        free.put(device)

    def in_own_process(job: Job) -> Outcome:
        device = free.get()
        try:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                return process.submit(_attempt, job, device).result()
        except Exception as error:
            return f"its process failed: {error}"
        finally:
            free.put(device)

    with ThreadPoolExecutor(len(devices)) as threads:
        return list(threads.map(in_own_process, jobs))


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
