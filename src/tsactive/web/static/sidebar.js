// The goal, the counts and the advice to stop.

import { $, MARKS, all, count, element, percent, plural, setTexts } from "./dom.js";
import { get } from "./server.js";

let waiting = null;
let busy = false;

export function showCounts(state) {
  const { positives, negatives, skipped, size } = state;
  setTexts({
    positives: count(positives),
    negatives: count(negatives),
    skipped: count(skipped),
    unseen: count(Math.max(0, size - positives - negatives - skipped)),
  });
  $("recent").replaceChildren(
    ...state.recent.map((action) => element("span", { className: action }, MARKS[action])),
  );
  const auditing = state.audit.running && state.audit.left > 0;
  for (const goal of all(".goal")) {
    goal.ariaPressed = !auditing && goal.dataset.strategy === state.strategy;
  }
}

/** This is slower than a question, so it trails them with one request at a time. */
export async function followProgress(state) {
  waiting = state;
  if (busy) return;
  busy = true;
  while (waiting) {
    const { question, strategy } = waiting;
    waiting = null;
    const query = question ? { question: question.series } : {};
    showProgress(await get("progress", query).catch(() => ({})), strategy);
  }
  busy = false;
}

function showProgress(progress, strategy) {
  const { predicted, answers, change, window, tolerance, run, run_needed, advice } = progress;
  $("progress").hidden = predicted === undefined;
  setTexts({ predicted: $("progress").hidden ? "–" : count(predicted) });
  if ($("progress").hidden) return;

  const searching = strategy === "search";
  // Each tenfold fall in the change moves the meter equally far.
  const calm = Math.log(Math.max(change, tolerance)) / Math.log(tolerance);
  $("meter").value = searching ? run / run_needed : calm * Math.min(1, answers / window);
  $("progress").classList.toggle("done", Boolean(advice));
  const target = searching
    ? `${plural(run, "negative")} in a row. Stop at ${run_needed}.`
    : `Stop once ${window} answers move the predictions by ${percent(tolerance)} at most.`;
  const span = plural(Math.min(answers, window), "answer");
  setTexts({
    verdict: advice ? "✓ You can stop" : "Keep going",
    advice: advice ?? target,
    settled: answers ? `Predictions moved ${percent(change, 1)} in the last ${span}.` : "",
  });
}
