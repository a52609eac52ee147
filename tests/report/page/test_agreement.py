"""The browser works out its own conclusions from what the filters leave. They must be Python's."""

import json
import random
from dataclasses import replace

import pytest

from gridmark.analysis.contests import contests
from gridmark.analysis.shortfalls import tally
from gridmark.report import wording
from gridmark.store import Store
from invented import random_history

pytestmark = pytest.mark.system_packages

# The page has loaded these modules already, so its policy lets a test reach them.
CONCLUSIONS = """async () => {
  const [{ choices }, { contests }, { allRows, ratioOf }, { filtered }] = await Promise.all(
    ["#address", "#contests", "#report", "#results"].map((name) => import(name)));
  const ends = (interval) => (interval ? [interval.middle, interval.low, interval.high] : []);
  const duel = (duel) => (duel ? [duel.cases, duel.faster, duel.slower, duel.paired, ...ends(duel.speedup)] : []);
  return contests(filtered(allRows, choices()), ratioOf).flatMap((contest) => contest.standings.map((standing) => [
    [contest.subject, contest.place, standing.name].join("/"),
    [standing.rows.length, standing.wins, standing.ties, standing.noisy,
     ...duel(standing.againstFirst), ...duel(standing.againstBaseline), ...ends(standing.meanTime)],
  ]));
}"""


def numbers_of(standing):
    duels = filter(None, [standing.against_first, standing.against_baseline])
    counts = [standing.finished, standing.wins, standing.ties, standing.noisy]
    compared = [
        number for duel in duels for number in [duel.cases, duel.faster, duel.slower, duel.paired, *duel.speedup]
    ]
    return [*counts, *compared, *(standing.mean_s or [])]


def random_filters(history, rng):
    columns = rng.sample(["place", "library", "dtype"], rng.randint(1, 2))
    choices = {column: sorted(set(rng.choices(history[column].tolist(), k=3))) for column in columns}
    return choices | ({"case": rng.choice(["6x8", "2", "4"])} if rng.random() < 0.4 else {})


def passing(history, choices):
    for column, wanted in choices.items():
        titles = history["workload"] + " " + history["dtype"] + " " + history["case"]
        history = history[titles.str.contains(wanted) if column == "case" else history[column].isin(wanted)]
    return history


def varied(row):
    """On one system the libraries took turns, and another's results were published with no interval."""
    if row.hardware == "Chip One":
        return replace(row, visits=[replace(visit, round_id=1 + turn) for turn, visit in enumerate(row.visits)])
    if row.hardware == "Chip Three" and row.status == "ok":
        provenance = json.dumps(json.loads(row.provenance) | {"method": None})
        published = {"source": "a paper", "value": row.call_s, "unit": "s", "better": "lower", "runs": []}
        return replace(row, visits=[], provenance=provenance, **published)
    return row


@pytest.mark.parametrize("seed", [5, 6, 9])
def test_answers_and_rankings_are_those_of_the_filtered_history(project, read, write, monkeypatch, seed):
    append = Store.append
    monkeypatch.setattr(Store, "append", lambda store, rows: append(store, list(map(varied, rows))))
    random_history(seed)
    history, reader, rng = write(), read(), random.Random(seed)
    for choices in [{}, *(random_filters(history, rng) for _ in range(3))]:
        reader.go(**choices)
        reader.page.evaluate("dispatchEvent(new Event('beforeprint'))")  # shows every answer
        expected = contests(left := passing(history, choices))
        assert sorted(reader.texts(".card .headline")) == sorted(map(wording.headline, expected))
        counts = tally(left)
        assert counts.asked == 0 or reader.texts(".tally li")[0].startswith(f"{counts.passed} of {counts.asked} ")

        standings = {
            f"{contest.subject}/{contest.place}/{standing.name}": pytest.approx(numbers_of(standing), rel=1e-5)
            for contest in expected
            for standing in contest.standings
        }
        found = dict(reader.page.evaluate(CONCLUSIONS))
        assert found == standings
        assert sorted(found, key=group) == sorted(standings, key=group)


def group(name):
    """Sorting by this keeps the order within each contest."""
    return name.rpartition("/")[0]
