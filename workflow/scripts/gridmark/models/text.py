"""Networks that find text in a picture, and read it."""

from typing import Any

import torch
import torchvision
from torch import nn
from torch.nn import functional

from gridmark.models.detectors import Pyramid
from gridmark.models.inputs import image
from gridmark.models.layers import Lstm, convolved
from gridmark.models.networks import Blueprint

CHARACTERS = 37  # letters, digits and CTC's blank


def crnn() -> Blueprint:
    """Seven convolutions turn a line of text into 25 columns, which two bidirectional LSTM layers label."""
    network = nn.Sequential(
        *[*convolved(3, 64, 3), nn.MaxPool2d(2), *convolved(64, 128, 3), nn.MaxPool2d(2)],
        *[*convolved(128, 256, 3), *convolved(256, 256, 3), nn.MaxPool2d((2, 1))],
        *[*convolved(256, 512, 3), *convolved(512, 512, 3), nn.MaxPool2d((2, 1))],
        *[nn.ZeroPad2d((0, 1, 0, 0)), nn.Conv2d(512, 512, 2, (2, 1), bias=False), nn.BatchNorm2d(512), nn.ReLU()],
        *[Columns(), Lstm(512, 256, 2, bidirectional=True), nn.Linear(512, CHARACTERS, bias=False)],
    )
    return Blueprint(network, [image(3, 32, 100)])


def seglink(height: int, width: int) -> Blueprint:
    """SSD's VGG-16, whose first two stages are not trained. It ends at the scores of segments and of their links."""
    vgg = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["D"])
    for layer in vgg:
        if isinstance(layer, nn.MaxPool2d):
            layer.ceil_mode = True
    vgg[:10].requires_grad_(False)
    dilated = [nn.MaxPool2d(3, 1, 1), nn.Conv2d(512, 1024, 3, padding=6, dilation=6), nn.ReLU()]
    stages = [vgg[:23], nn.Sequential(*vgg[23:30], *dilated, *_rectified(1024, 1024, 1))]
    for channels, narrow in [(1024, 256), (512, 128), (256, 128)]:
        stages.append(nn.Sequential(*_rectified(channels, narrow, 1), *_rectified(narrow, 2 * narrow, 3, 2)))
    stages.append(nn.Sequential(*_rectified(256, 256, 3, 2)))
    return Blueprint(Pyramid(stages, SegmentHead([512, 1024, 512, 256, 256, 256])), [image(3, height, width)])


class Columns(nn.Module):
    """Turns a feature map of height 1 into a sequence."""

    def forward(self, x: Any) -> Any:
        return x.flatten(2).transpose(1, 2)


class SegmentHead(nn.Module):
    """At each place: two scores for a segment, its six offsets, and two scores for each link.

    A place is linked to its eight neighbours and, on all levels but the first, to four places on the level below.
    """

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.full((widths[0], 1, 1), 20.0))
        self.segments, self.offsets = (
            nn.ModuleList(nn.Conv2d(c, size, 3, padding=1) for c in widths) for size in (2, 6)
        )
        self.links = nn.ModuleList(nn.Conv2d(c, 24 if level else 16, 3, padding=1) for level, c in enumerate(widths))

    def forward(self, levels: list[Any]) -> dict[str, Any]:
        levels = [functional.normalize(levels[0]) * self.scale, *levels[1:]]

        def by_place(layers: Any, size: int) -> Any:
            maps = (layer(x).permute(0, 2, 3, 1) for layer, x in zip(layers, levels, strict=True))
            return torch.cat([y.reshape(int(y.shape[0]), -1, size) for y in maps], 1)

        return {
            name: by_place(getattr(self, name), size) for name, size in [("segments", 2), ("links", 2), ("offsets", 6)]
        }


def _rectified(channels: int, width: int, side: int, stride: int = 1) -> list[Any]:
    return [nn.Conv2d(channels, width, side, stride, side // 2), nn.ReLU()]
