"""What makes two runs the same run."""

from pathlib import Path
from typing import Any

from reidkit.config.draft import Draft, flatten
from reidkit.runs.config import RUN, RunConfig

# These say where and how fast a run computes. Files are compared by their contents instead.
_INCIDENTAL = frozenset(
    {
        "device",
        "data.root",
        "train.graph",
        "train.compile",
        "train.log_every",
        "train.checkpoint_seconds",
    }
)


def essentials(config: RunConfig, *, defaults: bool = True) -> dict[str, Any]:
    """The settings that decide the result, by dotted key."""
    own = config.model_dump(
        mode="json", exclude={"init", "parser", "rdn"}, exclude_defaults=not defaults
    )
    values = {key: value for key, value in flatten(own) if key not in _INCIDENTAL}
    values["model.type"] = config.model.type.rpartition("/")[2]
    if str(values.get("model.weights")).startswith("/"):
        values["model.weights"] = "a file"
    for role, stage in config.stages().items():
        if isinstance(stage, RunConfig):
            nested = essentials(stage, defaults=defaults)
            values |= {f"{role}.{key}": value for key, value in nested.items()}
    return values


def differences(stored: Draft, wanted: RunConfig) -> list[str]:
    """A stage that only one of them spells out is left to the hash of its weights."""
    now = dict(flatten(wanted.model_dump()))
    for key, name in list(flatten(stored.values)):  # An outside model's file may have moved.
        if key.endswith("model.type") and Path(name).name == Path(now.get(key, "")).name:
            stored.override([f"{key}={now[key]}"])
    old, new = essentials(stored.check(RUN)), essentials(wanted)
    return [
        f"{key} was {old[key]}, now {new[key]}" for key in old if new.get(key, old[key]) != old[key]
    ]
