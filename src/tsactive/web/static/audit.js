// The audit's estimates with their intervals.

import { $, count, element, moment, percent, setTexts, warn } from "./dom.js";
import { get } from "./server.js";

export async function showAudit(state) {
  const { left } = state.audit;
  $("audit-size").hidden = left > 0;
  $("audit-start").disabled = !state.positives;
  setTexts({ "audit-start": left ? `Continue: ${count(left)} to go` : "Start an audit" });
  let report;
  try {
    report = await get("audit");
  } catch (error) {
    return warn("Cannot load the audit.", error.message);
  }
  if (!report.answered) return $("intervals").replaceChildren();
  $("intervals").replaceChildren(
    interval("Precision", "How many predicted positives are real", report.precision),
    interval("Recall", "How many real positives are predicted", report.recall),
    interval("Positives", `Among all ${count(state.size)} series`, report.positives, state.size),
  );
  const basis = `From ${count(report.answered)} of the ${count(report.size)} series drawn`;
  setTexts({ "audit-note": `${basis} on ${moment(report.time)}.` });
}

function interval(name, meaning, [estimate, low, high], total) {
  const [text, at] = [total ? count : percent, (value) => percent(value / (total ?? 1), 2)];
  const [band, mark] = [element("span", {}), element("i", {})];
  Object.assign(band.style, { left: at(low), width: at(high - low) });
  mark.style.left = at(estimate);
  return element(
    "div",
    { className: "interval" },
    element("h3", {}, name),
    element("b", {}, text(estimate)),
    element("div", { className: "track" }, band, mark),
    element("p", {}, `95% interval: ${text(low)} to ${text(high)}`),
    element("p", { className: "quiet" }, meaning),
  );
}
