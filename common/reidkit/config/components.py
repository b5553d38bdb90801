"""Networks named by path: `padp:PADP` or `my_net.py:MyNet`.

The settings of a network `Name` are the class `NameConfig` of the same module.
"""

import re
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BeforeValidator

from reidkit.config.settings import Settings, fault
from reidkit.errors import UserError, blaming, suggestion
from reidkit.files import digest, file_digest


class Component(Settings):
    type: str
    """The network, as `package:Name` or `file.py:Name` (relative to the YAML that names it)."""

    def build(self, *arguments: object) -> Any:
        source, _, name = self.type.rpartition(":")
        return getattr(_import(source), name)(self, *arguments)


def is_shipped(name: str) -> bool:
    return re.fullmatch(r"(padp|bmpp|reidkit):[A-Z]\w*", name) is not None


def source_file(name: str) -> Path:
    return Path(str(_import(name.rpartition(":")[0]).__file__))


def component(base: type[Component]) -> BeforeValidator:
    """Checks a section against the settings of the network that its `type` names."""

    def validate(values: object) -> object:
        if not isinstance(values, dict):
            return values
        source, _, name = str(values.get("type", "")).rpartition(":")
        if not source:
            raise fault("type", "must name a network, such as padp:PADP or my_net.py:MyNet.")
        try:
            module = _import(source)
        except UserError as error:
            raise fault("type", str(error)) from error
        known = {
            key.removesuffix("Config"): value
            for key, value in vars(module).items()
            if isinstance(value, type) and issubclass(value, base) and value is not base
        }
        if name not in known:
            raise fault(
                "type",
                f"{source} has no class {name}Config that extends {base.__name__}. "
                + (suggestion(name, known) if known else ""),
            )
        return known[name].model_validate(values)

    return BeforeValidator(validate)


def _import(source: str) -> ModuleType:
    with blaming(f"cannot import {source}"):
        if not source.endswith(".py"):
            return import_module(source)
        name = f"reidkit_outside_{digest(source, file_digest(Path(source)))}"
        if name not in sys.modules:
            spec = spec_from_file_location(name, source)
            assert spec and spec.loader
            sys.modules[name] = module_from_spec(spec)
            try:
                spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]
