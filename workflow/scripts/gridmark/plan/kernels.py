"""Whether a library's kernel uses the widest vectors that the CPU has, and how to make it do so."""

import re
from collections.abc import Collection, Mapping

from gridmark.adapter import Description

GENERIC = "generic code"
# Widest first: the CPU flag that shows each, and what libraries call their kernels for it.
INSTRUCTION_SETS = {
    "AVX-512": ("avx512vl", r"avx.?512|avx.?10|amx|skylakex|skx|cooperlake|rapids|zen[45]"),
    "AVX2": ("avx2", r"avx2|haswell|excavator|^zen[23]?$"),
    "AVX": ("avx", r"avx|sandybridge|bulldozer|piledriver|steamroller"),
    "SSE": ("sse4_2", r"^sse$|sse\d|katmai|prescott|core2|penryn|dunnington|nehalem|barcelona|opteron|^atom"),
    "NEON": ("asimd", r"neon|asimd"),
    GENERIC: (None, r"^(generic|default|none)$|^intel\(r\) architecture processors$"),
}
# For each vendor in a library's version: the variable by which its manual lets one choose a kernel, and its values.
CHOICES = {
    "BLIS": ("BLIS_ARCH_TYPE", {"AVX-512": "skx", "AVX2": "haswell"}),
    "OpenBLAS": ("OPENBLAS_CORETYPE", {"AVX-512": "SkylakeX", "AVX2": "Haswell"}),
}


def fallback_of(library: Description, cpu_flags: Collection[str]) -> str | None:
    """Words such as "AVX2, not AVX-512". None if the kernel is the best for the CPU, or the library does not tell."""
    kernel, best = library.instructions or library.kernel or "", _best(cpu_flags)
    used = next((name for name, (_, names) in INSTRUCTION_SETS.items() if re.search(names, kernel, re.I)), best)
    order = list(INSTRUCTION_SETS)
    return f"{used}, not {best}" if library.kind == "cpu" and order.index(used) > order.index(best) else None


def better_kernel(library: Description, cpu_flags: Collection[str], variables: Mapping[str, str]) -> dict[str, str]:
    """The variable that should end a fallback, unless the user has set it among `variables`."""
    best = _best(cpu_flags)
    for vendor, (variable, values) in CHOICES.items():
        may_choose = vendor in (library.version or "") and variable not in variables and best in values
        if may_choose and fallback_of(library, cpu_flags):
            return {variable: values[best]}
    return {}


def _best(cpu_flags: Collection[str]) -> str:
    return next(name for name, (flag, _) in INSTRUCTION_SETS.items() if flag is None or flag in cpu_flags)
