// A row for each channel and a column for each series, zoomed together. Only the rows in view are
// drawn, so that the number of channels does not matter.

import { $, element } from "./dom.js";

const ROLES = ["question", "yes", "no"];
const LEAST_ROW = 95;
const MOST_ROW = 420;
const CAPTION = 22;
const Y_AXIS = 76;
const X_AXIS = 28;
const [LEFT, RIGHT] = [10, 16];
const FONT = "11px system-ui, sans-serif";
const WHOLE_STEPS = [...Array(9).keys()].flatMap((power) => [1, 2, 5].map((m) => m * 10 ** power));

const scroller = $("channels");
let rows = [];
let stepAxes = [];
let series = [null, null, null];
let steps = new Float64Array();
let view = [0, 1];
let version = 0;
let theme;

export function setChannels(names) {
  destroyCharts();
  rows = names.map((name, channel) => {
    const readouts = ROLES.map(() => element("span", { className: "readout" }));
    const cells = ROLES.map((role, column) => {
      const title = column ? [] : [element("b", { className: "clip", title: name }, name)];
      const caption = element("div", { className: "caption" }, ...title, readouts[column]);
      return element("div", { className: `cell ${role}` }, caption);
    });
    const node = element("div", { className: "columns" }, ...cells);
    return { name, channel, node, cells, readouts, charts: null, range: [0, 1], drawn: -1 };
  });
  scroller.replaceChildren(...rows.map((row) => row.node));
  $("steps").replaceChildren(...ROLES.map(() => element("div", { className: "cell" })));
  $("channel-filter").hidden = names.length <= 6;
}

/** Show the question and its neighbours, each an array of channels or null. */
export function show(threeSeries) {
  series = threeSeries;
  const length = Math.max(...series.map((one) => one?.[0].length ?? 0));
  if (length !== steps.length) steps = Float64Array.from({ length }, (_, step) => step);
  if (!stepAxes.length) layOut();
  resetZoom();
}

export const resetZoom = () => setView(0, Infinity);

export function zoom(factor) {
  const [middle, half] = [(view[0] + view[1]) / 2, (view[1] - view[0]) / factor / 2];
  setView(middle - half, middle + half);
}

export function pan(direction) {
  const shift = (direction * (view[1] - view[0])) / 4;
  setView(view[0] + shift, view[1] + shift);
}

function setView(from, to) {
  const last = Math.max(steps.length - 1, 1);
  const span = Math.min(Math.max(to - from, 2), last);
  const start = Math.max(0, Math.min(from, last - span));
  view = [start, start + span];
  version++;
  $("zoom-reset").disabled = $("zoom-out").disabled = span === last;
  for (const axis of stepAxes) axis.setData([[0, last]]);
  drawVisible();
}

function layOut() {
  if (!scroller.clientHeight || !steps.length) return;
  const style = getComputedStyle(document.body);
  theme = (name) => style.getPropertyValue(`--${name}`).trim();
  const wanted = $("channel-filter").value.trim().toLowerCase();
  destroyCharts();
  for (const row of rows) row.node.hidden = !row.name.toLowerCase().includes(wanted);
  const share = scroller.clientHeight / rows.filter((row) => !row.node.hidden).length;
  const height = Math.floor(Math.min(Math.max(share, LEAST_ROW), MOST_ROW));
  scroller.style.setProperty("--row", `${height}px`);
  stepAxes = [...$("steps").children].map(stepAxis);
  drawVisible();
}

function destroyCharts() {
  for (const chart of [...stepAxes, ...rows.flatMap((row) => row.charts ?? [])]) chart.destroy();
  for (const row of rows) Object.assign(row, { charts: null, drawn: -1 });
  stepAxes = [];
}

function drawVisible() {
  const top = scroller.scrollTop;
  const bottom = top + scroller.clientHeight;
  const due = rows.filter(({ node, drawn }) => {
    const inView = node.offsetTop < bottom && node.offsetTop + node.offsetHeight > top;
    return inView && !node.hidden && drawn !== version;
  });
  for (const row of stepAxes.length ? due : []) {
    const lines = series.map((one) => one?.[row.channel] ?? new Float64Array());
    Object.assign(row, { range: sharedRange(lines), drawn: version });
    row.charts ??= row.cells.map((cell, column) => channelChart(row, cell, column));
    lines.forEach((line, column) => {
      // Lines wider than a pixel are slow to draw where they are dense.
      const dense = view[1] - view[0] > 500;
      row.charts[column].series[1].width = dense ? 1 / devicePixelRatio : column ? 1.5 : 2;
      row.charts[column].setData([steps.subarray(0, line.length), line]);
    });
  }
}

function sharedRange(lines) {
  let [low, high] = [Infinity, -Infinity];
  for (const line of lines) {
    for (const value of line.subarray(Math.floor(view[0]), Math.ceil(view[1]) + 1)) {
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  // A range too narrow for floating point would leave no room for ticks.
  const margin = Math.max((high - low) * 0.06, Math.abs(high) * 1e-9, 1e-14);
  const room = high > low ? margin : Math.abs(high) * 0.1 || 1;
  return [low - room, high + room];
}

function channelChart(row, cell, column) {
  const grid = { stroke: theme("grid"), width: 1 };
  const colour = theme(ROLES[column]);
  const options = {
    width: cell.clientWidth,
    height: cell.clientHeight - CAPTION,
    padding: [6, RIGHT, 5, column ? LEFT : 0],
    legend: { show: false },
    scales: { x: { time: false, range: () => view }, y: { range: () => row.range } },
    axes: [
      { size: 0, values: () => [], ticks: { show: false }, incrs: WHOLE_STEPS, space: 60, grid },
      {
        size: column ? 0 : Y_AXIS,
        values: (_, ticks) => ticks.map((tick) => (column ? "" : short(tick))),
        space: (_, axis, min, max, height) => Math.min(height / 4, 30),
        font: FONT,
        stroke: theme("quiet"),
        ticks: { show: false },
        grid,
      },
    ],
    series: [
      {},
      {
        stroke: colour,
        points: { show: (chart) => chart.data[0].length === 1, fill: colour },
      },
    ],
    cursor: {
      y: false,
      drag: { setScale: false, dist: 4 },
      sync: { key: "steps", filters: { pub: (type) => type === "mousemove" } },
      bind: { dblclick: () => resetZoom },
    },
    hooks: {
      setSelect: [zoomToSelection],
      setCursor: [
        ({ cursor: { idx, left }, data }) => {
          const value = left >= 0 ? data[1]?.[idx] : undefined;
          row.readouts[column].textContent =
            value === undefined ? "" : `${+value.toPrecision(9)} at step ${idx}`;
        },
      ],
    },
  };
  return new uPlot(options, [[], []], cell);
}

function stepAxis(cell, column) {
  const options = {
    width: cell.clientWidth,
    height: X_AXIS,
    padding: [0, RIGHT, 0, column ? LEFT : Y_AXIS],
    legend: { show: false },
    scales: { x: { time: false, range: () => view } },
    axes: [
      {
        size: X_AXIS - 1,
        incrs: WHOLE_STEPS,
        space: 60,
        font: FONT,
        stroke: theme("quiet"),
        values: (_, ticks) => ticks.map(String),
        grid: { show: false },
        ticks: { stroke: theme("line"), width: 1, size: 4 },
      },
      { show: false },
    ],
    series: [{}],
    cursor: { show: false },
  };
  return new uPlot(options, [view], cell);
}

function zoomToSelection(chart) {
  const { left, width } = chart.select;
  if (!width) return;
  chart.setSelect({ width: 0, height: 0 }, false);
  setView(chart.posToVal(left, "x"), chart.posToVal(left + width, "x"));
}

function short(tick) {
  const rounded = +tick.toPrecision(12);
  const forms = [String(rounded), rounded.toExponential()];
  return forms[0].length > 7 && forms[1].length < forms[0].length ? forms[1] : forms[0];
}

scroller.addEventListener("scroll", drawVisible);
new ResizeObserver(layOut).observe(scroller);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", layOut);
$("channel-filter").addEventListener("input", layOut);
$("zoom-in").onclick = () => zoom(2);
$("zoom-out").onclick = () => zoom(0.5);
$("zoom-reset").onclick = resetZoom;
