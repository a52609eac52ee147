"""The model zoo. This file lists it as data for planning; its neighbours need PyTorch, and run only in workers."""

from collections.abc import Mapping
from typing import NamedTuple


class Own(NamedTuple):
    """A model that gridmark defines: the function of its name in a neighbouring module."""

    module: str
    dimensions: Mapping[str, int] = {}
    packages: tuple[str, ...] = ()  # that it takes blocks from


OWN = {
    "cifar10-quick": Own("vision"),
    "synnet": Own("vision", {"seed": 1}),
    "ncf": Own("recommenders"),
    "wide-and-deep": Own("recommenders"),
    "din": Own("recommenders", {"sequence": 100}),
    "dien": Own("recommenders", {"sequence": 100}),
    "nmt": Own("speech", {"sequence": 32}),
    "deepspeech": Own("speech", {"sequence": 16}),
    "bert-base": Own("transformers", {"sequence": 128}),
    "gpt2": Own("transformers", {"sequence": 128}),
    "gpt2-prefill": Own("transformers", {"sequence": 128}),
    "gpt2-decode": Own("transformers", {"sequence": 128}),
    **dict.fromkeys(["p1b2", "p3b1", "p3b2"], Own("candle")),
    **dict.fromkeys(["nasnet-mobile", "lc0-10x128"], Own("assembled", packages=("timm",))),
    **dict.fromkeys(
        ["blazeface", "squeezenet-ssd", "yolov4-tiny", "dssd"], Own("detectors", packages=("torchvision",))
    ),
}
# Of any model of torchvision or timm: an image's side.
PACKAGED_DIMENSIONS = ["size"]
TIMM = "timm/"
