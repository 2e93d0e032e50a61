// The ranked list and the answers so far, a page at a time.

import {
  $, MARKS, WORDS, count, element, moment, once, percent, plural, setTexts, warn,
} from "./dom.js";
import { get } from "./server.js";

const THUMBNAIL = { width: 130, height: 34 };
const CHOSEN = { given: "given at the start", user: "your choice", audit: "audit" };

let shown = null;
let latest = 0;

/** The next list starts from its top. */
export function forgetPlace() {
  if (shown) shown = { ...shown, forgotten: true };
}

/** `actions` has open(series) and answer(series, action, seen). */
export function showList(kind, state, actions) {
  const same = shown?.kind === kind && !shown.forgotten;
  if (!same) {
    $("find").value = "";
    $("rows").replaceChildren();
    $("list-scroll").scrollTo(0, 0);
  }
  shown = { kind, state, actions, offset: same ? shown.offset : 0 };
  return load();
}

async function load() {
  const [{ kind, state, offset }, request] = [shown, ++latest];
  let list;
  try {
    list = await get(`list/${kind}`, { offset, find: $("find").value });
  } catch (error) {
    return warn("Cannot load the list.", error.message);
  }
  if (request !== latest) return;
  const [title, note] = heading(kind, state, list);
  const end = offset + list.rows.length;
  const range = list.total ? `${count(offset + 1)} to ${count(end)} of ${count(list.total)}` : "";
  setTexts({ "list-title": title, "list-note": note, range });
  const pictured = state.channels.slice(0, list.rows[0]?.thumbnail.length ?? 0);
  const detail = kind === "answers" ? "Answered" : state.positives ? "Probability" : "";
  $("list-head").replaceChildren(
    ...[kind === "ranked" ? "#" : "", "Series", ...pictured, detail, "Your label"].map((text) =>
      element("th", { className: "clip", title: text }, text),
    ),
  );
  $("rows").replaceChildren(...list.rows.map((row) => tableRow(row, list.seen)));
  $("list-empty").hidden = list.total > 0;
  $("previous").disabled = !offset;
  $("next").disabled = end >= list.total;
  $("previous").onclick = () => turnTo(Math.max(0, offset - list.page));
  $("next").onclick = () => turnTo(end);
}

function turnTo(offset) {
  shown.offset = offset;
  load().then(() => $("list-scroll").scrollTo(0, 0));
}

function heading(kind, state, { doubtful }) {
  if (kind === "answers") {
    const doubts = `${plural(doubtful, "answer")} may be worth another look.`;
    return ["Your answers", doubtful ? doubts : "Open a series to see it, or correct it here."];
  }
  return state.positives
    ? ["Ranked list", "The likeliest positives come first."]
    : ["Pick a first positive", "Open a series to see it large, or press ✓ on one that you know."];
}

function tableRow(row, seen) {
  const { kind, actions } = shown;
  const open = () => actions.open(row.series);
  const choices = ["yes", "no"].map((action) =>
    element(
      "button",
      {
        className: action,
        ariaPressed: row.action === action,
        ariaLabel: `${row.series} is ${WORDS[action]}`,
        onclick: once(() => actions.answer(row.series, action, seen)),
      },
      row.action === action ? `${MARKS[action]} ${WORDS[action]}` : MARKS[action],
    ),
  );
  const cells = [
    element("span", { className: "quiet" }, kind === "ranked" ? count(row.rank) : ""),
    element("button", { className: "link clip", title: row.series, onclick: open }, row.series),
    ...row.thumbnail.map((heights) => thumbnail(heights, open)),
    kind === "ranked" ? probability(row) : answered(row),
    element("div", { className: "joined" }, ...choices),
  ];
  const className = row.doubt ? "doubtful" : "";
  return element("tr", { className }, ...cells.map((cell) => element("td", {}, cell)));
}

function probability({ probability, predicted, action }) {
  const labelled = action === "yes" || action === "no";
  if (labelled || probability === null) {
    return element("span", { className: "quiet" }, labelled ? "labelled" : "");
  }
  const verdict = `${predicted ? "positive" : "negative"}${action ? ", skipped" : ""}`;
  return element(
    "div",
    { className: "probability" },
    element("b", {}, percent(probability)),
    element("progress", { value: probability, className: predicted ? "yes" : "no" }),
    element("span", { className: "quiet" }, verdict),
  );
}

function answered({ action, time, chosen_by, doubt }) {
  const how = action === "skip" ? "skipped" : (CHOSEN[chosen_by] ?? "asked");
  const note = doubt
    ? element("b", {}, "⚠ Doubtful: your other answers disagree")
    : element("span", { className: "quiet" }, how);
  return element("div", { className: "answered" }, moment(time), note);
}

function thumbnail(heights, onclick) {
  const { width, height } = THUMBNAIL;
  const [svg, line] = ["svg", "polyline"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  const step = width / Math.max(heights.length - 1, 1);
  const points = heights.map((y, x) => `${x * step},${height * (1 - y / 100)}`);
  line.setAttribute("points", points.join(" "));
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.setAttribute("preserveAspectRatio", "none");
  svg.append(line);
  return Object.assign(svg, { onclick, ariaHidden: true });
}

$("find").addEventListener("input", () => turnTo(0));
