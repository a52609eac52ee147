"""The model zoo. This file lists it as plain data for planning; the other modules run only in workers."""

from collections.abc import Mapping
from typing import NamedTuple


class Own(NamedTuple):
    """A model that gridmark defines itself. It is built by the function of the same name in `module`."""

    module: str
    dimensions: Mapping[str, int] = {}
    packages: tuple[str, ...] = ()  # packages whose layers it uses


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
    "cpn": Own("pose", packages=("torchvision",)),
    "crnn": Own("text", packages=("torchvision",)),
    "seglink": Own("text", {"height": 384, "width": 384}, ("torchvision",)),
    **dict.fromkeys(["p1b2", "p3b1", "p3b2"], Own("candle")),
    **dict.fromkeys(["nasnet-mobile", "lc0-10x128"], Own("assembled", packages=("timm",))),
    **dict.fromkeys(
        ["blazeface", "squeezenet-ssd", "yolov4-tiny", "dssd"], Own("detectors", packages=("torchvision",))
    ),
}
# The dimensions that a suite may set for a torchvision or timm model. `size` is the image's side in pixels.
PACKAGED_DIMENSIONS = ["size"]
TIMM = "timm/"
