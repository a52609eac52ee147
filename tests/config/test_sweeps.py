import random
import re
from itertools import product
from pathlib import Path

import pytest

from gridmark.base.errors import InputError
from gridmark.base.variants import variant_of
from gridmark.cli.compare import compare
from gridmark.config.study import Library
from project import ADAPTER, SUMMARY, cubes

TILED = f"""{ADAPTER}
    def __init__(self, target, tile, **others):
        super().__init__(target)
        if tile == 3:
            raise ValueError("a tile must be even")
"""


def libraries(project, names=("mine",), baseline=None, **values):
    project.suite(list(names), cubes(8), baseline)
    return project.studies(**values)[0].libraries


def test_a_list_makes_one_library_for_each_value(project):
    project.adapter("mine", tile=[16, 64, 16], unroll=2)
    assert {name: library.options for name, library in libraries(project).items()} == {
        "mine[tile=16]": {"tile": 16, "unroll": 2},
        "mine[tile=64]": {"tile": 64, "unroll": 2},
    }


def test_lists_multiply_and_a_name_selects_all_or_some_of_the_variants(project):
    project.adapter("mine", fused=[True, False], tile=[16, 64])
    everything = [f"mine[fused={fused}][tile={tile}]" for fused in ("true", "false") for tile in (16, 64)]
    assert list(libraries(project)) == list(libraries(project, ["mkl"], library="Mine")) == everything
    assert list(libraries(project, ["mine[tile=64]"])) == everything[1::2]
    assert list(libraries(project, library="mine[tile=16][fused=false]")) == [everything[2]]
    with pytest.raises(InputError, match=r"library: unknown library 'mine\[tile=8\]'.*valid: mine\[fused=true\]"):
        libraries(project, library="mine[tile=8]")


def test_a_baseline_is_one_variant(project):
    project.adapter("mine", tile=[16, 64])
    project.suite(["mine"], cubes(8), baseline="mine[tile=64]")
    assert project.studies()[0].baseline == "mine[tile=64]"
    with pytest.raises(InputError, match=r"baseline: 'mine' is swept into 2 libraries; name one .*'mine\[tile=16\]'"):
        libraries(project, baseline="mine")
    with pytest.raises(InputError, match="is swept into 2 libraries"):
        compare("mine", "mkl")


def test_a_built_in_library_can_be_swept_under_a_built_in_suite(project):
    project.define("openblas", vendor=["openblas", "blis"])
    (study,) = project.studies(suite="quick", library="openblas")
    assert list(study.libraries) == ["openblas[vendor=openblas]", "openblas[vendor=blis]"]
    assert study.baseline == "openblas[vendor=openblas]"


def test_a_nested_list_passes_one_list(project):
    project.adapter("mine", block=[[1, 2]])
    assert libraries(project)["mine"].options == {"block": [1, 2]}
    project.adapter("mine", block=[[1, 2], [4, 4]])
    assert libraries(project)["mine[block=4x4]"].options == {"block": [4, 4]}


def test_a_programs_arguments_stay_a_list_and_its_placeholders_are_swept(project):
    arguments = ["echo", "{tile}"]
    project.define("mine", adapter="command", arguments=arguments, pattern="(.+)", unit="s")
    assert libraries(project)["mine"].options["arguments"] == arguments
    project.config["libraries"]["mine"]["placeholders"] = {"tile": [16, 64]}
    assert libraries(project)["mine[tile=64]"].options["placeholders"] == {"tile": "64"}


def test_a_swept_path_is_named_by_the_part_that_differs(project):
    paths = [str(project.write(f"builds/{level}/lib.so", "")) for level in ("O2", "O3")]
    project.define("mine", adapter="cblas", path=paths)
    found = {name: library.options["path"] for name, library in libraries(project).items()}
    assert found == {"mine[path=O2_lib.so]": paths[0], "mine[path=O3_lib.so]": paths[1]}


def test_any_values_give_distinct_and_safe_names(project):
    rng = random.Random(15)
    for _ in range(20):
        texts = ["".join(rng.choices("a1 ,[]={}$'\"\\/%&;<\n", k=rng.choice([0, 1, 2, 60]))) for _ in range(8)]
        first, second = list(dict.fromkeys([*texts, 1, "1", 0.5, None])), [-1, {"a": [1]}]
        project.adapter("mine", first=first, second=second)
        found = libraries(project)
        given = [(library.options.get("first"), library.options["second"]) for library in found.values()]
        assert given == list(product(first, second))
        for name in found:
            assert re.fullmatch(r"mine\[first=[\w.+-]{1,50}\]\[second=[\w.+-]+\]", name)
            assert variant_of(name).name == name


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"adapter": "mine.py", "tile": []}, "mine.tile: the list is empty"),
        ({"adapter": "mine.py"} | {name: list(range(100)) for name in "abcde"}, "10,000,000,000 libraries"),
        ({"adapter": "opencl", "form": ["cpu", "gup"]}, "mine.form: unknown form 'gup'"),
        ({"adapter": "cblas", "path": [["a"]]}, "mine.path: expected text"),
        ({"tile": 1}, "mine: 'adapter' is missing"),
        ({"function": "mine.py"}, "mine.function: expected a Python file and a function in it"),
        ({"function": "nine.py:f"}, "mine.function: there is no nine.py: .* the nearest is 'mine.py'"),
        ({"function": "mine.py:f", "adapter": "numpy"}, "both an `adapter` and a `function`"),
        ({"function": "mine.py:f", "path": "other.py"}, "there can be no `path`"),
        ({"function": "mine.py:f", "arrays": "jax"}, "mine.arrays: unknown value 'jax'"),
    ],
)
def test_a_bad_definition_is_refused(project, definition, message):
    project.write("mine.py", "")
    project.define("mine", **definition)
    with pytest.raises(InputError, match=message):
        libraries(project)


def test_a_function_is_a_library(project):
    path = str(project.write("mine.py", ""))
    project.define("mine", function="mine.py:rmsnorm", arrays="Torch", tile=[16])
    options = {"path": path, "function": "rmsnorm", "arrays": "torch", "tile": 16}
    assert libraries(project) == {"mine[tile=16]": Library("mine[tile=16]", "function", options)}


def test_variants_are_measured_by_the_pipeline_and_a_new_value_measures_only_itself(project):
    project.adapter("mine", TILED, tile=[2, 3])
    project.suite(["mine"], cubes(8))
    project.snakemake(SUMMARY)
    passed = project.summary().set_index("library")["status"] == "ok"
    assert passed.to_dict() == {"mine[tile=2]": True, "mine[tile=3]": False}
    project.adapter("mine", TILED, tile=[2, 4])
    assert [name for name, _ in project.newly_measured("--config", "library=mine[tile=4],mine")] == ["mine[tile=4]"]


def test_snakemakes_reading_of_the_command_line_is_not_used(project):
    project.write("mine.py", TILED)
    project.write("t.csv", "set,m,n,k\n1.1,8,8,8\n1.10,9,9,9\n1.10,7,7,7\n")
    project.suite(["mine[tile=10]"], "t.csv", where={"set": "$chosen"})
    project.write("study.yaml", "settings: {chosen: x}\n" + Path("study.yaml").read_text())
    pairs = ["chosen=1.10", "libraries={mine: {adapter: mine.py, tile: [010, 3]}}"]
    assert "2 cases new" in project.snakemake("--dry-run", "--config", *pairs)


def test_any_library_can_set_and_sweep_environment_variables(project):
    project.define("mine", adapter="numpy", variables={"OPENBLAS_CORETYPE": ["Haswell", "Zen"], "VERBOSE": 0})
    assert {name: (library.variables, library.options) for name, library in libraries(project).items()} == {
        f"mine[OPENBLAS_CORETYPE={core}]": ({"OPENBLAS_CORETYPE": core, "VERBOSE": "0"}, {})
        for core in ("Haswell", "Zen")
    }
    project.define("mine", adapter="numpy", variables={"A=B": 1})
    with pytest.raises(InputError, match="'A=B' is not the name of an environment variable"):
        libraries(project)
