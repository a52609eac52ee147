"""OpenCL's device time, on the CPU's driver. The device's own timestamps of each kernel bound it."""

import json
import os
import subprocess
import sys

from gridmark.plan.opencl_devices import loader_entries

SCRIPT = """
import json
from gridmark.adapter import Target
from gridmark.libraries.opencl_base import OpenClAdapter

adapter, events = OpenClAdapter(Target("gpu", 1, "position:0")), []
timer = adapter._queue_timer

def long_then_short():
    events.extend([timer._hold(2_000_000), timer._hold(1)])

timer.queueing_s = 1  # so that the device is held for as long as it ever is
seconds = adapter.device_timer(long_then_short)(3)
inner_s = (events[-2].profile.end - events[0].profile.start) / 1e9
print(json.dumps([seconds, inner_s, len(events), adapter.device_timer(adapter.wait)(1)]))
"""


def test_it_spans_all_kernels_of_all_calls_and_a_call_that_waits_gets_none():
    variables = os.environ | {"OCL_ICD_VENDORS": loader_entries()[0]}
    output = subprocess.run([sys.executable, "-c", SCRIPT], env=variables, stdout=subprocess.PIPE, check=True).stdout
    seconds, inner_s, kernels, of_waiting = json.loads(output)
    # Each call's last kernel alone would give a thousandth of this.
    assert kernels == 6 and seconds > inner_s / 2 and of_waiting is None
