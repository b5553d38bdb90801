"""BMPP: Human Body Multiple Parts Parsing for Person Reidentification Based on Xception."""

from bmpp.config import BMPPConfig, ClassifierConfig, DeepLabConfig, RDNConfig
from reidkit.lazy import lazy_exports

__all__ = ["BMPPConfig", "ClassifierConfig", "DeepLabConfig", "RDNConfig"]
__getattr__ = lazy_exports(
    __name__, BMPP="network", Classifier="classifier", DeepLab="deeplab", RDN="rdn"
)
