"""From a model's name to a PyTorch module, and what it takes as inputs."""

import importlib
from typing import Any, NamedTuple

from gridmark.models import OWN
from gridmark.models.inputs import Input
from gridmark.workloads.model import Model


class Blueprint(NamedTuple):
    network: Any  # it returns a tensor or a tuple of them, each with the batch first
    inputs: list[Input]  # of one item of the batch


def maker(case: Model) -> Any:
    """The function that makes the blueprint. Finding it does the imports, which are no part of a model's load time."""
    if own := OWN.get(case.model):
        function = getattr(importlib.import_module(f"{__package__}.{own.module}"), case.model.replace("-", "_"))
        return lambda pretrained=False: function(**{**own.dimensions, **case.lengths})
    from gridmark.models.packaged import packaged

    return packaged(case.model, **case.lengths)
