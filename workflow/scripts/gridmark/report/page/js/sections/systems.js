// The hardware and software of each system.

import { note } from "#dom";
import { report } from "#report";
import { distinct } from "#results";
import { narrowed, table } from "#table";

const MOST_COLUMNS = 4;
const LIBRARY = "Library "; // how analysis/comparisons.py begins the name of a fact about one

export function systems({ rows }) {
  const [present, libraries] = [distinct(rows, "place"), distinct(rows, "library")];
  const places = report.places.filter((place) => present.includes(place));
  const value = (fact, place) => fact.values[report.places.indexOf(place)];
  const values = (fact) => new Set(places.map((place) => value(fact, place)).filter(Boolean));
  const isOfOtherLibrary = ({ name }) => name.startsWith(LIBRARY) && !libraries.includes(name.slice(LIBRARY.length));
  const facts = report.facts.filter((fact) => values(fact).size && !isOfOtherLibrary(fact));
  const differs = (fact) => values(fact).size > 1;
  const name = { title: "Fact", text: (fact) => fact.name, show: (fact) => [fact.name, differs(fact) && " ≠"] };
  const column = (place) => ({ title: place, text: (fact) => value(fact, place), className: "long" });
  const options = { atOnce: 60, rowClass: (fact) => (differs(fact) ? "differs" : "") };
  return [
    places.length > 1 && note("≠ marks what differs."),
    narrowed(places, MOST_COLUMNS).map((some) => table("systems", facts, [name, ...some.map(column)], options)),
  ];
}
