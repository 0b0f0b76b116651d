// The plots over the measured time, with the events marked on them.
"use strict";

const CHARTS = {
  goodput_kbps: { title: "Goodput", unit: "kb/s", isByFlow: true },
  lost_messages: { title: "Lost messages, by cause", unit: "per second", colours: CAUSE_COLOURS },
  lost_frames: { title: "Lost frames, by fate", unit: "per second", colours: FATE_COLOURS },
  latency_ms: { title: "Latency", unit: "ms, mean", isSparse: true, isByFlow: true },
  tail: { title: "Latency's tail", unit: "share that took at least so long", isByFlow: true },
  cwnd_bytes: { title: "TCP congestion window", unit: "bytes, mean", isByFlow: true },
  srtt_ms: { title: "TCP round trip", unit: "ms, smoothed", isByFlow: true },
  radio_duty_cycle: { title: "Radio on", unit: "% of the time", isShare: true },
  tx_duty_cycle: { title: "Radio sending", unit: "% of the time", isShare: true },
  cpu_duty_cycle: { title: "CPU awake", unit: "% of the time", isShare: true },
};
const MOST_LINES = 8;
const MOST_SHADES = 8; // with more events, those of the commonest kinds are only in their lanes
const CHART_MARGIN = { l: 46, r: 18, t: 6, b: 22 };
const LANE_HEIGHT = 26;

function timeUnit(duration_s) {
  if (duration_s > 3 * 3600) return { name: " h", size_s: 3600 };
  return duration_s > 900 ? { name: " min", size_s: 60 } : { name: " s", size_s: 1 };
}

function lineTraces(plot, chart, x) {
  return plot.keys.flatMap((key, index) => {
    if (plot.values[index].every((value) => value === null)) return [];
    const color = COLOURS[index % COLOURS.length];
    return {
      ...labelled(key, color), x, y: plot.values[index].map((value) => (chart.isShare && value ? 100 * value : value)),
      mode: chart.isSparse || x.length < 3 ? "markers" : "lines", marker: { size: 4 },
      line: { width: 1.5, color }, yhoverformat: ".4~r",
    };
  });
}

function causeTraces(plot, edges, colours) {
  return plot.keys.map((key, index) => ({
    ...labelled(spaced(key), colours[key]), x: edges, y: [...plot.values[index], plot.values[index].at(-1)], stackgroup: "all",
    line: { width: 0, shape: "hv", color: colours[key] }, fillcolor: colours[key],
  }));
}

// On a scale of powers of ten, because sleepy nodes and routers differ a thousandfold.
function heatTraces(plot, edges) {
  const percents = plot.values.map((row) => row.map((share) => (share === null ? null : 100 * share)));
  return [{
    type: "heatmap", x: edges, y: plot.keys.map(plain), customdata: percents, zmin: -2, zmax: 2.001,
    z: percents.map((row) => row.map((value) => (value === null ? null : Math.log10(Math.max(value, 0.01))))),
    colorscale: [[0, "#f7fbff"], [0.35, "#9ed9c8"], [0.7, "#2b8cbe"], [1, "#12326b"]],
    hovertemplate: "%{y}: %{customdata:.3~r} %<extra></extra>",
    colorbar: { thickness: 8, outlinewidth: 0, xpad: 2, ypad: 6, tickvals: [-2, -1, 0, 1, 2], ticktext: ["0.01", "0.1", "1", "10", "100"] },
  }];
}

function laneColour(lane) {
  return lane.name === "split" ? "#6a51a3" : "#d55e00";
}

function markShapes(state, unit, isOverCells) {
  let room = MOST_SHADES;
  const rare = [...state.lanes].sort((one, other) => one.count - other.count).filter((lane) => lane.name !== "split" && (room -= lane.count) >= 0);
  return rare.flatMap((lane) => lane.spans_s).sort(([one], [other]) => one - other).map(([at_s, until_s]) => ({
    type: "rect", yref: "paper", y0: 0, y1: 1, x0: at_s / unit.size_s, x1: (until_s ?? Math.max(at_s, state.until_s)) / unit.size_s, layer: isOverCells ? "above" : "below",
    fillcolor: `rgba(213, 94, 0, ${isOverCells ? 0 : 0.06})`, line: { width: 1, color: "rgba(213, 94, 0, 0.45)", dash: "dot" },
  }));
}

// The duty cycles lie beside the radios.
function chartSection(name, title) {
  const holder = byId(CHARTS[name]?.isShare ? "duty-cycles" : "charts");
  if (!byId(name)) holder.append(holding("section", "", holding("h2", "", `${title} `, element("small")), Object.assign(element("div"), { id: name })));
  return byId(name).parentElement;
}

function timeAxis(target, state, unit) {
  return { ...AXIS, range: [0, (state.duration_s || 1) / unit.size_s], ticksuffix: unit.name, nticks: tickCount(target, 70) };
}

function momentListener() {
  return {
    plotly_click: ({ points: [point] }) => reactions.pickMoment(point.customdata?.at_s ?? point.x * timeUnit(page.state.duration_s).size_s),
  };
}

// A lane for each kind of event, so that no label covers the data of the plots below.
function drawLanes(state, unit) {
  const title = (lane) => (lane.name === "split" ? "mesh split" : spaced(lane.name)) + (lane.count > 1 ? ` × ${lane.count.toLocaleString("en")}` : "");
  const traces = state.lanes.map((lane, index) => ({
    name: plain(lane.name), type: "bar", orientation: "h", width: 0.26, y: lane.spans_s.map(() => index + 0.75), hoverinfo: "text",
    base: lane.spans_s.map(([at_s]) => at_s / unit.size_s), marker: { color: `${laneColour(lane)}99`, line: { color: laneColour(lane), width: 1.5 } },
    x: lane.spans_s.map(([at_s, until_s]) => Math.max((until_s ?? Math.max(at_s, state.until_s)) - at_s, state.duration_s / 1000) / unit.size_s),
    hovertext: lane.spans_s.map(([at_s, until_s]) => `${until_s === at_s ? "at" : "from"} ${seconds(at_s)}${until_s > at_s ? ` to ${seconds(until_s)}` : ""}`),
    customdata: lane.spans_s.map(([at_s]) => ({ at_s: at_s + JUST_AFTER_S })),
  }));
  const annotations = state.lanes.map((lane, index) => {
    const share = lane.spans_s[0][0] / (state.duration_s || 1);
    return {
      x: Math.min(share, 1), xref: "paper", xanchor: share > 0.6 ? "right" : "left", y: index + 0.3, yanchor: "middle",
      text: plain(title(lane)), showarrow: false, borderpad: 0, font: { color: laneColour(lane) },
    };
  });
  return draw(byId("lanes"), traces, {
    height: CHART_MARGIN.t + CHART_MARGIN.b + LANE_HEIGHT * state.lanes.length, margin: CHART_MARGIN, barmode: "overlay", hovermode: "closest", annotations,
    xaxis: timeAxis(byId("lanes"), state, unit), yaxis: { visible: false, range: [state.lanes.length, 0], fixedrange: true },
  }, momentListener());
}

// Up to four round times between two powers of ten.
function latencyTicks(from, to) {
  const powers = Array.from({ length: 11 }, (_, index) => index - 1);
  const within = (factors) => powers.flatMap((power) => factors.map((factor) => factor * 10 ** power)).filter((time_ms) => time_ms > 10 ** from && time_ms < 10 ** to);
  const tickvals = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3]].map(within).find((ticks) => ticks.length <= 4) ?? within([1]);
  return { tickvals, ticktext: tickvals.map((time_ms) => milliseconds(time_ms)) };
}

function drawTail(state) {
  const traces = state.tail.flatMap(({ flow, latency_ms, shares }, index) => {
    const color = COLOURS[index % COLOURS.length];
    return !shares.length ? [] : {
      ...labelled(flow, color), x: latency_ms, y: shares.map((share) => 100 * share), mode: shares.length > 2 ? "lines" : "lines+markers",
      line: { width: 1.5, color, shape: "vh" }, hovertemplate: "%{y:.3~r} % took about %{x:.3~r} ms or longer<extra></extra>",
    };
  });
  const times_ms = traces.flatMap((trace) => [trace.x[0], trace.x.at(-1)]);
  const [from, to] = [Math.log10(Math.min(...times_ms) / 1.5), Math.log10(Math.max(...times_ms) * 1.5)];
  const least = Math.min(10, ...traces.map((trace) => trace.y.at(-1)));
  return draw(byId("tail"), traces, {
    height: 130, margin: CHART_MARGIN, hovermode: "closest",
    xaxis: { ...AXIS, type: "log", range: [from, to], ...latencyTicks(from, to) },
    yaxis: { ...AXIS, type: "log", range: [Math.log10(least) - 0.2, 2.2], dtick: 1, tickformat: "~r", ticksuffix: " %", fixedrange: true, automargin: true },
  });
}

function drawOverTime(name, state, unit) {
  const [chart, plot] = [CHARTS[name], state.plots[name]];
  const edges = plot.edges_s.map((edge_s) => edge_s / unit.size_s);
  const middles = edges.slice(1).map((edge, index) => (edge + edges[index]) / 2);
  const isHeat = Boolean(chart.isShare) && plot.keys.length > MOST_LINES;
  const traces = isHeat ? heatTraces(plot, edges) : chart.colours ? causeTraces(plot, edges, chart.colours) : lineTraces(plot, chart, middles);
  return draw(byId(name), traces, {
    height: isHeat ? 230 : 130, margin: CHART_MARGIN, hovermode: isHeat ? "closest" : "x", xaxis: timeAxis(byId(name), state, unit),
    yaxis: isHeat
      ? { ...AXIS, type: "category", autorange: "reversed", fixedrange: true, automargin: true, nticks: 13, showgrid: false }
      : { ...AXIS, zeroline: true, zerolinecolor: "#cbd2d9", fixedrange: true, ...(traces.length ? { rangemode: "tozero" } : { range: [0, 1] }) },
    shapes: markShapes(state, unit, isHeat),
  }, momentListener());
}

async function drawCharts(state) {
  const unit = timeUnit(state.duration_s);
  Object.assign(chartSection("lanes", "Events over time"), { className: "wide", hidden: !state.lanes.length });
  const shown = Object.keys(CHARTS).filter((name) => {
    const isShown = name === "tail" ? state.tail.some((flow) => flow.shares.length) : Boolean(state.plots[name].values) && (state.is_measured || !state.summary);
    chartSection(name, CHARTS[name].title).hidden = !isShown;
    return isShown;
  });
  const [shares, others] = [true, false].map((isShare) => shown.filter((name) => Boolean(CHARTS[name].isShare) === isShare));
  const wide = [...shares.slice(0, shares.length % 2), ...others.slice(0, 2 - others.length % 2)];
  for (const name of shown) chartSection(name).classList.toggle("wide", wide.includes(name));
  if (state.lanes.length) await drawLanes(state, unit);
  for (const name of shown) {
    const omitted = CHARTS[name].isByFlow && state.flows.length > state.tail.length ? `, of the first ${state.tail.length} flows` : "";
    chartSection(name).querySelector("small").textContent = CHARTS[name].unit + omitted;
    await (name === "tail" ? drawTail(state) : drawOverTime(name, state, unit));
  }
}
