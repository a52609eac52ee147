"""Builds the PyTorch module of a named model, and loads its exported weights."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch

from gridmark.models import OWN
from gridmark.models.inputs import Input
from gridmark.models.training import Trainee
from gridmark.workloads.model import Model

# The file of weights in an export's folder.
WEIGHTS = "model.pt"


class Blueprint(NamedTuple):
    network: Any  # returns a tensor or a tuple of tensors, with the batch as the first axis
    inputs: list[Input]  # shapes leave out the batch axis


def maker(case: Model) -> Any:
    """Return the function that builds the model's blueprint.

    The imports happen here and not in that function, so they do not count towards the model's load time.
    """
    if definition := OWN.get(case.model):
        function = getattr(importlib.import_module(f"{__package__}.{definition.module}"), case.model.replace("-", "_"))
        return lambda pretrained=False: function(**{**definition.dimensions, **case.lengths})
    from gridmark.models.packaged import packaged

    return packaged(case.model, **case.lengths)


def load_exported(case: Model, make: Callable[[], Blueprint]) -> Any:
    """The network with its exported weights; for training, wrapped with its loss. `make` comes from `maker`."""
    network, inputs = make()
    if case.pretrained:
        network = torch.load(Path(case.exported, WEIGHTS), weights_only=False)
    else:
        network.load_state_dict(torch.load(Path(case.exported, WEIGHTS)))
    return Trainee(network, len(inputs)) if case.accumulates else network.eval()
