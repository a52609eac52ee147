// Tables as CSV and LaTeX. A table is a list of lines, of which the first has the headings.

/** Text that a spreadsheet would run as a formula gets an apostrophe first, as in base/spreadsheets.py. */
export function csv(lines) {
  const cell = (value) => {
    if (typeof value !== "string") return Number.isNaN(value) ? "" : String(value ?? "");
    const text = value.replace(/^[=+\-@\t\r]/, "'$&");
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return lines.map((line) => `${line.map(cell).join(",")}\n`).join("");
}

/** `rules` comes from Python: how to write each character, and how many rows fit one page. */
export function latex(lines, isNumeric, rules) {
  const cell = (text) =>
    [...text.normalize().replace(/\s+/g, " ").trim()]
      .map((character) => rules.characters[character] ?? character)
      .join("")
      .replace(/-(?=-)/g, "-{}");
  const [head, ...body] = lines.map((line) => `${line.map(cell).join(" & ")} \\\\`);
  const [kind, ...repeat] = body.length > rules.longTable ? ["longtable", "\\endhead"] : ["tabular"];
  const start = `\\begin{${kind}}{${isNumeric.map((is) => (is ? "r" : "l")).join("")}}`;
  return [start, "\\toprule", head, "\\midrule", ...repeat, ...body, "\\bottomrule", `\\end{${kind}}`, ""].join("\n");
}
