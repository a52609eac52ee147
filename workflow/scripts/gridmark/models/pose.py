"""Networks that estimate a person's pose."""

from typing import Any

import torch
import torchvision
from torch import nn
from torch.nn import functional

from gridmark.models.inputs import image
from gridmark.models.layers import convolved
from gridmark.models.networks import Blueprint

COCO_KEYPOINTS = 17
WIDTH = 256


def cpn() -> Blueprint:
    """The Cascaded Pyramid Network on ResNet-101, without the heads that supervise its GlobalNet in training."""
    return Blueprint(CascadedPyramid(), [image(3, 384, 288)])


class CascadedPyramid(nn.Module):
    """GlobalNet merges the backbone's four levels from the top down. RefineNet joins them into one map a keypoint."""

    def __init__(self) -> None:
        super().__init__()
        net = torchvision.models.resnet101()
        stem = nn.Sequential(net.conv1, net.bn1, net.relu, net.maxpool, net.layer1)
        self.stages = nn.ModuleList([stem, net.layer2, net.layer3, net.layer4])
        self.sides = nn.ModuleList(nn.Sequential(*convolved(256 << level, WIDTH, 1)) for level in range(4))
        self.merges = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 1) for _ in range(3))
        self.refiners = nn.ModuleList(nn.Sequential(*(Bottleneck(WIDTH) for _ in range(level))) for level in range(4))
        self.head = nn.Sequential(Bottleneck(4 * WIDTH), *convolved(WIDTH, COCO_KEYPOINTS, 3)[:2])

    def forward(self, x: Any) -> Any:
        levels = [side(x := stage(x)) for stage, side in zip(self.stages, self.sides, strict=True)]
        for level in reversed(range(3)):
            levels[level] = levels[level] + self.merges[level](_enlarged(levels[level + 1], levels[level]))
        first, *others = (refiner(level) for refiner, level in zip(self.refiners, levels, strict=True))
        return self.head(torch.cat([first, *(_enlarged(other, first) for other in others)], 1))


class Bottleneck(nn.Module):
    """ResNet's block, but half as wide inside as outside, where torchvision's is a quarter."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = WIDTH // 2
        self.branch = nn.Sequential(
            *convolved(channels, half, 1), *convolved(half, half, 3), *convolved(half, WIDTH, 1)[:2]
        )
        self.shortcut = nn.Identity() if channels == WIDTH else nn.Sequential(*convolved(channels, WIDTH, 1)[:2])

    def forward(self, x: Any) -> Any:
        return (self.branch(x) + self.shortcut(x)).relu()


def _enlarged(x: Any, like: Any) -> Any:
    return functional.interpolate(x, [int(size) for size in like.shape[2:]], mode="bilinear")
