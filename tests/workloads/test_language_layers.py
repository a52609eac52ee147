"""Checks the references against formulas that share no code with them, and that the usual slips fail."""

import numpy as np
import pytest
import yaml

from gridmark.workloads.language_layers import RmsNorm, Rope, SwiGlu
from gridmark.workloads.products import Attention

KERNELS = """
import numpy as np

def right(x, weight):
    return x * weight / np.sqrt(np.square(x).mean(1, keepdims=True) + 1e-6)

def without_epsilon(x, weight):
    return x * weight / np.sqrt(np.square(x).mean(1, keepdims=True))
"""


def prepared(case, rng):
    inputs = [np.empty(operand.shape, operand.dtype) for operand in case.inputs]
    case.fill(inputs, rng)
    error = case.reference(inputs, rng)
    return inputs, lambda output: error(np.ascontiguousarray(output, case.dtype)) <= case.tolerance


@pytest.mark.parametrize("seed", range(8))
def test_rope_multiplies_pairs_as_complex_numbers(seed):
    rng = np.random.default_rng(seed)
    batch, heads, tokens, half = rng.integers(2, 9, 4).tolist()
    (x, cos, sin), passes = prepared(Rope(batch=batch, heads=heads, tokens=tokens, head_size=2 * half), rng)
    pairs, turns = x[..., :half] + 1j * x[..., half:], cos + 1j * sin

    def halves(numbers):
        return np.concatenate([numbers.real, numbers.imag], axis=-1)

    assert passes(halves(pairs * turns))
    interleaved = (x.view(np.complex64) * turns).view(np.float32)
    assert not any(map(passes, [halves(pairs * turns.conj()), halves(pairs * turns[::-1]), interleaved]))


@pytest.mark.parametrize("seed", range(8))
def test_rms_norm_and_swiglu_pass_only_their_own_formulas(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(2, 200, 2).tolist()
    (x, weight), passes = prepared(RmsNorm(rows=rows, columns=columns), rng)
    assert passes([row / np.sqrt(row @ row / columns + 1e-6) * weight for row in x])
    assert not passes(x / x.std(axis=1, keepdims=True) * weight)

    (gate, up), passes = prepared(SwiGlu(rows=rows, columns=columns), rng)
    assert passes(gate * (1 + np.tanh(gate / 2)) / 2 * up)
    assert not passes(up * (1 + np.tanh(up / 2)) / 2 * gate)


@pytest.mark.parametrize("seed", range(8))
def test_consecutive_query_heads_share_their_keys_though_the_inputs_repeat(seed):
    rng = np.random.default_rng(seed)
    batch, kv_heads, group = rng.integers(2, 5, 3).tolist()
    keys = int(rng.choice([5, 2000]))
    case = Attention(batch=batch, heads=kv_heads * group, kv_heads=kv_heads, queries=3, keys=keys, head_size=32)
    (q, k, v), passes = prepared(case, rng)

    def attention(served_by):
        weights = np.exp(np.einsum("hqd,hkd->hqk", q, k[served_by], dtype=float) / 32**0.5)
        return weights / weights.sum(-1, keepdims=True) @ v[served_by]

    heads = np.arange(len(q))
    assert passes(attention(heads // group)) and not passes(attention(heads % len(k)))


def test_attention_without_groups_has_no_kv_heads_in_its_id():
    case = Attention(heads=4, kv_heads=4, queries=2, keys=3, head_size=8)
    assert case.id == "attention heads=4 queries=2 keys=3 head_size=8"


def test_a_plain_function_runs_a_built_in_layer_and_needs_its_epsilon(project):
    project.write("mine.py", KERNELS)
    project.define("mine", function="mine.py:right")
    project.define("careless", function="mine.py:without_epsilon")
    benchmark = {"workload": "rms_norm", "libraries": ["reference", "mine", "careless"], "rows": 9, "columns": 70}
    project.write("study.yaml", yaml.safe_dump({"benchmarks": [benchmark]}))
    rows = project.measure().set_index("library")
    assert rows["status"].to_dict() == {"careless": "wrong", "mine": "ok", "reference": "ok"}
