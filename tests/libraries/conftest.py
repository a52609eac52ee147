import pytest

from gridmark.machine.linux import cpu_facts

# For each library, the CPU flags of which it needs one to compute in a dtype narrower than float32.
NEEDED_FLAGS = {
    "onednn": {"bfloat16": {"avx512_bf16"}, "float16": {"avx512_fp16"}},
    "openvino": {"bfloat16": {"avx512_bf16"}},
    "torch": {
        "bfloat16": {"avx512_bf16", "amx_bf16", "bf16"},
        "float16": {"avx512_fp16", "amx_fp16", "asimdhp"},
        "int8": {"avx512_vnni"},
    },
}


@pytest.fixture(autouse=True)
def measure_one_round(one_round):
    """tests/measure covers what later rounds do."""


@pytest.fixture
def dtypes_by_cpu_flags(library):
    """The narrow dtypes that this CPU's flags give the library under test, found without asking the library."""
    flags = set(cpu_facts()["Flags"].split())
    return {dtype for dtype, any_of in NEEDED_FLAGS.get(library, {}).items() if any_of & flags}
