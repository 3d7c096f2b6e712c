"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
// Colours that stay apart under the common kinds of colour blindness.
const PALETTES = {
  light: ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b8860b", "#56b4e9", "#6f4fb3", "#555555"],
  dark: ["#56b4e9", "#ff9750", "#35cfa0", "#e79ac6", "#f0e442", "#7c9cff", "#b79cf5", "#bbbbbb"],
};
const DASHES = ["solid", "dash", "dot", "dashdot"];
const MARK_SYMBOLS = { note: "circle-open", warning: "triangle-up", critical: "x", lesson: "diamond" };
// Past this many, a chart is drawn only when it comes into view.
const DRAWN_AT_ONCE = 24;

const control = (id) => document.getElementById(id);
const elements = [...document.querySelectorAll(".chart")];
const stale = new Set(elements);
const inView = new Set();
const systemDark = matchMedia("(prefers-color-scheme: dark)");
const style = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

function colourOf(run) {
  const palette = PALETTES[document.documentElement.dataset.theme];
  return palette[data.runs[run].colour % palette.length];
}

// Plotly reads a little HTML, and %{...}, in its labels.
const literal = (text) => text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);

// An exponential moving average that is not pulled towards its start, as in TensorBoard.
function smoothed(values, weight) {
  let total = 0;
  let share = 0;
  return values.map((value) => {
    total = weight * total + (1 - weight) * value;
    share = weight * share + (1 - weight);
    return total / share;
  });
}

function markTrace(line, shown, colour) {
  const heightAt = (step) => shown.y[Math.max(0, shown.x.findLastIndex((x) => x <= step))];
  return {
    meta: "marks",
    x: line.marks.map((mark) => mark.step),
    y: line.marks.map((mark) => heightAt(mark.step)),
    text: line.marks.map((mark) => (mark.kind === "note" ? "" : literal(mark.label))),
    hovertext: line.marks.map((mark) => `<b>${literal(mark.label)}</b><br>${literal(mark.text).replace(/(.{50,}?) /g, "$1<br>")}`),
    hoverinfo: "text",
    mode: "markers+text",
    textposition: line.marks.map((mark, index) => (index % 2 ? "bottom right" : "top right")),
    textfont: { size: 11, color: colour },
    cliponaxis: false,
    marker: { size: 11, color: colour, symbol: line.marks.map((mark) => MARK_SYMBOLS[mark.kind]), line: { width: 1, color: style("--page") } },
  };
}

function tracesOf(line) {
  const colour = colourOf(line.run);
  const weight = line.stairs ? 0 : Number(control("smoothing").value);
  const shown = weight ? { x: line.means.x, y: smoothed(line.means.y, weight) } : line.raw;
  const faint = { mode: "lines", hoverinfo: "skip" };
  const traces = [];
  if (line.band && control("bands").checked) {
    traces.push({ ...faint, ...line.band[0], meta: "band", line: { width: 0 } });
    traces.push({ ...faint, ...line.band[1], meta: "band", line: { width: 0 }, fill: "tonexty", fillcolor: `${colour}1c` });
  }
  if (weight) traces.push({ ...faint, ...line.raw, meta: "raw", opacity: 0.3, line: { color: colour, width: 1 } });
  const dash = DASHES[Math.floor(data.runs[line.run].colour / PALETTES.light.length) % DASHES.length];
  traces.push({
    ...shown,
    meta: "curve",
    mode: shown.x.length > 1 ? "lines" : "markers",
    marker: { color: colour },
    line: { color: colour, width: 2, dash, shape: line.stairs ? "hv" : "linear" },
    hovertemplate: `${literal(data.runs[line.run].name)}<br>%{y:.4~g} at step %{x:,}<extra></extra>`,
  });
  if (line.marks.length && shown.x.length && control("marks").checked) traces.push(markTrace(line, shown, colour));
  return traces;
}

function draw(element) {
  if (!stale.delete(element)) return;
  const chart = data.charts[elements.indexOf(element)];
  const isShown = (line) => document.querySelector(`#legend input[data-run="${line.run}"]`).checked;
  const axis = { gridcolor: style("--line"), linecolor: style("--line"), zeroline: false, automargin: true };
  Plotly.react(
    element,
    chart.lines.filter(isShown).flatMap(tracesOf),
    {
      margin: { l: 48, r: 16, t: 12, b: 40 },
      paper_bgcolor: style("--page"),
      plot_bgcolor: style("--page"),
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: style("--quiet") },
      xaxis: { ...axis, title: { text: chart.xTitle, standoff: 6 }, rangemode: "tozero" },
      yaxis: { ...axis, exponentformat: "e" },
      showlegend: false,
      hovermode: "closest",
      uirevision: "keep the zoom",
    },
    {
      responsive: true,
      displaylogo: false,
      showTips: false,
      modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
      toImageButtonOptions: { format: "svg", filename: "chart" },
    },
  );
}

function update() {
  const theme = control("theme").value;
  document.documentElement.dataset.theme = theme === "auto" ? (systemDark.matches ? "dark" : "light") : theme;
  control("smoothing-value").textContent = Number(control("smoothing").value).toFixed(2);
  for (const swatch of document.querySelectorAll(".swatch")) swatch.style.background = colourOf(swatch.dataset.run);
  for (const element of elements) stale.add(element);
  for (const element of inView) draw(element);
}

const observer = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) inView[isIntersecting ? "add" : "delete"](target);
    for (const element of inView) draw(element);
  },
  { rootMargin: "300px" },
);
for (const element of elements) observer.observe(element);
control("controls").addEventListener("input", update);
control("controls").addEventListener("change", () => elements.slice(0, DRAWN_AT_ONCE).forEach(draw));
systemDark.addEventListener("change", update);
addEventListener("beforeprint", () => elements.forEach(draw));
update();
elements.slice(0, DRAWN_AT_ONCE).forEach(draw);
