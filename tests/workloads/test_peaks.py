import numpy as np
import pytest

from gridmark.workloads.peaks import Copy, Fma, Transfer


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_fma_needs_every_step(dtype):
    case, rng = Fma(size=3000, dtype=dtype), np.random.default_rng(1)
    case.fill(inputs := [np.empty(case.size, dtype)], rng)
    error, x = case.reference(inputs, rng), inputs[0]
    for _ in range(case.STEPS):
        before, x = x, x * case.FACTOR + case.TERM
    assert error(x) <= case.tolerance < error(before)


def test_a_copy_is_exact_and_a_transfer_counts_its_bytes_once():
    case, rng = Copy(size=200_000), np.random.default_rng(2)
    case.fill(inputs := [np.empty(case.size, case.dtype)], rng)
    error, output = case.reference(inputs, rng), inputs[0].copy()
    assert error(output) == 0
    output[-1] = np.nan
    assert not error(output) <= case.tolerance
    assert (case.bytes_moved, Transfer(size=200_000).bytes_moved) == (1_600_000, 800_000)
