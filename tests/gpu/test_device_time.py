"""Timing by events, against the card that gpus.c simulates."""

import subprocess
from types import SimpleNamespace

import pytest

from gridmark.adapter import Adapter, Target
from gridmark.drivers import gpu_runtimes
from gridmark.measure.sensors import was_throttled_in_passing
from gridmark.worker.device_time import device_time
from gridmark.worker.record import Visit
from gridmark.worker.timing import Timer


@pytest.fixture(scope="module")
def driver(tmp_path_factory, request):
    path = tmp_path_factory.mktemp("driver") / "libgpus.so"
    subprocess.run(["cc", "-shared", "-fPIC", request.path.parents[1] / "gpus.c", "-o", path], check=True)
    return str(path)


@pytest.fixture(params=["cuda", "hip"])
def card(request, driver, monkeypatch):
    """`time` gives the device's time for a call that the host's clock has given `call_s`."""
    runtime = gpu_runtimes.Runtime(request.param, driver)
    monkeypatch.setattr(gpu_runtimes, "loaded", lambda name: runtime)
    runtime.library.run_kernel(0, 1)  # the first makes the context
    adapter = Adapter(Target("gpu", 1, runtime=request.param))

    def time(call, call_s, evict=None):
        return device_time(adapter, Timer(call, None, tuple, evict=evict), call_s)

    return SimpleNamespace(runtime=runtime, adapter=adapter, launch=runtime.library.run_kernel, time=time)


def slowly(launch):
    """The host takes some ten times as long to launch this kernel of 4 µs as the card takes to run it."""
    return lambda: (sum(range(3000)), launch(0, 4))


def test_a_short_kernel_is_timed_without_its_launch(card):
    evictions = []
    assert card.time(slowly(card.launch), 50e-6) == pytest.approx(4e-6, rel=1e-3)
    assert card.time(slowly(card.launch), 50e-6, lambda: evictions.append(1)) == pytest.approx(4e-6, rel=1e-3)
    assert evictions


def test_work_in_another_stream_is_counted_or_there_is_no_time(card):
    seconds = card.time(lambda: (card.launch(0, 5), card.launch(1, 3000)), 3e-3)
    assert seconds == (pytest.approx(3e-3, rel=1e-3) if card.runtime.name == "cuda" else None)


def test_a_call_that_waits_has_a_time_only_as_a_graph(card):
    def call():
        card.launch(0, 100)
        card.runtime.call("DeviceSynchronize")

    assert card.time(call, 110e-6) is None
    card.adapter.as_graph = lambda call: lambda: card.launch(0, 100)
    assert card.time(call, 110e-6) == pytest.approx(100e-6, rel=1e-3)


def test_a_time_that_the_host_contradicts_is_dropped(card):
    assert card.time(lambda: card.launch(0, 4), call_s=5) is None  # these calls cannot have done the same work
    card.adapter.device_timer = lambda call: lambda calls: 60.0  # more than has passed
    assert card.time(tuple, call_s=1e-6) is None


def test_a_throttled_visit_is_repeated_until_that_proves_useless():
    hot, cool = Visit(gpu_throttled=True), Visit(gpu_throttled=False)
    assert was_throttled_in_passing(hot, [cool]) and not was_throttled_in_passing(cool, [])
    assert not was_throttled_in_passing(Visit(gpu_throttled=True, repeats=2), [])
    assert not was_throttled_in_passing(hot, [cool, hot])
