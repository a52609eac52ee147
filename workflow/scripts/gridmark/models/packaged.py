"""The models of torchvision and timm. Detectors are cut down to the part whose work does not depend on the data."""

from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any

import torch
import torchvision
from torch import nn

from gridmark.models import TIMM
from gridmark.models.inputs import Input, image
from gridmark.models.layers import Picked
from gridmark.models.networks import Blueprint

# Image side in pixels by torchvision task, for models whose metadata gives none.
SIDES = {"segmentation": 520, "detection": 800, "optical_flow": 256}
FRAMES = 16
# Per image: the regions that a two-stage detector classifies, and those that it predicts masks or keypoints for.
PROPOSALS, DETECTIONS = 512, 32


def catalogue() -> list[str]:
    import timm

    timm_names = [*timm.list_models(), *timm.list_pretrained()]
    return [*torchvision.models.list_models(), *timm_names, *(TIMM + name for name in timm_names)]


def packaged(name: str, size: int | None = None) -> Callable[..., Blueprint]:
    """Return the function that builds this model. If both packages have the name, torchvision's is used."""
    if name in torchvision.models.list_models():
        return partial(_from_torchvision, name, size)
    import timm

    def make(pretrained: bool = False) -> Blueprint:
        create = partial(timm.create_model, name.removeprefix(TIMM), pretrained=pretrained)
        settings = timm.models.get_pretrained_cfg(name.removeprefix(TIMM))
        channels, *sides = settings.input_size if settings else (3, 224, 224)
        network = create(img_size=size) if size and settings and settings.fixed_input_size else create()
        return Blueprint(network, [image(channels, *([size] * 2 if size else sides))])

    return make


def _from_torchvision(name: str, size: int | None, pretrained: bool = False) -> Blueprint:
    builder = torchvision.models.get_model_builder(name)
    weights = next(iter(torchvision.models.get_model_weights(name)))
    task = builder.__module__.split(".")[2]
    options: dict[str, Any] = {"weights": "DEFAULT" if pretrained else None}
    if "weights_backbone" in signature(builder).parameters:
        options["weights_backbone"] = None  # otherwise the backbone's weights are downloaded
    if name.endswith(("googlenet", "inception_v3")) and not pretrained:
        options |= {"aux_logits": False, "init_weights": False}
    if name.startswith("vit_") and size:
        options["image_size"] = size
    network = builder(**options)

    fixed = getattr(getattr(network, "transform", None), "fixed_size", None)
    side = size or getattr(network, "image_size", None) or (fixed and fixed[0]) or SIDES.get(task)
    side = side or weights.transforms().crop_size[0]
    if task == "video":
        return Blueprint(network, [image(3, FRAMES, side, side)])
    picture = image(3, side, side)
    if task == "optical_flow":
        return Blueprint(Picked(network, -1), [picture, picture])
    if task == "segmentation":
        return Blueprint(Picked(network, "out"), [picture])
    if task != "detection":
        return Blueprint(network, [picture])
    if hasattr(network, "rpn"):
        return Blueprint(TwoStage(network), [picture, Input((PROPOSALS, 4))])
    return Blueprint(OneStage(network), [picture])


class OneStage(nn.Module):
    """Scores and offsets for every anchor, before non-maximum suppression."""

    def __init__(self, detector: Any) -> None:
        super().__init__()
        self.backbone, self.head = detector.backbone, detector.head

    def forward(self, images: Any) -> Any:
        return tuple(self.head(list(self.backbone(images).values())).values())


class TwoStage(nn.Module):
    """A two-stage detector whose regions are an input, so its work is fixed. They are split evenly over the levels."""

    def __init__(self, detector: Any) -> None:
        super().__init__()
        heads = detector.roi_heads
        self.backbone, self.proposer = detector.backbone, detector.rpn.head
        self.boxes = nn.Sequential(heads.box_head, heads.box_predictor)
        extras = [(heads.mask_head, heads.mask_predictor), (heads.keypoint_head, heads.keypoint_predictor)]
        self.details = nn.ModuleList(nn.Sequential(*layers) for layers in extras if layers[0] is not None)

    def forward(self, images: Any, regions: Any) -> Any:
        levels = list(self.backbone(images).values())
        batch, side = images.shape[0], int(images.shape[-1])
        scores, offsets = (torch.cat([level.flatten(1) for level in maps], 1) for maps in self.proposer(levels))
        corners = regions[..., :2].abs() * side / 2
        boxes = torch.cat([corners, corners + regions[..., 2:].abs() * side / 4], -1)
        image_index = torch.arange(batch, dtype=boxes.dtype, device=boxes.device)[:, None, None].expand_as(
            boxes[..., :1]
        )
        boxes = torch.cat([image_index, boxes], -1)

        def pooled(count: int, cells: int) -> Any:
            shares = boxes[:, :count].chunk(len(used := levels[:-1]), 1)
            crops = (
                torchvision.ops.roi_align(level, share.flatten(0, 1), cells, int(level.shape[-1]) / side, 2)
                for level, share in zip(used, shares, strict=True)
            )
            return torch.cat([crop.reshape(batch, -1, *crop.shape[1:]) for crop in crops], 1).flatten(0, 1)

        outputs = [*self.boxes(pooled(PROPOSALS, 7)), *(head(pooled(DETECTIONS, 14)) for head in self.details)]
        return scores, offsets, *(output.reshape(batch, -1, output.shape[-1]) for output in outputs)
