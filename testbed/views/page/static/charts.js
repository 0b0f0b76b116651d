// The plots over the measured time, with the events marked on them.
"use strict";

const CHARTS = {
  goodput_kbps: { title: "Goodput", unit: "kb/s" },
  lost_frames: { title: "Lost frames, by cause", unit: "per second" },
  latency_ms: { title: "Latency", unit: "ms, mean", isSparse: true },
  cwnd_bytes: { title: "TCP congestion window", unit: "bytes, mean" },
  srtt_ms: { title: "TCP round trip", unit: "ms, smoothed" },
  radio_duty_cycle: { title: "Radio on", unit: "% of the time", isShare: true },
  tx_duty_cycle: { title: "Radio sending", unit: "% of the time", isShare: true },
  cpu_duty_cycle: { title: "CPU awake", unit: "% of the time", isShare: true },
};
const CAUSE_COLOURS = {
  too_weak: "#8c6d31", collided: "#d6453d", interfered: "#6a51a3", injected_loss: "#e69f00", radio_off: "#7f7f7f",
};
const MOST_LINES = 8;
const MOST_MARK_LABELS = 8;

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

function causeTraces(plot, edges) {
  return plot.keys.flatMap((key, index) => {
    const values = plot.values[index];
    if (!values.some(Boolean)) return [];
    return {
      ...labelled(key.replace("_", " "), CAUSE_COLOURS[key]), x: edges, y: [...values, values.at(-1)], stackgroup: "all",
      line: { width: 0, shape: "hv", color: CAUSE_COLOURS[key] }, fillcolor: CAUSE_COLOURS[key],
    };
  });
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

function markShapes(state, unit, isOverCells) {
  return state.marks.map((mark) => {
    const until_s = mark.until_s ?? (mark.lasts ? state.duration_s : mark.at_s);
    return {
      type: "rect", yref: "paper", y0: 0, y1: 1, x0: mark.at_s / unit.size_s, x1: until_s / unit.size_s,
      fillcolor: `rgba(213, 94, 0, ${isOverCells ? 0 : 0.07})`, line: { width: 1, color: "rgba(213, 94, 0, 0.55)", dash: "dot" },
    };
  });
}

function markLabels(state, unit) {
  return state.marks.slice(-MOST_MARK_LABELS).map((mark, index) => ({
    x: mark.at_s / unit.size_s, yref: "paper", y: 1, yshift: -13 * (index % 3), xanchor: "left", yanchor: "top",
    text: plain(mark.event.replace("_", " ")), showarrow: false, bgcolor: "rgba(255, 255, 255, 0.8)", font: { size: 10, color: "#a84300" },
  }));
}

function chartSection(name) {
  if (!byId(name)) {
    const section = element("section");
    const heading = element("h2", `${CHARTS[name].title} `);
    heading.append(element("small"));
    section.append(heading, Object.assign(element("div"), { id: name }));
    byId("charts").append(section);
  }
  return byId(name).parentElement;
}

async function drawCharts(state) {
  const unit = timeUnit(state.duration_s);
  const shown = Object.keys(CHARTS).filter((name) => {
    chartSection(name).hidden = !state.plots[name].values;
    return state.plots[name].values;
  });
  for (const [place, name] of shown.entries()) {
    const [chart, plot, section] = [CHARTS[name], state.plots[name], chartSection(name)];
    const isWide = place === 0 || (place === 1 && shown.length % 2 === 0);
    if (section.classList.contains("wide") !== isWide && byId(name).drawn) Plotly.Plots.resize(byId(name));
    section.classList.toggle("wide", isWide);
    const edges = plot.edges_s.map((edge_s) => edge_s / unit.size_s);
    const middles = edges.slice(1).map((edge, index) => (edge + edges[index]) / 2);
    const isHeat = Boolean(chart.isShare) && plot.keys.length > MOST_LINES;
    const traces = isHeat ? heatTraces(plot, edges) : name === "lost_frames" ? causeTraces(plot, edges) : lineTraces(plot, chart, middles);
    const omitted = name === "goodput_kbps" && state.flows.length > plot.keys.length ? `, of the first ${plot.keys.length} flows` : "";
    section.querySelector("small").textContent = traces.length || !state.until_s ? chart.unit + omitted : "none";
    await draw(byId(name), traces, {
      height: isHeat ? 230 : 130, margin: { l: 42, r: 18, t: 6, b: 22 }, hovermode: isHeat ? "closest" : "x",
      xaxis: { ...AXIS, range: [0, state.duration_s / unit.size_s], ticksuffix: unit.name, nticks: 7 },
      yaxis: isHeat
        ? { ...AXIS, type: "category", autorange: "reversed", fixedrange: true, automargin: true, nticks: 16, showgrid: false }
        : { ...AXIS, rangemode: "tozero", zeroline: true, zerolinecolor: "#cbd2d9", fixedrange: true },
      shapes: markShapes(state, unit, isHeat), annotations: place === 0 ? markLabels(state, unit) : [],
    }, { plotly_click: (click) => reactions.pickMoment(click.points[0].x * unit.size_s) });
  }
}
