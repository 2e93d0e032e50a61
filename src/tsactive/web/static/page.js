// The page: its state, its views and its keys.

import { showAudit } from "./audit.js";
import * as charts from "./charts.js";
import { $, MARKS, WORDS, all, count, once, setTexts, warn } from "./dom.js";
import { forgetPlace, showList } from "./lists.js";
import { download, get, post, values } from "./server.js";
import { followProgress, showCounts } from "./sidebar.js";

const LABELS = { yes: true, no: false, skip: null };
const CONFLICT = 409;

let state = null;
let view = "label";
let returnTo = null; // the list from which the series on screen was opened
let busy = false;

/** One thing at a time, so that a key never answers a series that is not yet on screen. */
async function exclusively(task) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  try {
    await task();
  } catch (error) {
    warn("Cannot load the page.", error.message);
  } finally {
    document.body.ariaBusy = busy = false;
  }
}

const goTo = (nextView, query) =>
  exclusively(async () => {
    returnTo = query ? view : null;
    await render(await get("state", query), nextView);
  });

const save = (path, change, chooseView = () => view) =>
  exclusively(async () => {
    let next;
    setTexts({ status: "Saving…" });
    try {
      next = await post(path, { stamp: state.stamp, seen: state.seen, ...change });
    } catch (error) {
      setTexts({ status: "⚠ Not saved" });
      warn("Not saved.", error.message);
      const current = error.status === CONFLICT && (await get("state").catch(() => null));
      return current && render(current, view);
    }
    setTexts({ status: `✓ Saved in ${next.file}` });
    $("alert").hidden = true;
    const nextView = chooseView(next);
    returnTo = null;
    await render(next, nextView);
  });

function answer(action) {
  if (view !== "label" || !state?.question) return;
  const { series, chosen_by } = state.question;
  save("answer", { series, chosen_by, label: LABELS[action] }, (next) => {
    if (chosen_by === "audit" && !next.audit.left) return "audit";
    return !state.positives && next.positives ? "label" : (returnTo ?? "label");
  });
}

const listActions = {
  open: (series) => goTo("label", { series }),
  answer: (series, action, seen) =>
    save("answer", { series, seen, label: LABELS[action] }, (next) =>
      !state.positives && next.positives ? "label" : view,
    ),
};

async function render(next, nextView) {
  const { series: asked, positive, negative } = (nextView === "label" && next.question) || {};
  const load = (id) => (typeof id === "string" ? values(id, next) : null);
  const series = await Promise.all([asked, positive, negative].map(load));

  // Nothing is awaited from here on, so the titles, the plots and the keys change together.
  if (state?.stamp !== next.stamp) introduce(next);
  [state, view] = [next, nextView];
  for (const tab of all("[data-view]")) tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  for (const button of all("[data-download]")) button.disabled = !state.positives;
  $("label").hidden = view !== "label";
  $("audit").hidden = view !== "audit";
  $("list").hidden = view !== "ranked" && view !== "answers";
  showCounts(state);
  if (view === "label") showQuestion(series);
  else if (view === "audit") showAudit(state);
  else showList(view, state, listActions);
  requestAnimationFrame(() => setTimeout(followProgress, 0, state));
}

function introduce({ data, file, size, channels }) {
  document.title = `${data ?? file} · tsactive`;
  setTexts({ data: `${data ?? file} · ${count(size)} series`, status: `Saving to ${file}` });
  charts.setChannels(channels);
}

function showQuestion(series) {
  const { question, undoable } = state;
  $("plots").hidden = !question;
  $("finished").hidden = Boolean(question);
  for (const action of Object.keys(LABELS)) $(action).disabled = !question;
  $("undo").disabled = !undoable;
  setTexts({
    prompt: question ? "Is this series positive?" : "Nothing is left to ask",
    context: question ? context(question) : "",
    question: question?.series ?? "",
    positive: question?.positive ?? "(none yet)",
    negative: question?.negative ?? "(none yet)",
    last: undoable
      ? `Last: ${undoable.series} ${MARKS[undoable.action]} ${WORDS[undoable.action]}`
      : "",
  });
  if (question) charts.show(series);
}

function context({ chosen_by, action }) {
  if (chosen_by === "audit") return `Audit: ${count(state.audit.left)} to go. A goal pauses it.`;
  if (chosen_by === "order") return "In the file's order, until you find a first positive.";
  if (chosen_by !== "user") return "";
  return `${action ? `Marked as ${WORDS[action]}. ` : ""}Esc goes back to the list.`;
}

const undo = () => state?.undoable && save("undo", {});

const KEYS = {
  y: () => answer("yes"),
  n: () => answer("no"),
  s: () => answer("skip"),
  u: undo,
  escape: () => returnTo && goTo(returnTo),
  "+": () => charts.zoom(2),
  "=": () => charts.zoom(2),
  "-": () => charts.zoom(0.5),
  0: charts.resetZoom,
  arrowleft: () => charts.pan(-1),
  arrowright: () => charts.pan(1),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.target.matches("input")) {
    if (event.target.type === "search" && key === "enter") event.target.blur();
    return;
  }
  if (!KEYS[key] || view !== "label" || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) KEYS[key](); // a held key must not answer again
});

for (const action of Object.keys(LABELS)) $(action).onclick = once(() => answer(action));
for (const tab of all("[data-view]")) {
  tab.onclick = () => {
    forgetPlace();
    goTo(tab.dataset.view);
  };
}
for (const goal of all(".goal")) {
  goal.onclick = () => save("strategy", { strategy: goal.dataset.strategy });
}
for (const button of all("[data-download]")) {
  button.onclick = () =>
    download(`ranked.${button.dataset.download}`).catch((error) =>
      warn("Cannot download.", error.message),
    );
}
// After a click, Space and Enter must not press the same button unnoticed.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
$("undo").onclick = undo;
$("dismiss").onclick = () => ($("alert").hidden = true);
$("audit-form").onsubmit = (event) => {
  event.preventDefault();
  save("audit", { size: event.target.elements.size.valueAsNumber }, () => "label");
};

exclusively(async () => {
  const first = await get("state");
  await render(first, first.positives ? "label" : "ranked");
});
