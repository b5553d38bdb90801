"""Pixel accuracy, mean accuracy and IoU from one confusion matrix, and the IoU of part boxes."""

from typing import Any

import torch
from torch import Tensor

from reidkit.data.boxes import enclosing_boxes
from reidkit.data.labels import IGNORED, Scheme


def confusion(truth: Tensor, predicted: Tensor, classes: int) -> Tensor:
    """[classes, classes]: pixels by true class (rows) and predicted class (columns)."""
    cells = torch.where(truth == IGNORED, classes**2, truth.long() * classes + predicted)
    return torch.bincount(cells.flatten(), minlength=classes**2 + 1)[:-1].view(classes, classes)


def parsing_scores(matrix: Tensor, scheme: Scheme) -> dict[str, Any]:
    """A class that neither occurs nor is predicted counts in no mean."""
    matrix = matrix.double()
    right, true = matrix.diag(), matrix.sum(1)
    iou = right / (true + matrix.sum(0) - right)
    return {
        "pixel_accuracy": (right.sum() / true.sum()).item(),
        "mean_accuracy": (right / true).nanmean().item(),
        "mIoU": iou.nanmean().item(),
        "class_IoU": by_name(list(scheme.classes), iou),
    }


def box_iou(truth: Tensor, predicted: Tensor, parts: int) -> Tensor:
    """[parts] for two label maps [H, W]: 0 where a part is missed, NaN where none is labelled."""
    corners, present = enclosing_boxes(torch.stack([truth, predicted]), parts)
    overlap = (corners[..., 2:].amin(0) - corners[..., :2].amax(0)).clamp(min=0).prod(1)
    union = (corners[..., 2:] - corners[..., :2]).prod(2).sum(0) - overlap
    return torch.where(present[0], torch.where(present[1], overlap / union, 0.0), torch.nan)


def by_name(names: list[str], values: Tensor) -> dict[str, float]:
    """Leaves out the values that are not defined."""
    return {name: v.item() for name, v in zip(names, values, strict=True) if not v.isnan()}
