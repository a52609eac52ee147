"""Object detectors that torchvision and timm lack. They end at scores and box offsets, before NMS."""

from itertools import pairwise
from typing import Any

import torch
import torchvision
from torch import nn
from torch.nn import functional
from torchvision.models.detection.ssd import SSDHead

from gridmark.models.inputs import image
from gridmark.models.layers import convolved
from gridmark.models.networks import Blueprint

VOC_CLASSES = 21


def blazeface() -> Blueprint:
    """MediaPipe's face detector, in its front-camera variant."""
    widths = [24, 24, 28, 32, 36, 42, 48, 56, 64, 72, 80, 88, *[96] * 5]
    blocks = [BlazeBlock(a, b, 2 if b in (32, 48) or (a, b) == (88, 96) else 1) for a, b in pairwise(widths)]
    stages = [nn.Sequential(nn.Conv2d(3, 24, 5, 2, 2), nn.ReLU(), *blocks[:11]), nn.Sequential(*blocks[11:])]
    return Blueprint(Pyramid(stages, PointHead([88, 96], [2, 6])), [image(3, 128, 128)])


def squeezenet_ssd() -> Blueprint:
    features, widths = torchvision.models.squeezenet1_1().features, [256, 512, 512, 256, 256, 128]
    stages = [features[:8], features[8:], *(_shrinking(a, b) for a, b in pairwise(widths[1:]))]
    return Blueprint(Pyramid(stages, SSDHead(widths, [4, 6, 6, 6, 6, 4], VOC_CLASSES)), [image(3, 300, 300)])


def dssd() -> Blueprint:
    """Deconvolutional SSD on a ResNet-101 backbone."""
    net, widths = torchvision.models.resnet101(), [512, 2048, 1024, 1024, 1024, 1024]
    stem = nn.Sequential(net.conv1, net.bn1, net.relu, net.maxpool, net.layer1, net.layer2)
    stages = [stem, nn.Sequential(net.layer3, net.layer4), *(_shrinking(a, b) for a, b in pairwise(widths[1:]))]
    net.layer4[0].conv2.stride = net.layer4[0].downsample[0].stride = (1, 1)
    return Blueprint(Pyramid(stages, Deconvolving(widths)), [image(3, 320, 320)])


def yolov4_tiny() -> Blueprint:
    return Blueprint(YoloTiny(), [image(3, 416, 416)])


class Pyramid(nn.Module):
    """A feature pyramid: runs the stages in order, and passes all their outputs to the head."""

    def __init__(self, stages: list[Any], head: Any) -> None:
        super().__init__()
        self.stages, self.head = nn.ModuleList(stages), head

    def forward(self, x: Any) -> Any:
        return tuple(self.head([x := stage(x) for stage in self.stages]).values())


class BlazeBlock(nn.Module):
    def __init__(self, channels: int, width: int, stride: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            nn.Conv2d(channels, channels, 3, stride, 1, groups=channels), nn.Conv2d(channels, width, 1)
        )
        self.pool, self.added_channels = nn.MaxPool2d(2) if stride == 2 else nn.Identity(), width - channels

    def forward(self, x: Any) -> Any:
        shortcut = functional.pad(self.pool(x), (0, 0, 0, 0, 0, self.added_channels)) if self.added_channels else x
        return (self.branch(x) + shortcut).relu()


class PointHead(nn.Module):
    """Predicts, for each anchor, a score and a box with six landmarks."""

    def __init__(self, widths: list[int], anchors: list[int]) -> None:
        super().__init__()
        levels = list(zip(widths, anchors, strict=True))
        self.layers = nn.ModuleDict(
            {str(size): nn.ModuleList(nn.Conv2d(width, count * size, 1) for width, count in levels) for size in (1, 16)}
        )

    def forward(self, levels: list[Any]) -> dict[str, Any]:
        def by_anchor(y: Any, size: str) -> Any:
            return y.permute(0, 2, 3, 1).reshape(int(y.shape[0]), -1, int(size))

        return {
            size: torch.cat([by_anchor(layer(x), size) for layer, x in zip(layers, levels, strict=True)], 1)
            for size, layers in self.layers.items()
        }


class Deconvolving(nn.Module):
    """DSSD's head: multiplies each level by the upsampled level above, then runs a residual block and SSD's head."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        above = [*[512] * (len(widths) - 2), widths[-1]]
        self.ups = nn.ModuleList(
            nn.Sequential(nn.ConvTranspose2d(width, 512, 2, 2), *convolved(512, 512, 3)[:2]) for width in above
        )
        self.sides = nn.ModuleList(
            nn.Sequential(*convolved(width, 512, 3), *convolved(512, 512, 3)[:2]) for width in widths[:-1]
        )
        self.blocks = nn.ModuleList(
            torchvision.models.resnet.Bottleneck(width, 256, downsample=nn.Conv2d(width, 1024, 1))
            for width in [512, *above]
        )
        self.head = SSDHead([1024] * len(widths), [8] * len(widths), VOC_CLASSES)

    def forward(self, levels: list[Any]) -> Any:
        merged = levels[-1:]
        for x, up, side in reversed(list(zip(levels, self.ups, self.sides, strict=False))):
            merged.insert(0, (up(merged[0])[..., : int(x.shape[2]), : int(x.shape[3])] * side(x)).relu())
        return self.head([block(x) for block, x in zip(self.blocks, merged, strict=True)])


class YoloTiny(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(_leaky(3, 32, 3, 2), _leaky(32, 64, 3, 2))
        self.stages = nn.ModuleList(
            nn.ModuleList(
                [
                    _leaky(width, width, 3),
                    *(_leaky(width // 2, width // 2, 3) for _ in range(2)),
                    _leaky(width, width, 1),
                ]
            )
            for width in (64, 128, 256)
        )
        self.neck, self.up = nn.Sequential(_leaky(512, 512, 3), _leaky(512, 256, 1)), _leaky(256, 128, 1)
        self.coarse, self.fine = (
            nn.Sequential(_leaky(a, b, 3), nn.Conv2d(b, 255, 1)) for a, b in [(256, 512), (384, 256)]
        )

    def forward(self, x: Any) -> Any:
        x = self.stem(x)
        for entry, first, second, joint in self.stages:
            half = first((x := entry(x)).chunk(2, 1)[1])
            route = joint(torch.cat([second(half), half], 1))
            x = functional.max_pool2d(torch.cat([x, route], 1), 2)
        enlarged = functional.interpolate(self.up(x := self.neck(x)), scale_factor=2)
        return self.coarse(x), self.fine(torch.cat([enlarged, route], 1))


def _leaky(channels: int, width: int, side: int, stride: int = 1) -> Any:
    return nn.Sequential(*convolved(channels, width, side, stride)[:2], nn.LeakyReLU(0.1))


def _shrinking(channels: int, width: int) -> Any:
    return nn.Sequential(*convolved(channels, width // 4, 1), *convolved(width // 4, width, 3, 2))
