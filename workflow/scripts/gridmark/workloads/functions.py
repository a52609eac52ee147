"""Workloads that are defined by plain functions: `inputs`, `reference` and, optionally, `flops`."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, make_dataclass
from functools import cache, cached_property, partial
from math import prod
from typing import Any, ClassVar, Protocol

import numpy as np

from gridmark.base.errors import InputError, Unsupported
from gridmark.workloads.case import Case, Operand, Unit
from gridmark.workloads.dtypes import Array, encoded
from gridmark.workloads.expectations import Expectation
from gridmark.workloads.hard_inputs import TRANSFORMS, Judge, large_for
from gridmark.workloads.operators import Floats, tolerance
from gridmark.workloads.signatures import Signature, Spec

# Many workloads draw only positive inputs, on which a ReLU is a copy. So one pass gives every plain input both signs.
BOTH_SIGNS = "values of both signs"
HARD_INPUTS = [BOTH_SIGNS, *TRANSFORMS]
# These only scale, so they keep a triangle's zeros, symmetry and order.
SCALINGS = ("large values", "zeros", "values near zero")
# What a reference raises for inputs that it cannot take. From another process, each arrives as an InputError.
REFUSALS = (InputError, ArithmeticError, ValueError)
# The hard references of a larger output are computed again for each library, since all of them would fill the memory.
LARGEST_KEPT_BYTES = 32 << 20
COMMON_PARAMETERS = ("dtype", "mode", "cache")


class Runner(Protocol):
    """Runs one case's functions, here or in another process."""

    def draw(self, seed: int) -> dict[str, Any]:
        """The inputs by name: NumPy arrays, and constants."""

    def evaluate(self, values: Mapping[str, Any], dtype: str) -> list[Array]:
        """Each part of the reference's result, with the floats among `values` converted to `dtype`."""


@dataclass(frozen=True)
class Functions:
    """A workload's functions, with one case's parameters."""

    inputs: Callable[..., Mapping[str, Any]]
    reference: Callable[..., Any]
    flops: Callable[..., float] | None
    parameters: Mapping[str, Any]

    def draw(self, seed: int) -> dict[str, Any]:
        return dict(self.inputs(np.random.default_rng(seed), **named_by(self.inputs, self.parameters)))

    def evaluate(self, values: Mapping[str, Any], dtype: str) -> list[Array]:
        # NumPy has no bfloat16. Its tolerance already allows for rounding a few intermediate results.
        converted = {name: _converted(value, dtype.replace("bfloat16", "float32")) for name, value in values.items()}
        with np.errstate(all="ignore"):
            return list(map(np.asarray, parts_of(self.call_reference(converted))))

    def call_reference(self, values: Mapping[str, Any]) -> Any:
        return self.reference(**named_by(self.reference, self.parameters) | dict(values))

    def count_flops(self) -> int:
        return int(self.flops(**named_by(self.flops, self.parameters))) if self.flops else 0


@dataclass(frozen=True, kw_only=True, eq=False)
class FunctionCase(Case):
    """An adapter's method gets a buffer for each array that `inputs` returns, in order, and one for the output."""

    family: ClassVar[str] = "plain_function"

    dtype: Floats = "float32"

    @property
    @abstractmethod
    def signature(self) -> Signature: ...

    @property
    @abstractmethod
    def runner(self) -> Runner: ...

    @property
    def arguments(self) -> dict[str, Any]:
        """The workload's own parameters."""
        names = (parameter.name for parameter in self.parameters())
        return {name: getattr(self, name) for name in names if name not in FunctionCase.__dataclass_fields__}

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(value for value in self.arguments.values() if type(value) is int)

    @property
    def traits(self) -> list[str]:
        others = ((name, value) for name, value in self.arguments.items() if type(value) not in (int, type(None)))
        return [name * value if isinstance(value, bool) else f"{name}={value}" for name, value in others]

    @property
    def label(self) -> str:
        return super().label or self.workload

    @property
    def flops(self) -> int:
        return self.signature.flops

    @cached_property
    def inputs(self) -> tuple[Operand, ...]:
        return tuple(spec.operand(self.dtype) for spec in self.signature.inputs)

    @cached_property
    def output(self) -> Operand:
        return self.signature.output(self.dtype)

    @property
    def tolerance(self) -> float:
        return tolerance(self.dtype, self.signature.terms)

    def require(self) -> None:
        if self.signature.blindness:
            raise Unsupported(f"unable to tell a right kernel from a wrong one: {self.signature.blindness}")

    def parts(self, output: Array) -> list[Array]:
        raw, results = output.reshape(-1).view(np.uint8), (spec.operand(self.dtype) for spec in self.signature.results)
        spans = zip(self.signature.spans(self.dtype), results, strict=True)
        return [raw[span].view(result.dtype).reshape(result.shape) for span, result in spans]

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        drawn = self.runner.draw(_seed(rng))
        for spec, array in zip(self.signature.inputs, inputs, strict=True):
            if getattr(drawn.get(spec.name), "shape", None) != spec.shape:
                raise InputError(f"in {self.workload}, the shape of the input {spec.name} must not depend on `rng`")
            _store(spec, drawn[spec.name], array)

    def decoys(self, rotated: list[Array]) -> list[Array]:
        """Rotating would break a pattern or an index's meaning, so such inputs are halved or left as they are."""
        decoys = []
        for spec, array in zip(self.signature.inputs, rotated, strict=True):
            decoys.append(array if spec.structure == "plain" else np.roll(array, -1))
            if spec.structure == "pattern":
                _store(spec, spec.values(decoys[-1]) / 2, decoys[-1])
        return decoys

    def varied(self, inputs: list[Array], attempt: int) -> list[Array]:
        varied = [array.copy() for array in inputs]
        for spec, array in zip(self.signature.inputs, varied, strict=True):
            if spec.structure != "fixed":
                _store(spec, spec.values(array) * (1 - attempt / 64), array)
        return varied

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        expectation = self.expectation(inputs, rng)
        return lambda output: expectation.error(self.parts(output))

    @property
    def hard_passes(self) -> int:
        return len(self._hard_inputs)

    def harden(self, index: int, inputs: list[Array], rng: "np.random.Generator") -> None:
        name, changed = self._hard_inputs[index]
        for spec, array in zip(self.signature.inputs, inputs, strict=True):
            if spec.name in changed:
                values = spec.values(array).astype(np.float64)
                if name == BOTH_SIGNS:
                    _store(spec, 2 * (values - values.mean()), array)
                else:
                    _store(spec, TRANSFORMS[name](values, rng, large_for(self.dtype)), array)

    def hard_reference(self, index: int, inputs: list[Array], rng: "np.random.Generator") -> Judge:
        """`inputs` must hold the same values whenever an output is judged."""
        name, changed = self._hard_inputs[index]
        expect = partial(self.expectation, inputs, rng)
        expectation = cache(expect) if self.output.nbytes < LARGEST_KEPT_BYTES else expect

        def judge(output: Array) -> str | None:
            with suppress(*REFUSALS):  # as a factorisation refuses a matrix of zeros
                return expectation().fault(self.parts(output), f"{name} in {' and '.join(changed)}")
            return None

        return judge

    def expectation(self, inputs: list[Array], rng: "np.random.Generator") -> Expectation:
        signature, runner = self.signature, self.runner
        arrays = {spec.name: spec.values(array) for spec, array in zip(signature.inputs, inputs, strict=True)}

        def evaluate(values: Mapping[str, Array], dtype: str) -> list[Array]:
            return runner.evaluate({**values, **signature.constants}, dtype)

        return Expectation(evaluate, signature, arrays, self.dtype, self.tolerance, _seed(rng))

    @cached_property
    def _hard_inputs(self) -> list[tuple[str, list[str]]]:
        """Each pass, with the names of the inputs that it changes.

        Most change the first input and those of its size. Weights stay, or small values would vanish in a product.
        """
        free = [spec for spec in self.signature.inputs if spec.structure != "fixed" and self.signature.has_hard_inputs]
        passes = []
        for name in HARD_INPUTS:
            chosen = free if name == BOTH_SIGNS else [spec for spec in free if prod(spec.shape) == prod(free[0].shape)]
            if changed := [spec.name for spec in chosen if spec.structure == "plain" or name in SCALINGS]:
                passes.append((name, changed))
        return passes


@dataclass(frozen=True, kw_only=True)
class BuiltInFunctionCase(FunctionCase):
    """Its functions are gridmark's own, so they run in this process. `workload_from` makes its subclasses."""

    definition: ClassVar[tuple[Any, ...]]

    @cached_property
    def runner(self) -> Functions:
        inputs, reference, flops, _ = self.definition
        return Functions(inputs, reference, flops, self.arguments)

    @cached_property
    def signature(self) -> Signature:
        inputs, _, _, output = self.definition
        drawn = inputs(_ShapesOnly(), **self.arguments)
        arrays = {name: value for name, value in drawn.items() if isinstance(value, np.ndarray)}
        return Signature(
            tuple(Spec(name, array.shape) for name, array in arrays.items()),
            (Spec("0", tuple(output(**named_by(output, self.arguments)))),),
            {name: value for name, value in drawn.items() if name not in arrays},
            self.runner.count_flops(),
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.signature  # noqa: B018 (`inputs` raises ValueError for parameters that cannot go together)


class _ShapesOnly:
    """Stands in for a generator, and gives arrays that take no memory."""

    def standard_normal(self, size: int | tuple[int, ...]) -> Array:
        return np.broadcast_to(0.0, size)


def workload_from(
    name: str,
    inputs: Callable[..., Mapping[str, Any]],
    reference: Callable[..., Any],
    flops: Callable[..., float] | None = None,
    *,
    output: Callable[..., tuple[int, ...]],
    unit: Unit = "GFLOP/s",
) -> type[BuiltInFunctionCase]:
    """A built-in workload, from the same functions as a user's file has. Keep the class in a variable.

    So that planning needs no arrays, `inputs` draws them by `rng.standard_normal(shape)` alone, and `output` gives
    the result's shape. A parameter is an int, unless it is annotated.
    """
    parameters = [
        (
            parameter.name,
            int if parameter.annotation is parameter.empty else parameter.annotation,
            field(default=MISSING if parameter.default is parameter.empty else parameter.default),
        )
        for parameter in list(inspect.signature(inputs).parameters.values())[1:]
    ]
    namespace = {"workload": name, "unit": unit, "definition": (inputs, reference, flops, output)}
    made = make_dataclass(
        name, parameters, bases=(BuiltInFunctionCase,), namespace=namespace, frozen=True, kw_only=True
    )
    made.__module__ = inputs.__module__  # whose source is then part of the key
    return made


def named_by(function: Callable[..., Any], parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that a function has arguments for. It may spell them in upper case."""
    names = inspect.signature(function).parameters
    return {name: parameters[name.casefold()] for name in names if parameters.get(name.casefold()) is not None}


def parts_of(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple | list) else [result]


def _converted(value: Any, dtype: str) -> Any:
    """Always a copy, since a reference may work in place."""
    if not isinstance(value, np.ndarray):
        return value
    return value.astype(dtype if value.dtype.kind == "f" else value.dtype)


def _store(spec: Spec, values: Array, array: Array) -> None:
    values = np.reshape(values, array.shape)
    with np.errstate(over="ignore"):
        array[...] = encoded(values, array.dtype) if spec.is_float else values


def _seed(rng: "np.random.Generator") -> int:
    return int(rng.integers(2**32))
