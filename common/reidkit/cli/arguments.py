"""The commands and their options."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from reidkit import __version__
from reidkit.cli import commands


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    top = argparse.ArgumentParser(prog="reid", description="Part-aware person re-identification.")
    top.add_argument("--version", action="version", version=__version__)
    parsers = top.add_subparsers(required=True, metavar="COMMAND")

    def command(
        run: Callable[[argparse.Namespace], commands.Result], *options: str, out: str = ""
    ) -> None:
        name, summary = run.__name__, run.__doc__
        parser = parsers.add_parser(name, help=summary, description=summary)
        parser.set_defaults(command=run)
        for option in (*options, "--json"):
            parser.add_argument(option, **_OPTIONS[option])
        if out:
            parser.add_argument(
                "--out", type=Path, required=True, metavar=out, help="where to write"
            )

    command(commands.demo, out="DIR")
    command(commands.data, "path", "overrides")
    command(commands.train, "config", "overrides", "--trust-code", out="DIR")
    command(commands.eval, "run", "overrides", "--rerank", "--trust-code")
    command(commands.score, "features", "--rerank")
    command(commands.parse, "run", "images", "--trust-code", out="DIR")
    command(commands.upscale, "run", "images", "--trust-code", out="DIR")
    if argv and argv[0] in parsers.choices:  # Overrides may come before and after options.
        return parsers.choices[argv[0]].parse_intermixed_args(argv[1:])
    return top.parse_args(argv)


_FLAG = {"action": "store_true"}
_OPTIONS: dict[str, dict[str, Any]] = {
    "config": {
        "metavar": "CONFIG",
        "help": "a YAML file, or a shipped name such as padp/market1501",
    },
    "features": {
        "metavar": "FILE.npz",
        "type": Path,
        "help": "query_ and gallery_ features, ids, cameras",
    },
    "images": {"metavar": "IMAGES", "nargs": "+", "help": "files or folders"},
    "overrides": {
        "metavar": "key=value",
        "nargs": "*",
        "default": [],
        "help": "such as data.root=PATH",
    },
    "path": {"metavar": "PATH", "help": "a dataset's folder or CSV"},
    "run": {"metavar": "RUN", "type": Path, "help": "a run folder or its model file"},
    "--json": _FLAG | {"help": "print one JSON object and nothing else"},
    "--rerank": _FLAG | {"help": "k-reciprocal re-ranking"},
    "--trust-code": _FLAG | {"help": "let a model file import the outside code that it names"},
}
