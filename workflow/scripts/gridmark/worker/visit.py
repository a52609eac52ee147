"""One visit to a case: prepare, warm up and sample, with checked calls before and after."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import ceil
from statistics import median
from typing import NamedTuple

from gridmark.adapter import Adapter
from gridmark.base.errors import Failure
from gridmark.worker import shortcuts
from gridmark.worker.arena import Operands
from gridmark.worker.caches import evictor
from gridmark.worker.calls import Calls, CheckedCall
from gridmark.worker.channel import Channel
from gridmark.worker.clock import require_true_clock
from gridmark.worker.device_time import device_time
from gridmark.worker.record import METRICS, Visit
from gridmark.worker.threads import Threads, look_busy
from gridmark.workloads.case import Case

# Later visits warm up for 1.5 times as long as the time kept falling in earlier ones, and at least this long.
SHORTEST_WARM_UP_S = 1.5e-3
# Operands that outgrow a core's own caches take some calls to settle in the shared one. A case that does few operations
# on each of their bytes warms up for this many calls, or at most this long.
PRIVATE_CACHE_BYTES, FLOPS_PER_BYTE, FILLING_CALLS, FILLING_S = 2 << 20, 32, 14, 12e-3
# Calls are also timed one by one in this many rounds.
LATENCY_ROUNDS = 6
# A call of the first length is a sample by itself. So is one of the second, once it has shown no drift.
LONG_CALL_S, STEADY_LONG_CALL_S = 1, 0.02
# A call of this length needs no warm-up call, if a first call takes at most this many times as long.
UNWARMED_CALL_S, UNWARMED_RATIO = 0.15, 1.05
# Spot checks after the samples: at most this many, in this share of the time that the samples took.
MOST_SPOT_CHECKS, SPOT_CHECK_SHARE = 6, 0.15
# The most calls on decoys before a spot check.
MOST_DECOY_CALLS = 3
# A visit this many times as fast as the earlier ones is suspected of using their results.
SPEED_UP = 2
# A loop whose calls are this many times as fast as the checked call gets a spot check, whatever that costs.
UNEXPLAINED_RATIO = 1.1


class VisitSettings(NamedTuple):
    first_warm_up_s: float
    sampling_s: float
    cpus: list[int]
    has_card_state: bool  # whether the parent has the sensor `card_state`
    energy_window_s: float | None  # how long a reading of its sensor `joules` must last, if it has that
    hard_passes: int  # how many sets of hard inputs the parent has for this visit
    spins: bool  # whether to look busy first, since the last visit's threads were stacked on one CPU


class EarlierRounds(NamedTuple):
    """What earlier rounds have found out about a case."""

    call_s: float
    first_call_s: float
    settled_s: float
    rounds: int

    def needs_no_warm_up(self, is_first_in_process: bool) -> bool:
        """A process's first call may also have to start the library, which only a very long call outweighs."""
        long_s = LONG_CALL_S if is_first_in_process else UNWARMED_CALL_S
        return self.call_s >= long_s and self.first_call_s <= UNWARMED_RATIO * self.call_s


class Visitor:
    def __init__(
        self,
        adapter: Adapter,
        case: Case,
        operands: Operands,
        channel: Channel,
        settings: VisitSettings,
        earlier: EarlierRounds | None,
        is_first_in_process: bool,
    ) -> None:
        self.is_first_in_process = is_first_in_process
        self.case, self.channel, self.settings, self.earlier = case, channel, settings, earlier
        evict = evictor(adapter, tuple(settings.cpus)) if case.cache == "cold" else None
        # Built-in adapters convert some results as they copy them, which would look like hidden work.
        times_copies = not (earlier or adapter.__module__.startswith("gridmark."))
        self.calls = Calls(adapter, case, operands, channel, evict, times_copies)
        self.timer, self.record = self.calls.timer, Visit(prepare_s=self.calls.prepare_s)
        self.timer.sampling_s, self.threads = settings.sampling_s, Threads()

    def visit(self) -> Visit:
        if self.settings.spins:
            look_busy()
        checked, is_one_sample = self._begin()
        self.record.upload_s, _, self.record.download_s = checked
        self.record.samples_s = [checked.call_s] if is_one_sample else self._sample(checked.call_s)
        if self.settings.has_card_state:
            self.record = replace(self.record, **self.channel.read_sensor("card_state"))
        self.record.overhead_s, call_s = self.timer.overhead(self.record.calls), median(self.record.samples_s)
        self.record.device_s = device_time(self.calls.adapter, self.timer, call_s)
        if not self.earlier:
            self.record.energy_j = self._energy(call_s)
        if not is_one_sample:
            self._check_loops(checked, call_s)
        self._refuse_hidden_work(checked, call_s)
        self.calls.buffers.require_intact()
        return self.record

    def _begin(self) -> tuple[CheckedCall, bool]:
        """Make the first checked call on the real inputs. Also returns whether it will do as the only sample."""
        earlier, calls = self.earlier, self.calls
        long_s = max(self.settings.sampling_s, STEADY_LONG_CALL_S)
        # This is settled before the call. To time it again only if it was slow would favour the quick ones.
        if earlier and earlier.needs_no_warm_up(self.is_first_in_process) and earlier.call_s >= long_s:
            checked = self._long_checked_call()
            self.record.first_call_s = checked.call_s
            return checked, True
        with self.threads.watched():
            first_call_s = self.record.first_call_s = self._first_calls()
        is_long = (earlier.call_s if earlier else first_call_s) >= long_s
        checked = self._long_checked_call() if is_long else calls.on_new_inputs(self._metered())
        if earlier:
            is_steady = not earlier.settled_s and earlier.call_s >= long_s
        else:
            calls.buffers.require_unchanged(calls.operands.inputs)
            is_steady = checked.call_s >= max(self.settings.first_warm_up_s, long_s, first_call_s / UNWARMED_RATIO)
        return checked, is_steady or (earlier or checked).call_s >= LONG_CALL_S

    def _long_checked_call(self) -> CheckedCall:
        """It may be the only sample, so it gets what samples get."""
        with self.threads.spread(self.channel.read_sensor("calmest_cpus")):
            return self.calls.on_new_inputs(self._metered())

    def _first_calls(self) -> float:
        """Make a call on each set of hard inputs, or else one on the decoys. Returns the time of the first."""
        times = []
        for index in range(self.settings.hard_passes):
            self.channel.read_sensor("write_hard_inputs", index)
            try:
                times.append(self.calls.on_hard_inputs(keeps_output=False).call_s)
            except (ArithmeticError, AssertionError, ValueError) as error:
                self.calls.on_new_inputs()  # which raises too, if the inputs were not the cause
                seen = f"it raises {error!r} on zeros, offsets or large values"
                raise Failure("wrong", f"is right only on ordinary inputs: {seen}") from error
        return times[0] if times else self.calls.first_on_decoys(is_noted=not self.earlier)

    def _sample(self, last_call_s: float) -> list[float]:
        earlier = self.earlier
        warm_up_s = max(SHORTEST_WARM_UP_S, 1.5 * earlier.settled_s) if earlier else self.settings.first_warm_up_s
        if self.case.bytes_moved > max(PRIVATE_CACHE_BYTES, self.case.flops / FLOPS_PER_BYTE):
            warm_up_s = max(warm_up_s, min(FILLING_CALLS * (earlier.call_s if earlier else last_call_s), FILLING_S))
        self.calls.begin_loops()
        with self.threads.spread(self.channel.read_sensor("calmest_cpus")):
            spread_call_s = self.timer.time()
        call_s, self.record.settled_s = self.timer.warm_up([last_call_s, spread_call_s], warm_up_s)
        calls = self.record.calls = self.timer.calls_per_sample(call_s)
        if calls > 1 and not self.timer.queued and (not earlier or earlier.rounds < LATENCY_ROUNDS):
            self.record.latencies_s = self.timer.single_calls(call_s)
        self.calls.reset_output()
        with self._metered():
            samples = self.timer.sample(calls)
        self.calls.end_loops()
        return samples

    def _check_loops(self, checked: CheckedCall, call_s: float) -> None:
        """Show that calls in a loop do the work of the checked call. The quicker they were, the more we look."""
        cost_s = 2 * checked.upload_s + 4 * checked.download_s + MOST_DECOY_CALLS * call_s
        affordable = min(MOST_SPOT_CHECKS, int(SPOT_CHECK_SHARE * self.settings.sampling_s / cost_s))
        spots = [self.calls.spot_check(MOST_DECOY_CALLS) for _ in range(affordable)]
        looks_closer = not self.earlier and checked.call_s > UNEXPLAINED_RATIO * call_s
        if looks_closer and self.settings.hard_passes:
            self.calls.on_hard_inputs(keeps_output=True)
            spots.append(self.calls.on_inputs_again())
        elif not spots and (looks_closer or self.case.accumulates):
            spots.append(self.calls.spot_check())
        if spots:
            shortcuts.refuse_idle_loop(self.calls, min(spots, key=lambda spot: spot.call_s), call_s)
        if not self.earlier and call_s < STEADY_LONG_CALL_S and not self.timer.evict:
            require_true_clock(self.timer, self.channel, call_s)

    def _refuse_hidden_work(self, checked: CheckedCall, call_s: float) -> None:
        calls, earlier = self.calls, self.earlier
        # A cache that outlives the worker makes only the later visits quick.
        expected_s = earlier.call_s / SPEED_UP if earlier else checked.call_s / shortcuts.CACHE_RATIO
        if self.case.inputs and call_s < expected_s:
            shortcuts.refuse_cached_results(calls)
        if calls.plain_copies and not calls.buffers.are_on_host:
            shortcuts.refuse_work_in_copy("upload", calls, checked)
        if calls.plain_copies and (calls.is_returned or not calls.buffers.are_on_host):
            shortcuts.refuse_work_in_copy("download", calls, checked)

    def _energy(self, call_s: float) -> float | None:
        """Joules per call, idle power included. None with a cold cache, as most would go to emptying it."""
        if self.timer.evict or not self.settings.energy_window_s:
            return None
        calls = ceil(self.settings.energy_window_s / call_s)
        self.channel.read_sensor("joules")
        self.timer.time(calls)
        return float(self.channel.read_sensor("joules")) / calls

    @contextmanager
    def _metered(self) -> Iterator[None]:
        """Run the meters of the record's fields around some calls."""
        calls_before = self.timer.calls_made
        readings = {field: metric.meter() for field, metric in METRICS.items() if metric.meter}
        with self.threads.watched():
            yield
        for field, finish in reversed(readings.items()):
            setattr(self.record, field, finish(self.timer.calls_made - calls_before))
