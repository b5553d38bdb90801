"""Reads the command line, and turns a user's mistake into a message and status 2."""

import io
import json
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from reidkit.cli.arguments import parse_arguments
from reidkit.errors import UserError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(list(sys.argv[1:] if argv is None else argv))
    # Read when torch loads. Huge pages spare a CPU the page faults of each new activation.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler, log = logging.StreamHandler(), logging.getLogger("reidkit")
    log.addHandler(handler)
    speaks = os.environ.get("RANK", "0") == "0"  # Under torchrun, the first process does.
    log.setLevel(logging.INFO if speaks else logging.ERROR)
    try:
        with redirect_stdout(sys.stderr):  # Whatever a library prints must not spoil the JSON.
            values, text = arguments.command(arguments)
    except KeyboardInterrupt as stop:
        print(str(stop) or "Stopped.", file=sys.stderr)
        return getattr(stop, "exit_status", 130)
    except Exception as error:
        if not (message := _explain(error)):
            raise
        print(f"error: {message}", file=sys.stderr)
        return 2
    finally:
        log.removeHandler(handler)
    if speaks:
        print(json.dumps(values) if arguments.json else text)
    return 0


def _explain(error: Exception) -> str | None:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if "torch" in sys.modules and isinstance(error, sys.modules["torch"].OutOfMemoryError):
        return (
            "The GPU ran out of memory. Lower train.batch_size (for a stage, the one under its "
            "name), or free the GPU. What was saved is kept."
        )
    return None
