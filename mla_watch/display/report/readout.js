// What hover says. Plotly's own box is cut off at the chart's edge, and this one is bounded only by the window.
const READOUT_GAP = 14;
// With more marks than this under the pointer, they are only named.
const MOST_EXPLAINED_MARKS = 3;

function readoutRow(text, colour) {
  const row = document.createElement("div");
  row.textContent = text;
  if (colour) row.style.borderColor = colour;
  return row;
}

function readoutRows(points) {
  const curves = points.filter((point) => point.data.meta === "curve").sort((a, b) => a.curveNumber - b.curveNumber);
  const marks = points.filter((point) => point.data.meta !== "curve");
  const step = (point) => point.x.toLocaleString("en-US");
  // Runs may log at different steps. The commonest heads the box.
  const [[heading]] = groupedBy([...curves, ...marks], ({ x }) => x).sort((a, b) => b.length - a.length);
  const where = (point) => (point.x === heading.x ? "" : ` at ${step(point)}`);
  const why = ({ customdata: { text } }) => (text && marks.length <= MOST_EXPLAINED_MARKS ? `: ${text}` : "");
  return [
    readoutRow(`At ${step(heading)}`),
    ...curves.map((point) => readoutRow(`${point.data.hovertext}: ${point.customdata}${where(point)}`, point.data.marker.color)),
    ...marks.map((point) => readoutRow(point.customdata.title + where(point) + why(point), point.data.marker.color)),
  ];
}

function showReadout({ points, event }) {
  const box = document.getElementById("readout");
  box.replaceChildren(...readoutRows(points));
  box.hidden = false;
  const { clientWidth, clientHeight } = document.documentElement;
  const right = event.clientX + READOUT_GAP;
  const left = right + box.offsetWidth <= clientWidth ? right : event.clientX - READOUT_GAP - box.offsetWidth;
  box.style.left = `${Math.max(0, left)}px`;
  box.style.top = `${Math.max(0, Math.min(event.clientY + READOUT_GAP, clientHeight - box.offsetHeight))}px`;
}

function hideReadout() {
  document.getElementById("readout").hidden = true;
}
