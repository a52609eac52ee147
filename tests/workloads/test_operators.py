"""Checks the references against plain loops that share no code with them."""

from itertools import product

import numpy as np
import pytest

from gridmark.workloads import WORKLOADS
from gridmark.workloads.convolution import Conv2d, Deconv2d
from gridmark.workloads.dtypes import decoded
from gridmark.workloads.elementwise import Dropout, Gelu, OnMatrix
from gridmark.workloads.reductions import Argmin


def prepared(case, seed=1):
    rng = np.random.default_rng(seed)
    *inputs, output = (np.empty(operand.shape, operand.dtype) for operand in [*case.inputs, case.output])
    case.fill(inputs, rng)
    return inputs, output, case.reference(inputs, rng)


def random_convolution(rng):
    groups, kind = int(rng.integers(1, 4)), [Conv2d, Deconv2d][rng.integers(2)]
    parameters = {
        "n": 2,
        "groups": groups,
        "c": groups * int(rng.integers(1, 4)),
        "k": groups * int(rng.integers(1, 4)),
    }
    for axis in "hw":
        taps, stride, dilation = rng.integers(1, 4, 3).tolist()
        parameters |= {axis: int(rng.integers(7, 10)), f"filter_{axis}": taps, f"stride_{axis}": stride}
        parameters |= {f"dilation_{axis}": dilation, f"pad_{axis}": int(rng.integers(4))}
        parameters |= {f"extra_{axis}": int(rng.integers(stride))}
    phase = str(rng.choice(["forward", "backward_data", "backward_weights"]))
    return kind(**parameters, phase=phase, layout=str(rng.choice(["nchw", "nhwc"])))


def convolve_by_loops(case, inputs, output):
    output[:] = 0
    image, weights, feature_map = case.by_role(*map(case.view, [*inputs, output]))
    rows, columns = case.axes
    for k, c, r, s, y, x in product(*map(range, [*weights.shape, *feature_map.shape[2:]])):
        i, j = (
            place * axis.stride + tap * axis.dilation - axis.before
            for axis, place, tap in [(rows, y, r), (columns, x, s)]
        )
        channel = k // (len(weights) // case.groups) * weights.shape[1] + c
        if not (0 <= i < rows.length and 0 <= j < columns.length):
            continue
        if case.roles[2] == "map":
            feature_map[:, k, y, x] += image[:, channel, i, j] * weights[k, c, r, s]
        elif case.roles[2] == "image":
            image[:, channel, i, j] += feature_map[:, k, y, x] * weights[k, c, r, s]
        else:
            weights[k, c, r, s] += feature_map[:, k, y, x] @ image[:, channel, i, j]


def test_a_correct_convolution_passes_and_one_bad_element_fails():
    rng = np.random.default_rng(1)
    for _ in range(60):
        inputs, output, error = prepared(case := random_convolution(rng))
        convolve_by_loops(case, inputs, output)
        assert error(output) <= case.tolerance, case
        output.flat[rng.integers(output.size)] += 0.01
        assert error(output) > case.tolerance, case


@pytest.mark.parametrize(
    "name", [name for name, kind in WORKLOADS.items() if issubclass(kind, OnMatrix) and kind not in (Argmin, Dropout)]
)
def test_a_bad_element_anywhere_fails_though_the_inputs_repeat(name):
    inputs, output, error = prepared(case := WORKLOADS[name](rows=1000, columns=150))
    output[:] = case.compute(*map(decoded, inputs)).reshape(output.shape)
    assert error(output) <= case.tolerance
    for place, value in product([0, output.size // 2, output.size - 1], [np.nan, 1e4]):
        corrupted = output.copy()
        corrupted.flat[place] = value
        assert not error(corrupted) <= case.tolerance


def test_the_tanh_approximation_of_gelu_fails():
    (x,), _, error = prepared(case := Gelu(rows=8, columns=8))
    assert error(x / 2 * (1 + np.tanh(0.79788456 * (x + 0.044715 * x**3)))) > case.tolerance


def test_dropout_must_drop_a_fifth_and_scale_the_rest():
    (x,), _, error = prepared(case := Dropout(rows=700, columns=100))
    draws = np.random.default_rng(2).random(x.shape)
    assert error(x / 0.8 * (draws < 0.8)) <= case.tolerance
    assert all(error(wrong) > case.tolerance for wrong in [x / 0.8, x * (draws < 0.8), x / 0.8 * (draws < 0.75)])


def test_argmin_may_name_any_least_element():
    (x,), _, error = prepared(Argmin(rows=500, columns=9, dtype="bfloat16"))
    first, last = decoded(x).argmin(axis=0), 499 - decoded(x)[::-1].argmin(axis=0)
    assert (first != last).any() and error(first) == error(last) == 0
    assert error(decoded(x).argmax(axis=0)) > 0 and error(first - 500) > 0


@pytest.mark.parametrize(
    ("workload", "shape", "message"),
    [
        ("conv2d", "c: 4, k: 6, h: 8, w: 8, filter_h: 3, filter_w: 3, groups: 4", "groups (4) must divide"),
        ("conv2d", "c: 4, k: 6, h: 2, w: 8, filter_h: 3, filter_w: 3", "the filter does not fit"),
        ("conv2d", "c: 4, k: 6, h: 8, w: 8, filter_h: 3, filter_w: 3, pad_h: -1", "a whole number from 0"),
        ("deconv1d", "c: 4, k: 6, w: 8, filter_w: 3, extra_w: 1", "extra is less than its stride"),
        ("max_pool", "c: 4, h: 8, w: 8, filter_h: 2, filter_w: 2, pad_w: 2", "at most half"),
        ("attention", "heads: 6, kv_heads: 4, queries: 2, keys: 2, head_size: 2", "kv_heads (4) must divide"),
        ("rope", "heads: 2, tokens: 3, head_size: 5", "an even head_size"),
        ("split", "rows: 6, columns: 2", "a multiple of 4"),
        ("sparse_gemm", "m: 6, n: 2, k: 6, sparsity: 90", "sparsity is from 0 to below 1"),
        ("all_reduce", "size: 6, ranks: 1", "needs 2 to 64 ranks"),
    ],
)
def test_an_impossible_case_is_refused(project, workload, shape, message):
    project.write("study.yaml", f"benchmarks: [{{workload: {workload}, libraries: torch, shapes: [{{{shape}}}]}}]")
    assert message in project.gridmark("plan", status=2)
