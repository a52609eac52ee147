"""A problem in KernelBench's format: `Model`, `get_inputs` and `get_init_inputs`. A candidate has `ModelNew`."""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gridmark.base.errors import Failure, Unsupported
from gridmark.base.user_files import run_file
from gridmark.models.workload_files import FileFunctions
from gridmark.workloads.files import MODULE_VALUES, FileCase

# Both models are built after this seed, so they get the same weights if they create them in the same order.
SEED = 42


@dataclass(frozen=True, kw_only=True)
class Problem(FileFunctions):
    """`reference` is the class `Model`. As in KernelBench, models stay in training mode."""

    init_inputs: Callable[[], list[Any]]
    built: dict[str, tuple[Any, Callable[[], None]]] = field(default_factory=dict)  # by dtype, each with its reset

    def call_on_tensors(self, tensors: Mapping[str, Any], dtype: str) -> Any:
        model, reset = self._reference_model(dtype)
        reset()
        return model(*self._in_order(tensors))

    def is_repeatable(self, values: Mapping[str, Any], dtype: str) -> bool:
        """Not if it draws random numbers, as dropout does, or keeps a state from one call to the next."""
        first = self.evaluate(values, dtype)
        model, _ = self._reference_model(dtype)
        without_reset = replace(self, built={dtype: (model, lambda: None)})
        return all(map(partial(np.array_equal, equal_nan=True), first, without_reset.evaluate(values, dtype)))

    def timed_call(self, candidate: Any, tensors: Mapping[str, Any], case: FileCase, device: Any) -> Callable[[], Any]:
        """`candidate` is a model's class, or None for the reference."""
        model, arguments = self._build(candidate or self.reference, case.dtype).to(device), self._in_order(tensors)
        if case.signature.is_repeatable:
            return partial(model, *arguments)
        if device.type != "cpu":
            raise Unsupported("the model draws random numbers or keeps a state, which can be checked only on a CPU")
        reset = _resetter(model)

        def call() -> Any:
            reset()
            return model(*arguments)

        return call

    def _reference_model(self, dtype: str) -> tuple[Any, Callable[[], None]]:
        if dtype not in self.built:
            self.built[dtype] = (model := self._build(self.reference, dtype)), _resetter(model)
        return self.built[dtype]

    def _build(self, model_class: Any, dtype: str) -> Any:
        """The weights are rounded to the case's dtype first, so that float64 has the same ones."""
        torch.manual_seed(SEED)
        arguments = self.init_inputs()
        torch.manual_seed(SEED)
        return model_class(*arguments).to(getattr(torch, self.parameters["dtype"])).to(getattr(torch, dtype))

    def _in_order(self, values: Mapping[str, Any]) -> list[Any]:
        return [values[name] for name in _input_names(self.reference, len(values))]


def problem_of(case: FileCase) -> Problem:
    return _problem(case.source, case.arguments[MODULE_VALUES], case.dtype)


@cache
def _problem(source: str, module_values: str, dtype: str) -> Problem:
    module = run_file(Path(source), json.loads(module_values))
    if missing := [name for name in ("Model", "get_inputs", "get_init_inputs") if not hasattr(module, name)]:
        raise Failure("crashed", f"it has no `{missing[0]}`")

    def inputs(rng: object) -> dict[str, Any]:
        values = module.get_inputs()
        return dict(zip(_input_names(module.Model, len(values)), values, strict=True))

    return Problem(inputs, module.Model, None, {"dtype": dtype}, True, init_inputs=module.get_init_inputs)


def _input_names(model_class: Any, count: int) -> list[str]:
    """For messages: the names of the arguments of `forward`."""
    names = list(inspect.signature(model_class.forward).parameters)[1 : count + 1]
    return names + [f"input{index}" for index in range(len(names), count)]


def _resetter(model: Any) -> Callable[[], None]:
    """A function that seeds the generator, and puts back the tensors that a model's modules hold beside weights."""
    saved = [
        (module, name, value.clone())
        for module in model.modules()
        for name, value in vars(module).items()
        if isinstance(value, torch.Tensor)
    ]

    def reset() -> None:
        torch.default_generator.manual_seed(SEED)
        for module, name, value in saved:
            vars(module)[name] = value.clone()

    return reset
