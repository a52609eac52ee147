"""Which recipe a library gets on which card."""

import sys

import pytest

from gridmark.config.study import Library
from gridmark.home import HOME
from gridmark.plan.cards import Card
from gridmark.plan.gpu_recipes import recipe_for


def card(runtime, version, architecture):
    blank = dict.fromkeys(Card.__dataclass_fields__)
    return Card(**blank | {"runtime": runtime, "runtime_version": version, "architecture": architecture})


H100, V100 = card("cuda", 13000, "sm_90"), card("cuda", 13000, "sm_70")


@pytest.fixture(autouse=True)
def in_the_default_environment(monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(HOME / ".environment"))


@pytest.mark.parametrize(
    ("on", "recipes"),
    [
        (H100, ["cuda13", "cuda13", None, "tensorrt-cuda13"]),
        (card("cuda", 14010, "sm_120"), ["cuda13", "cuda13", None, "tensorrt-cuda13"]),
        (card("cuda", 12020, "sm_80"), ["cuda12", "cuda12", "cuda12", "tensorrt-cuda12"]),
        (V100, ["cuda12", "cuda12", "cuda12", "compute capability 7.5, and this card has 7.0"]),
        (card("cuda", 12040, "sm_61"), ["cuda12", "cuda12", "capability 7.0", "capability 7.5"]),
        (card("cuda", 11080, "sm_80"), ["a driver for CUDA 12, and this one is for CUDA 11"] * 4),
        (card("hip", 70051831, "gfx90a"), ["rocm7", None, None, None]),
        (card("hip", 60443482, "gfx90a"), ["a driver for HIP 7", None, None, None]),
        (card(None, None, None), [None] * 4),
        (None, [None] * 4),
    ],
)
def test_the_driver_and_the_card_choose(on, recipes):
    for adapter, expected in zip(["cupy", "onnxruntime", "torch", "tensorrt"], recipes, strict=True):
        recipe, refusal = recipe_for(Library("mine", adapter, {}), on)
        if expected and " " in expected:
            assert recipe is None and expected in refusal
        else:
            assert (recipe and recipe.stem, refusal) == (expected, None)


def test_a_function_follows_its_arrays():
    assert recipe_for(Library("mine", "function", {"arrays": "torch"}), V100).recipe.stem == "cuda12"
    assert recipe_for(Library("mine", "function", {"arrays": "numpy"}), V100).recipe is None


def test_only_the_default_environment_gives_way(monkeypatch):
    assert recipe_for(Library("cublas", "cublas", {}, python="mine"), H100) == (None, None)
    assert recipe_for(Library("opencl", "opencl", {}), H100) == (None, None)
    monkeypatch.setattr(sys, "prefix", "/a/venv")
    assert recipe_for(Library("cublas", "cublas", {}), H100) == (None, None)
