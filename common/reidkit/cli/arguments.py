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
    command(commands.eval, "run", "overrides", "--rerank", *_MODEL)
    command(commands.score, "features", "--rerank")
    command(commands.parse, "run", "images", *_MODEL, out="DIR")
    command(commands.upscale, "run", "images", *_MODEL, out="DIR")
    command(commands.embed, "run", "images", *_MODEL, out="FILE.npz")
    command(commands.search, "run", "queries", "--gallery", "--top", "--page", *_MODEL)
    command(commands.export, "run", "--trust-code", out="FILE.onnx")
    command(commands.reproduce, "table", "overrides", *_REPRODUCE)
    if argv and argv[0] in parsers.choices:  # Overrides may come before and after options.
        return parsers.choices[argv[0]].parse_intermixed_args(argv[1:])
    return top.parse_args(argv)


def _up_to(limit: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not 1 <= int(text) <= limit:
            raise argparse.ArgumentTypeError(f"must be from 1 to {limit:,}")
        return int(text)

    return count


_MODEL = ("--fp32", "--trust-code")
_REPRODUCE = ("--data", "--out", "--seeds", "--devices", "--dry-run", "--list", "--trust-code")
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
    "queries": {"metavar": "QUERY", "nargs": "+", "help": "files or folders"},
    "table": {"metavar": "TABLE", "nargs": "?", "help": "a YAML file, or a name from --list"},
    "--gallery": {"metavar": "DIR", "required": True, "help": "the images to search"},
    "--top": {
        "metavar": "N",
        "type": _up_to(1_000),
        "default": 10,
        "help": "matches for each query",
    },
    "--page": {
        "metavar": "FILE.html",
        "type": Path,
        "default": Path("matches.html"),
        "help": "where to show them (default: %(default)s)",
    },
    "--data": {"metavar": "ROOT", "type": Path, "help": "the folder that holds the datasets"},
    "--out": {"metavar": "DIR", "type": Path, "help": "where to keep the runs and write the table"},
    "--seeds": {"metavar": "N", "type": _up_to(100), "default": 1, "help": "runs for each row"},
    "--devices": {"metavar": "LIST", "help": "such as 0,1 or cpu (default: every visible GPU)"},
    "--dry-run": _FLAG | {"help": "show the plan and the data that it needs"},
    "--list": _FLAG | {"help": "name the shipped tables"},
    "--json": _FLAG | {"help": "print one JSON object and nothing else"},
    "--rerank": _FLAG | {"help": "k-reciprocal re-ranking"},
    "--fp32": _FLAG | {"help": "compute in full precision: slower, but alike on any processor"},
    "--trust-code": _FLAG | {"help": "let a model file import the outside code that it names"},
}
