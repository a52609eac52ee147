import re

from invented import failed, history_with, timed


def test_show_lists_what_an_interrupted_run_never_measured(project):
    project.suite(["numpy", "mkl"], [{"m": [8, 16, 32, 64], "n": 8, "k": 8}])
    history_with(timed("numpy", [2, 2], spread=0.3), timed("mkl", [0.1]), map(failed, timed("mkl", [None, 1])))
    shown = project.gridmark("show")
    assert "3 of 8 results passed the check of their output (2 noisy); 1 failed; 4 never measured." in shown
    assert re.search(r"64x8x8 +mkl +unmeasured", shown) and re.search(r"16x8x8 +mkl +wrong", shown)
    assert (
        re.search(r"8x8x8 +numpy .* noisy 1", shown)
        and "noisy 1: " in shown
        and "gemm float32: mkl is fastest: 20.0× as fast" in shown
    )

    narrowed = project.gridmark("show", "stored", "m=8,32", "library=MKL", "--columns", "gflops")
    assert (
        "1 result of gemm float32 on Chip One" in narrowed
        and "gflops" in narrowed
        and "Only mkl has results" in narrowed
    )
    assert "the nearest is 'library'" in project.gridmark("show", "libary=mkl", status=2)
