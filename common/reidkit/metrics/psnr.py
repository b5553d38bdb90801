"""PSNR on luma, as super-resolution papers measure it."""

from torch import Tensor


def luma_error(images: Tensor, truth: Tensor, border: int) -> Tensor:
    """[B]: the mean squared BT.601 luma error of images from 0 to 1, without their border."""
    red, green, blue = (images - truth)[..., border:-border, border:-border].unbind(1)
    return ((65.481 * red + 128.553 * green + 24.966 * blue) / 255).square().mean((1, 2))


def psnr(error: Tensor) -> Tensor:
    """In dB, at most 100."""
    return -10 * error.clamp(min=1e-10).log10()
