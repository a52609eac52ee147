"""Convolutional networks that torchvision and timm lack."""

import random

from torch import nn

from gridmark.models.inputs import image
from gridmark.models.layers import convolved
from gridmark.models.networks import Blueprint


def cifar10_quick() -> Blueprint:
    """CogX's variant. Unlike Caffe's, it pads its average pools and has a ReLU between its dense layers."""
    network = nn.Sequential(
        *[nn.Conv2d(3, 32, 5, padding=2), nn.MaxPool2d(3, 2, ceil_mode=True), nn.ReLU()],
        *[nn.Conv2d(32, 32, 5, padding=2), nn.ReLU(), nn.AvgPool2d(3, 2, 1)],
        *[nn.Conv2d(32, 64, 5, padding=2), nn.ReLU(), nn.AvgPool2d(3, 2, 1)],
        *[nn.Flatten(), nn.Linear(1024, 64), nn.ReLU(), nn.Linear(64, 10)],
    )
    return Blueprint(network, [image(3, 32, 32)])


def synnet(seed: int) -> Blueprint:
    """62 convolutions of irregular widths in six groups, each of which ends in a pool."""
    rng, layers, channels = random.Random(seed), [], 3
    for group, depth in enumerate([10, 10, 10, 10, 11, 11]):
        for _ in range(depth):
            width, side = rng.randint(8 << group // 2, 48 << group // 2), rng.choice([1, 1, 3, 3, 3, 5])
            layers += convolved(channels, width, side)
            channels = width
        layers.append(nn.MaxPool2d(2))
    return Blueprint(nn.Sequential(*layers, nn.Flatten(), nn.Linear(9 * channels, 1000)), [image(3, 224, 224)])
