"""Task-aligned assignment of cells to true boxes, and the detector's loss.

A batch's true boxes are one tensor [B, M, 6] of corners, class and score. Rows with a score of 0 are padding.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from weld_train.photos.network import Prediction

CELLS_PER_BOX = 8
#: A cell learns every box that it fits this nearly as well as its best, such as one seam under two classes.
_RIVAL = 0.9
#: How much a box's place counts, against its class.
_BOX_WEIGHT = 5
#: With more boxes of one class than this, a photo's boxes count less each.
_CROWD = 3


def overlap(a: Tensor, b: Tensor, grown: float = 2) -> tuple[Tensor, Tensor]:
    """IoU and distance-IoU of corner boxes, both `grown`: a pixel's error on a tiny box is no miss."""
    a0, a1, b0, b1 = a[..., :2] - grown, a[..., 2:] + grown, b[..., :2] - grown, b[..., 2:] + grown
    shared = (torch.minimum(a1, b1) - torch.maximum(a0, b0)).clamp(min=0).prod(-1)
    iou = shared / ((a1 - a0).clamp(min=0).prod(-1) + (b1 - b0).prod(-1) - shared)
    diagonal = (torch.maximum(a1, b1) - torch.minimum(a0, b0)).square().sum(-1)
    return iou, iou - ((a0 + a1 - b0 - b1) / 2).square().sum(-1) / diagonal


@torch.no_grad()
def _assign(predicted: Prediction, truth: Tensor) -> tuple[Tensor, Tensor]:
    """For each true box, [B, M, CELLS_PER_BOX]: the cells that are to learn it, and their target scores, or 0."""
    true, places = truth[:, :, None, :4], predicted.cells[:, :2]
    margin = torch.minimum(places - true[..., :2], true[..., 2:] - places).amin(-1)
    inside = (margin > 0.5 - predicted.cells[0, 2] / 2) & (truth[..., 5:] > 0)
    iou = overlap(predicted.boxes[:, None], true)[0]
    scores = predicted.logits.sigmoid().transpose(1, 2).gather(1, truth[..., 4:5].long().expand_as(iou))
    fit, cells = (scores.sqrt() * iou**4 * inside).topk(CELLS_PER_BOX)
    iou = iou.gather(2, cells) * (fit > 0)
    best = torch.zeros_like(scores[:, 0]).scatter_reduce(1, cells.flatten(1), iou.flatten(1), "amax")
    owned = iou >= _RIVAL * best.gather(1, cells.flatten(1)).view_as(iou)
    alignment = fit / fit.amax(2, keepdim=True).clamp(min=1e-30)
    return cells, owned * alignment * iou.amax(2, keepdim=True) * truth[..., 5:]


def detection_loss(predicted: Prediction, truth: Tensor, known: Tensor) -> Tensor:
    """`known` [B, C] is false where an image was not labelled for a class."""
    cells, quality = _assign(predicted, truth)
    labels, logits = truth[..., 4:5].long(), predicted.logits
    # A photo with sixty balls of spatter must not outweigh sixty photos of one crack.
    alike = (labels == labels.transpose(1, 2)).float() @ truth[..., 5:]
    share = (alike / _CROWD).clamp(min=1).rsqrt() * (quality > 0)
    entries = (cells * logits.shape[2] + labels).flatten(1)
    target, weight = (
        torch.zeros_like(logits).flatten(1).scatter_reduce(1, entries, each.flatten(1), "amax").view(logits.shape)
        for each in (quality, share)
    )
    weight = torch.where(weight > 0, weight, known[:, None].float())
    boxes = predicted.boxes.gather(1, cells.flatten(1)[..., None].expand(-1, -1, 4)).view(*cells.shape, 4)
    misplaced = ((1 - overlap(boxes, truth[:, :, None, :4])[1]) * quality * share).sum()
    mistaken = F.binary_cross_entropy_with_logits(logits, target, weight, reduction="sum")
    return (mistaken + _BOX_WEIGHT * misplaced) / ((quality * share).sum() + 1)


def forgetting_loss(predicted: Prediction, earlier: Prediction, kept: list[int]) -> Tensor:
    """How far the scores and boxes of the `kept` classes have moved from what the earlier model gave."""
    scores = earlier.logits[..., kept].sigmoid()
    weight = scores.amax(-1) * (scores.amax(-1) > 0.05)
    moved = 1 - overlap(predicted.boxes[weight > 0], earlier.boxes[weight > 0])[1]
    changed = F.binary_cross_entropy_with_logits(predicted.logits[..., kept], scores, reduction="sum")
    return (changed + _BOX_WEIGHT * (moved * weight[weight > 0]).sum()) / (scores.sum() + len(scores))
