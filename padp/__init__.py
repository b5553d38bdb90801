"""PADP: Parts Semantic Segmentation Aware Representation Learning for Person Re-Identification."""

from padp.config import PADPConfig, UNetConfig
from reidkit.lazy import lazy_exports

__all__ = ["PADPConfig", "UNetConfig"]
__getattr__ = lazy_exports(__name__, PADP="network", UNet="unet")
