// Buttons that download or copy something.

import { button, make } from "#dom";

const CONFIRMATION_MS = 1500;

/** `formats` maps a label to its suffix and a function that gives the content, perhaps as a promise. */
export function downloads(name, formats) {
  const save = async (suffix, content) => {
    const href = URL.createObjectURL(new Blob([await content()]));
    make("a", { href, download: `${name.replace(/[^\p{L}\p{N}]+/gu, "-").toLowerCase()}.${suffix}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const buttons = Object.entries(formats).map(([label, [suffix, content]]) =>
    button(label, () => save(suffix, content), { "aria-label": `Download ${name} as ${label}` }),
  );
  return make("div", { className: "actions" }, "Download", buttons);
}

/** `source` is the element whose text is copied. If the browser refuses, that text is selected instead. */
export function copyButton(label, source) {
  const copy = button(label, async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(source);
      copy.textContent = "Selected: now copy it";
    }
    setTimeout(() => copy.replaceChildren(label), CONFIRMATION_MS);
  });
  copy.ariaLive = "polite";
  return make("div", { className: "actions" }, copy);
}

export function command(text) {
  const block = make("pre", {}, text);
  return make("div", { className: "command" }, block, copyButton("Copy command", block));
}
