"""Names that import their module on first use, so that a config is checked without torch."""

from collections.abc import Callable
from importlib import import_module


def lazy_exports(package: str, **modules: str) -> Callable[[str], object]:
    """A module's `__getattr__` that serves each name from its submodule."""

    def export(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return export
