"""Networks put together from the blocks of timm."""

from typing import Any

from timm.layers import SqueezeExcite
from timm.models.nasnet import NASNetALarge
from timm.models.resnet import BasicBlock
from torch import nn

from gridmark.models.inputs import image
from gridmark.models.layers import Heads, convolved, dense
from gridmark.models.networks import Blueprint


def nasnet_mobile() -> Blueprint:
    """NASNet-A (4 @ 1056): timm's large NASNet, made narrower and with four cells per stage instead of six."""
    # Symmetric padding, which exports as constants.
    network = NASNetALarge(stem_size=32, num_features=1056, pad_type="")
    for index in (4, 5, 10, 11, 16, 17):
        setattr(network, f"cell_{index}", Skipped())
    return Blueprint(network, [image(3, 224, 224)])


def lc0_10x128() -> Blueprint:
    """Leela Chess Zero: from a position's 112 planes to move scores and the odds of a win, draw and loss."""

    def excited(channels: int, **_: object) -> Any:
        return SqueezeExcite(channels, rd_ratio=1 / 4)

    blocks = (BasicBlock(128, 128, attn_layer=excited) for _ in range(10))
    moves = nn.Sequential(*convolved(128, 128, 3), nn.Conv2d(128, 80, 3, padding=1), nn.Flatten())
    odds = nn.Sequential(*convolved(128, 32, 1), nn.Flatten(), dense(32 * 64, 128, 3))
    return Blueprint(nn.Sequential(*convolved(112, 128, 3), *blocks, Heads([moves, odds])), [image(112, 8, 8)])


class Skipped(nn.Module):
    """Stands in for a removed NASNet cell. Two in a row pass on the outputs of the two cells before them."""

    def forward(self, last: Any, before_last: Any) -> Any:
        return before_last
