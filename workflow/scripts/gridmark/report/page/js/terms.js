// Words that explain themselves where they stand. The explanations are the entries of the page's glossary.

import { fill, make } from "#dom";

const explanation = document.getElementById("explanation");
const MARGIN = 8;

/** `name` is the glossary's entry. Without one, the text stays plain. */
export function term(name, text = name) {
  const entry = document.getElementById(`term-${name}`);
  if (!entry) return text;
  const meaning = entry.nextElementSibling.textContent;
  return explained(text, entry.textContent, meaning);
}

/** A sentence in which these words explain themselves. */
export function withTerm(sentence, name, words) {
  return sentence.split(words).map((part, index) => [index > 0 && term(name, words), part]);
}

/** Text that shows more when it is hovered, tapped or pressed. */
function explained(text, title, meaning) {
  const show = () => {
    // A modal dialog makes all that lies outside it inert.
    (word.closest("dialog") ?? document.body).append(fill(explanation, make("b", {}, title), " ", meaning));
    explanation.showPopover();
    const { left, top, bottom } = word.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = explanation;
    explanation.style.left = `${Math.max(MARGIN, Math.min(left, innerWidth - width - 2 * MARGIN))}px`;
    explanation.style.top = `${bottom + height + 2 * MARGIN < innerHeight ? bottom + MARGIN : top - height - MARGIN}px`;
  };
  const hide = () => explanation.hidePopover();
  // Unlike a button, a span breaks across lines with the sentence around it.
  const properties = { className: "term", role: "button", tabIndex: 0, "aria-description": meaning };
  const word = make("span", { ...properties, onclick: show, onblur: hide }, text);
  word.onkeydown = (event) => {
    if (![" ", "Enter"].includes(event.key)) return;
    event.preventDefault();
    show();
  };
  word.onpointerenter = ({ pointerType }) => pointerType === "mouse" && show();
  word.onpointerleave = ({ pointerType }) => pointerType === "mouse" && hide();
  return word;
}

addEventListener("scroll", () => explanation.hidePopover(), { passive: true });
