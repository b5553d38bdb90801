"""MATLAB's v5 files."""

from pathlib import Path

from reidkit.data.cache import Array
from reidkit.errors import blaming


def read_mat(path: Path, *keys: str) -> list[Array]:
    from scipy.io import loadmat

    with blaming(f"{path}: cannot be read as a MATLAB file with {', '.join(keys)}"):
        contents = loadmat(path, squeeze_me=True, variable_names=keys)
        return [contents[key] for key in keys]
