"""The judge that comes from a workload's own reference: careful kernels pass it, and careless ones do not."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional

from gridmark.models.workload_files import functions_of
from gridmark.worker.references import describe
from gridmark.workloads.dtypes import encoded
from gridmark.workloads.files import file_case
from gridmark.workloads.functions import workload_from
from gridmark.workloads.signatures import structure_of

X = "dict(x=rng.standard_normal((m, n)))"
SOFTMAX = "(e := np.exp(x - x.max(-1, keepdims=True))) / e.sum(-1, keepdims=True)"
# For each: what `inputs` returns, the reference, a careful kernel in PyTorch, and a careless one.
KINDS = {
    "softmax": (X, SOFTMAX, lambda x: x.softmax(-1), lambda x: x.exp() / x.exp().sum(-1, True)),
    "layer_norm": (
        X,
        "(x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)",
        lambda x: functional.layer_norm(x, x.shape[-1:]),
        lambda x: (x - x.mean(-1, True)) / ((x * x).mean(-1, True) - x.mean(-1, True) ** 2 + 1e-5).sqrt(),
    ),
    "tanh": (X, "np.tanh(x)", torch.tanh, lambda x: ((2 * x).exp() - 1) / ((2 * x).exp() + 1)),
    "argmax": (X, "x.argmax(-1)", lambda x: x.argmax(-1), lambda x: x.shape[1] - 1 - x.flip(-1).argmax(-1)),
    "masked": (
        X,
        "np.where(np.tri(*x.shape), x, -np.inf)",
        lambda x: x.masked_fill(torch.ones(x.shape).tril() == 0, -torch.inf),
        lambda x: x.tril(),
    ),
    "running_sum": (X, "x.cumsum(-1)", lambda x: x.cumsum(-1), lambda x: x.bfloat16().cumsum(-1)),
    "triangular": (
        "dict(x=np.triu(rng.random((n, n))), y=rng.random((n, m)))",
        "x @ y",
        lambda x, y: (x.triu().double() @ y.double()).to(x.dtype),
        lambda x, y: x[:, :-1] @ y[:-1],
    ),
    "solve": (
        "dict(x=(a := rng.standard_normal((n, n))) @ a.T + n * np.eye(n), y=rng.standard_normal((n, m)))",
        "np.linalg.solve(x, y)",
        lambda x, y: torch.cholesky_solve(y, torch.linalg.cholesky_ex(x).L),
        lambda x, y: y / x.diag()[:, None],
    ),
}


def fault_of(kernel, case, rng):
    """What the ordinary check, or else the first hard pass, finds wrong."""
    output = np.empty(case.output.shape, case.output.dtype)
    for index in [None, *range(case.hard_passes)]:
        case.fill(inputs := [np.empty(operand.shape, operand.dtype) for operand in case.inputs], rng)
        if index is not None:
            case.harden(index, inputs, rng)
        values = (spec.values(array) for spec, array in zip(case.signature.inputs, inputs, strict=True))
        result = kernel(*(torch.tensor(array, dtype=getattr(torch, case.dtype)) for array in values))
        output[...] = encoded(result.double().numpy(), output.dtype)
        if index is None and not case.reference(inputs, rng)(output) <= case.tolerance:
            return "on ordinary inputs"
        if index is not None and (fault := case.hard_reference(index, inputs, rng)(output)):
            return fault
    return None


@pytest.mark.parametrize("kind", KINDS)
def test_at_random_sizes_a_careful_kernel_passes_and_a_careless_one_fails(tmp_path, kind):
    drawn, reference, careful, careless = KINDS[kind]
    source = f"import numpy as np\ninputs = lambda rng, m, n: {drawn}\nreference = lambda x, y=None: {reference}"
    (path := tmp_path / "work.py").write_text(source)
    rng = np.random.default_rng(list(KINDS).index(kind))
    for dtype in ["float32", "float64"] * 4 + ([] if kind == "solve" else ["float16", "bfloat16"] * 4):
        sizes = {"m": int(rng.integers(3, 40)), "n": int(rng.integers(9, 300))}
        case = file_case("work", sizes | {"dtype": dtype, "source": str(path)})
        case = replace(case, operands=describe(case.message))
        case = case.run_by(functions_of(case))
        case.require()
        assert fault_of(careful, case, rng) is None, case.id
        assert dtype != "float32" or fault_of(careless, case, rng), case.id


def test_the_structure_of_an_input_is_recognised():
    values = np.random.default_rng(0).random((30, 30))
    assert structure_of(values) == "plain"
    assert set(map(structure_of, [np.tril(values), values + values.T, np.sort(values)])) == {"pattern"}
    fixed = [values.argsort(), np.sign(values - 0.5), values / values.sum(-1, keepdims=True), np.tri(30) * -1e9]
    assert set(map(structure_of, fixed)) == {"fixed"}


def test_a_built_in_workload_is_made_of_the_same_functions_and_plans_without_arrays():
    def inputs(rng, rows, columns=7):
        return {"x": rng.standard_normal((rows, columns))}

    workload = workload_from(
        "row_softmax", inputs, lambda x: eval(SOFTMAX), output=lambda rows, columns: (rows, columns)
    )
    assert workload(rows=10**9, columns=10**6).nbytes == 8e15 and workload(rows=3).id == "row_softmax rows=3"
    _, _, careful, careless = KINDS["softmax"]
    case, rng = workload(rows=5, columns=50), np.random.default_rng(0)
    assert fault_of(careful, case, rng) is None and "large values in x" in fault_of(careless, case, rng)
