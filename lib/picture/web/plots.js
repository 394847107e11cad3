// The plots, which share their range of time and their cursor. No name is ever handed to dygraphs.

const TITLES = ["Coordinates", "Multipliers", "Grip", "Outputs", "Energy", "Drift", "Velocities", "States and inputs"];
const LINES = ["#1f6fb2", "#d9660a", "#1b8a4b", "#c62828", "#7b3fa0", "#8c564b", "#d6479b", "#0f8b8d", "#8a8a00", "#555f6d"];
const plots = [];

// The frames, and where rows were left out, the least and the greatest value of each bucket of them.
function samplesOf(series) {
  const samples = Array.from({ length: frames }, (_, frame) => [timeOf(frame), valueOf(series, frame)]);
  for (let at = 4 * series; at < spans.length; at += 4 * data.series.length) {
    if (Number.isFinite(spans[at + 1])) samples.push([spans[at], spans[at + 1]], [spans[at + 2], spans[at + 3]]);
  }
  return samples.sort((a, b) => a[0] - b[0]);
}

function lineOf(series, k) {
  const samples = samplesOf(series), finite = samples.filter((s) => Number.isFinite(s[1]));
  const extreme = (sign) => finite.reduce((best, s) => (sign * s[1] > sign * best[1] ? s : best), finite[0] || [NaN, NaN]);
  const least = extreme(-1), most = extreme(1), range = most[1] - least[1] || 0;
  const drifts = range > 0 && Math.abs(finite.at(-1)[1] - finite[0][1]) > 0.99 * range;
  return { series, samples, least, most, range, drifts, colour: LINES[k % LINES.length], isShown: true };
}

// An angle that only winds up would flatten all else.
function hideRunaways(lines) {
  const rest = Math.max(0, ...lines.filter((l) => !l.drifts).map((l) => l.range));
  for (const l of lines) l.isShown = !(l.drifts && l.range > 8 * rest && rest > 1e-4 * l.range);
}

function tableOf(lines, offset) {
  const rows = new Map();
  lines.forEach((l, k) => l.samples.forEach(([t, value]) => {
    if (!rows.has(t)) rows.set(t, [t, ...lines.map(() => null)]);
    rows.get(t)[k + 1] = Number.isFinite(value) ? value - offset : NaN;
  }));
  return [...rows.values()].sort((a, b) => a[0] - b[0]);
}

function markEvents(context, area, graph) {
  context.save();
  context.strokeStyle = data.events.length > 40 ? "#8e44ad30" : "#8e44adb0";
  context.setLineDash([4, 3]);
  context.beginPath();
  for (const [t] of data.events) {
    const x = Math.round(graph.toDomXCoord(t)) + 0.5;
    context.moveTo(x, area.y);
    context.lineTo(x, area.y + area.h);
  }
  context.stroke();
  context.restore();
}

function addChart(plot, holder, offset, seek) {
  const { mousedown, dblclick, willDestroyContextMyself } = Dygraph.defaultInteractionModel;
  const axis = (width, pixelsPerLabel) => ({ axisLabelWidth: width, pixelsPerLabel, axisLabelFormatter: (x) => show(x, 9) });
  const cursor = element(holder, "div");
  cursor.className = "cursor";
  plot.place = (graph = plot.graph) => {
    const area = graph.getArea(), x = graph.toDomXCoord(timeOf(Number(byId("slider").value)));
    cursor.hidden = !(x >= area.x - 1 && x <= area.x + area.w + 1);
    Object.assign(cursor.style, { left: `${x}px`, height: `${area.h}px` });
  };
  const chart = element(holder, "div");
  chart.className = "chart";
  plot.graph = new Dygraph(chart, tableOf(plot.lines, offset), {
    labels: ["t", ...plot.lines.map((l) => `s${l.series}`)],
    colors: plot.lines.map((l) => l.colour),
    visibility: plot.lines.map((l) => l.isShown),
    legend: "never", showLabelsOnHighlight: false, highlightCircleSize: 0, connectSeparatedPoints: true,
    strokeWidth: frames > 3000 ? 1 : 1.8, drawPoints: frames < 30, pointSize: 2.5, yRangePad: 6, rightGap: 14,
    includeZero: plot.isFlat,
    axisLabelFontSize: 11, axisLineColor: "#9aa3af", gridLineColor: "#c9cfd8",
    axes: { x: axis(70, 64), y: axis(54, 24) },
    interactionModel: { mousedown, dblclick, willDestroyContextMyself }, // a finger scrolls the page
    underlayCallback: markEvents,
    drawCallback: (graph) => plot.place(graph),
    clickCallback: (event) => seek(plot.graph.toDataXCoord(event.clientX - chart.getBoundingClientRect().left)),
    zoomCallback: () => plots.forEach((other) => other !== plot && other.graph.updateOptions({ dateWindow: plot.graph.xAxisRange() })),
  });
}

function addLegend(plot, caption) {
  plot.lines.forEach((l, k) => {
    const button = element(caption, "button");
    element(button, "i").style.background = l.colour;
    element(button, "span", data.series[l.series].name);
    l.readout = element(button, "data");
    button.title = `least ${show(l.least[1])} at t = ${show(l.least[0])}, greatest ${show(l.most[1])} at t = ${show(l.most[0])}`;
    button.setAttribute("aria-pressed", l.isShown);
    button.addEventListener("click", () => {
      button.setAttribute("aria-pressed", (l.isShown = !l.isShown));
      plot.graph?.setVisibility(k, l.isShown);
    });
  });
}

function addPlot(index, seek) {
  const lines = data.series.flatMap((s, k) => (s.plot === index ? [k] : [])).map(lineOf), plot = { lines };
  if (!lines.length) return;
  if (index === 0) hideRunaways(lines);
  // An energy that barely changes is plotted from its first value, and anything else from zero.
  const first = valueOf(lines[0].series, 0);
  plot.isFlat = lines.every((l) => Math.max(l.most[1] - first, first - l.least[1]) < 1e-4 * Math.abs(first));
  const offset = plot.isFlat && TITLES[index] === "Energy" ? first : 0;
  const figure = element(byId("plots"), "figure"), caption = element(figure, "figcaption");
  const some = lines.length < data.offered[index] ? `, ${lines.length} of ${data.offered[index]}` : "";
  element(caption, "b", TITLES[index] + some + (offset ? ", change since the start" : ""));
  addLegend(plot, caption);
  plots.push(plot);
  return () => {
    const holder = element(figure, "div");
    holder.className = "frame";
    addChart(plot, holder, offset, seek);
  };
}

// The charts come last, when the page has its layout.
function addPlots(seek) {
  const charts = TITLES.map((_, index) => addPlot(index, seek));
  if (window.Dygraph) charts.forEach((add) => add?.());
}

function showNumber(target, value) {
  target.textContent = show(value);
  target.value = String(value);
}

function showReadouts(frame) {
  for (const plot of plots) {
    plot.lines.forEach((l) => showNumber(l.readout, valueOf(l.series, frame)));
    plot.place?.();
  }
}
