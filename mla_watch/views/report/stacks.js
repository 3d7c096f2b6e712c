// Reward parts and endings as stacked bars. Negative parts hang below zero.
const stackElements = [...document.querySelectorAll(".stack")];

function stackFigure(stack, theme, width) {
  const { ink, quiet, line, palette } = THEMES[theme];
  const format = stack.isShare ? ".0%" : ".3~g";
  const traces = stack.layers.map((layer, index) => ({
    type: "bar",
    name: literal(layer.name),
    x: stack.to.map((to, bar) => (stack.from[bar] + to) / 2),
    width: stack.to.map((to, bar) => to - stack.from[bar]),
    y: layer.y,
    marker: { color: layer.isUntraced ? quiet : palette[index], pattern: { shape: layer.isUntraced ? "/" : "" }, line: { width: 0 } },
    hovertemplate: `%{y:${format}} ${literal(layer.name)}<extra></extra>`,
  }));
  const axis = { gridcolor: line, linecolor: line, automargin: true, fixedrange: true };
  const layout = {
    width,
    height: 340,
    barmode: "relative",
    showlegend: true,
    legend: { orientation: "h", traceorder: "normal", x: 0, y: 1.02, yanchor: "bottom" },
    margin: { l: 48, r: 8, t: 8, b: 40 },
    font: { color: ink, family: "system-ui, sans-serif", size: 12 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    xaxis: { ...axis, title: { text: "Steps" } },
    yaxis: { ...axis, tickformat: format, zerolinecolor: ink },
  };
  return { traces, layout };
}

// Those that are open, and only if their look has changed.
function drawStacks(theme, paperWidth) {
  stackElements.forEach((element, index) => {
    if (!element.closest("details").open) return;
    const width = paperWidth ?? element.clientWidth;
    if (element.dataset.drawn === `${theme} ${width}`) return;
    element.dataset.drawn = `${theme} ${width}`;
    const { traces, layout } = stackFigure(data.stacks[index], theme, width);
    Plotly.react(element, traces, layout, { displayModeBar: false, showTips: false });
  });
}
