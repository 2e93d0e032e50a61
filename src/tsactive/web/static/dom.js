// Building the page. Text is only ever appended as text, never parsed as markup.

export const $ = (id) => document.getElementById(id);
export const all = (selector) => [...document.querySelectorAll(selector)];

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function setTexts(texts) {
  for (const [id, text] of Object.entries(texts)) $(id).textContent = text;
}

/** A double click must not also answer whatever has taken the first one's place. */
export const once = (action) => (event) => event.detail > 1 || action();

export const count = (number) => Math.round(number).toLocaleString("en");
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const moment = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const MARKS = { yes: "✓", no: "✕", skip: "–" };
export const WORDS = { yes: "positive", no: "negative", skip: "skipped" };

export function warn(title, text) {
  setTexts({ "alert-title": `⚠ ${title}`, "alert-text": text });
  $("alert").hidden = false;
}
