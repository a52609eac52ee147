from dataclasses import replace

import numpy as np
import pytest

from gridmark.workloads.dtypes import decoded, encoded
from gridmark.workloads.gemm import Gemm


def random_case(rng, dtype, largest=200):
    m, n, k = (int(largest ** rng.random()) for _ in range(3))
    flags = {"a_t": bool(rng.integers(2)), "b_t": bool(rng.integers(2)), "layout": str(rng.choice(["row", "column"]))}
    return Gemm(m=m, n=n, k=k, batch=int(rng.integers(1, 4)), dtype=dtype, **flags)


def empty(operand):
    return np.empty(operand.shape, operand.dtype)


def solved(case, rng, degrade=lambda x: x):
    inputs = [empty(operand) for operand in case.inputs]
    case.fill(inputs, rng)
    output = empty(case.output)
    a, b, c = case.matrices(*map(degrade, inputs), output)
    np.matmul(a, b, out=c)
    return output, case.reference(inputs, rng)


def tf32(array):
    return ((array.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_correct_product_passes_and_one_bad_element_fails(dtype):
    rng = np.random.default_rng(1)
    for _ in range(150):
        case = random_case(rng, dtype)
        output, error = solved(case, rng)
        assert error(output) <= case.tolerance, case
        output.flat[rng.integers(output.size)] += 1e-3 * np.sqrt(case.k)
        assert error(output) > case.tolerance, case


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "tf32", "int8"])
def test_one_rounding_of_the_scaled_product_passes_and_a_forgotten_term_fails(dtype):
    rng = np.random.default_rng(4)
    for _ in range(60):
        case = replace(random_case(rng, dtype), **({} if dtype == "int8" else {"alpha": -0.3, "beta": 0.5}))
        inputs, output = [empty(operand) for operand in case.inputs], empty(case.output)
        case.fill(inputs, rng)
        case.reset(output)
        error = case.reference(inputs, rng)
        a, b, c = case.matrices(*(map(tf32, inputs) if dtype == "tf32" else inputs), output)
        product = case.alpha * (decoded(a) @ decoded(b))
        c[:] = encoded(product + case.beta * decoded(c), c.dtype)
        assert error(output) <= case.tolerance, case
        c[:] = encoded(product + (dtype == "int8"), c.dtype)
        assert error(output) > case.tolerance, case


def test_summing_in_float16_fails():
    case, rng = Gemm(m=20, n=20, k=500, dtype="float16"), np.random.default_rng(5)
    inputs, output = [empty(operand) for operand in case.inputs], empty(case.output)
    case.fill(inputs, rng)
    a, b, c = case.matrices(*inputs, output)
    c[0] = np.cumsum(a[0, :, :, None] * b[0], axis=1, dtype=np.float16)[:, -1]
    assert case.reference(inputs, rng)(output) > case.tolerance


def test_reduced_precision_fails():
    rng = np.random.default_rng(2)
    for case in [*(random_case(rng, "float32") for _ in range(100)), Gemm(m=64, n=8, k=500_000)]:
        output, error = solved(case, rng, tf32)
        assert error(output) > case.tolerance or output.size < 4, case
    case = Gemm(m=9, n=9, k=9, dtype="float64")
    output, error = solved(case, rng, np.float32)
    assert error(output) > case.tolerance


def test_summing_in_the_worst_order_passes():
    rng = np.random.default_rng(3)
    for case in [Gemm(m=4, n=2, k=500_000), Gemm(m=4000, n=1, k=1000), Gemm(m=500, n=500, k=2)]:
        inputs, output = [empty(operand) for operand in case.inputs], empty(case.output)
        case.fill(inputs, rng)
        a, b, c = case.matrices(*inputs, output)
        c[0] = np.cumsum(a[0, :, :, None] * b[0], axis=1, dtype=np.float32)[:, -1]
        assert case.reference(inputs, rng)(output) <= case.tolerance


@pytest.mark.parametrize(
    ("a_t", "b_t", "leading"), [(False, False, (2, 5, 2)), (True, False, (5, 5, 2)), (False, True, (2, 3, 2))]
)
def test_the_default_layout_is_deepbenchs(a_t, b_t, leading):
    assert Gemm(m=2, n=3, k=5, a_t=a_t, b_t=b_t).leading_dimensions == leading


def test_an_id_leaves_out_defaults_and_a_label_tells_variants_apart():
    assert Gemm(m=1, n=2, k=3, batch=1, layout="column").id == "gemm m=1 n=2 k=3"
    case = Gemm(m=1, n=2, k=3, a_t=True, layout="row", batch=4, cache="cold")
    assert case.label == "1x2x3 TN row-major batch 4 cold" and case.flops == 48
