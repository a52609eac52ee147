"""What a worker does with a user's workload file: describe a case, draw its inputs and run its reference."""

import json
import pickle
from dataclasses import replace
from typing import Any

import numpy as np

from gridmark.base.errors import Failure
from gridmark.models.workload_files import FileFunctions, as_array, functions_of, is_tensor
from gridmark.workloads import FileCase, case_from
from gridmark.workloads.dtypes import Array
from gridmark.workloads.expectations import root_mean_square
from gridmark.workloads.signatures import FLOAT, Signature, Spec, structure_of

# A reference gives another result in float64, not just a more precise one, if they differ by this share of its size.
UNRELATED = 0.1
# An output depends on the inputs if other inputs move it by this many tolerances, in one of this many draws.
CLEAR_TOLERANCES, DRAWS = 2, 3


def run(message: dict[str, Any], method: str, descriptor: int) -> None:
    """Call a method of the case's runner. Its arguments are in a shared file, and the result replaces them."""
    with open(descriptor, "r+b", closefd=False) as file:
        file.seek(0)
        result = getattr(functions_of(_file_case(message)), method)(*pickle.load(file))
        file.seek(0)
        pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)


def describe(message: dict[str, Any]) -> str:
    """Run the file's functions for one case, and return its Signature."""
    case = _file_case(message)
    functions = functions_of(case)
    given = functions.draw_as_given(0)
    functions = replace(functions, takes_tensors=any(map(is_tensor, given.values())))
    values = {name: as_array(value) for name, value in given.items()}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    if not arrays:
        raise Failure("crashed", "`inputs` returns no array")
    inputs = [_spec(name, array, f"the input {name}") for name, array in arrays.items()]
    results = functions.evaluate(values, case.dtype)
    specs = [_spec(str(index), result, "what `reference` returns") for index, result in enumerate(results)]
    if not specs:
        raise Failure("crashed", "`reference` returns no array")
    signature = Signature(
        tuple(spec._replace(structure=structure_of(arrays[spec.name])) for spec in inputs),
        tuple(spec._replace(typical=root_mean_square(result)) for spec, result in zip(specs, results, strict=True)),
        {name: _constant(name, value) for name, value in values.items() if name not in arrays},
        functions.count_flops(),
        functions.takes_tensors,
        tuple(sorted({result.dtype.name for result in results if result.dtype.kind == "f"})),
        _runs_in_float64(functions, values, results),
        functions.is_repeatable(values, case.dtype),
        functions.has_hard_inputs,
    )
    described = replace(case, operands=signature.to_json()).run_by(functions)
    return replace(signature, blindness=_blindness(described)).to_json()


def _file_case(message: dict[str, Any]) -> FileCase:
    case = case_from(message)
    assert isinstance(case, FileCase)
    return case


def _spec(name: str, array: Array, what: str) -> Spec:
    if array.dtype.kind not in "fiub":
        found = type(array.flat[0]).__name__ if array.dtype == object and array.size else array.dtype
        raise Failure("crashed", f"{what} must hold floats, integers or booleans, not {found}")
    if not array.size:
        raise Failure("crashed", f"{what} is empty")
    return Spec(name, array.shape, FLOAT if array.dtype.kind == "f" else array.dtype.name)


def _constant(name: str, value: object) -> object:
    try:
        return json.loads(json.dumps(value))
    except TypeError:
        raise Failure("crashed", f"the input {name} is a {type(value).__name__}, not an array or a number") from None


def _runs_in_float64(functions: FileFunctions, values: dict[str, Any], results: list[Array]) -> bool:
    """A model may have float32 written into it, or draw other random numbers in float64."""
    if not functions.takes_tensors:
        return True
    try:
        precise = functions.evaluate(values, "float64")
    except RuntimeError:
        return False
    with np.errstate(all="ignore"):
        pairs = ((a.astype(np.float64), b) for a, b in zip(precise, results, strict=True))
        return all(np.nanmean(np.abs(a - b)) <= UNRELATED * root_mean_square(a) for a, b in pairs)


def _blindness(case: FileCase) -> str:
    """Try the check itself: it must pass the reference, and fail the reference's result for other inputs."""
    rng, inputs = np.random.default_rng(0), [np.empty(operand.shape, operand.dtype) for operand in case.inputs]
    case.fill(inputs, rng)
    expectation = case.expectation(inputs, rng)

    def error_for(values: dict[str, Any]) -> float:
        return expectation.error(
            case.runner.evaluate(values | dict(case.signature.constants), expectation.precise_dtype)
        )

    if not all(np.isfinite(part).any() for part in expectation.expected):
        return "the reference's result is all NaN or infinity"
    if error_for(dict(expectation.inputs)) > case.tolerance:
        return "the reference gives another result each time for the same inputs"
    if all(error_for(case.runner.draw(seed)) <= CLEAR_TOLERANCES * case.tolerance for seed in range(DRAWS)):
        return "the output hardly depends on the inputs that are drawn, so a constant would pass"
    return ""
