"""Settings for datasets and augmentation."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from reidkit.config.settings import Fraction, Settings, Size, fault, path_or

SchemeName = Literal["padp", "bmpp", "lip", "atr"]


class DataConfig(Settings):
    root: Annotated[str | None, path_or("generated")] = None
    """The dataset's folder or CSV. `generated:N` draws N pedestrians instead."""
    size: Size | None = None
    """Height and width at which images are stored. Unset: the training images' median, but no
    more than the network's input."""
    seed: int = Field(default=0, ge=0)
    """Draws every split that the dataset does not fix, and what is held out."""
    validation_images: float = Field(default=0, ge=0, le=0.5)
    """The share of the training images to hold out and score during training."""


class ReidDataConfig(DataConfig):
    validation_identities: int = Field(default=0, ge=0)
    """How many training identities to hold out. Their mAP is tracked during training."""
    variant: Literal["detected", "labeled"] = "detected"
    """CUHK03's boxes."""
    protocol: Literal["767/700", "classic", "classic-1160"] = "767/700"
    """For `cuhk-03.mat`. `classic` trains on all but the 100 test identities; `classic-1160` is
    PADP's 1,160 / 100 / 100."""
    split: int = Field(default=1, ge=1, le=20)
    """Which of the classic protocol's 20 splits."""
    splits: int = Field(default=1, ge=1, le=20)
    """How many classic splits to train on and average, from `split` on."""

    @model_validator(mode="after")
    def _splits_exist(self) -> Self:
        if self.protocol == "767/700" and (self.split, self.splits) != (1, 1):
            raise fault("protocol", "must be a classic one for split or splits to apply.")
        if self.split + self.splits > 21:
            raise fault("splits", f"from split {self.split} on, there are {21 - self.split}.")
        return self


class ParsingDataConfig(DataConfig):
    classes: SchemeName = "padp"
    """What the parser tells apart. The dataset's labels are grouped into these."""
    labels: SchemeName | None = None
    """What the values in your own label PNGs mean. Unset: the same as `classes`."""


class AugmentConfig(Settings):
    flip: Fraction = 0.5
    """The chance of a horizontal flip."""
    rotation: float = Field(default=0, ge=0, le=180)
    """The largest rotation, in degrees."""
    shift: Fraction = 0
    """The largest shift, as a share of width and height."""
    zoom: float = Field(default=1, ge=1, le=4)
    """The largest factor by which an image grows or shrinks."""
    blur: Fraction = 0
    """The chance of a Gaussian blur, 3, 5 or 7 stored pixels wide."""
    colour: Fraction = 0
    """The largest relative change of brightness, contrast and saturation."""
    tint: Fraction = 0
    """The largest relative change of each colour channel."""
    occlude: Fraction = 0
    """The chance that another image covers 30 to 50% of this one, from one side. The triplet and
    contrastive losses take such an image only as an anchor."""
    erase: Fraction = 0
    """The chance that a rectangle of 2 to 40% of the image is filled with noise."""
