"""Part-aware person re-identification."""

from reidkit.lazy import lazy_exports
from reidkit.models.config import BaselineConfig

__version__ = "0.1.0"
__all__ = ["BaselineConfig"]
__getattr__ = lazy_exports(__name__, Baseline="models.baseline", load="serving.model")
