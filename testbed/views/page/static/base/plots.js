// What the plots share.
"use strict";

// Okabe and Ito's colours, which the colour-blind can tell apart, and three more.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a51a3", "#7f7f7f", "#8c6d31"];
const FATE_COLOURS = {
  too_weak: "#8c6d31", collided: "#d6453d", interfered: "#6a51a3", injected_loss: "#e69f00", radio_off: "#7f7f7f",
};
const CAUSE_COLOURS = {
  source_off: "#3e4c59", source_queue: "#56b4e9", no_route: "#e69f00", relay_queue: "#0072b2", retries: "#d6453d",
  channel_busy: "#6a51a3", reassembly: "#cc79a7", injected: "#b8a90a", node_off: "#7f7f7f", refused: "#8c6d31",
  wire: "#009e73", under_way: "#9ed9c8", unknown: "#b8c1cc",
};
const AXIS = { gridcolor: "#edf0f3", zeroline: false, ticks: "", ticklabelstandoff: 4 };

// Plotly reads a subset of HTML in its labels.
function plain(text) {
  return element("span", text).innerHTML;
}

function swatch(color, sign = "■") {
  const mark = element("b", sign, "swatch");
  mark.style.color = color;
  mark.ariaHidden = true;
  return mark;
}

// Plotly's own legend would take a third of a small plot. A click hides a trace, or shows it again.
function showLegend(target, traces) {
  if (!target.legend) {
    Object.assign(target, { legend: element("div", "", "legend"), hiddenNames: new Set() });
    target.before(target.legend);
  }
  target.legend.replaceChildren(...traces.filter((trace) => trace.meta).map((trace) => {
    const entry = holding("span", target.hiddenNames.has(trace.name) ? "faded" : "", swatch(trace.meta.color, trace.meta.sign), trace.meta.label);
    entry.onclick = () => {
      const isHidden = entry.classList.toggle("faded");
      target.hiddenNames[isHidden ? "add" : "delete"](trace.name);
      Plotly.restyle(target, { visible: !isHidden }, traces.flatMap((other, index) => (other.legendgroup === trace.name ? index : [])));
    };
    return entry;
  }));
  for (const trace of traces) trace.visible = !target.hiddenNames.has(trace.legendgroup);
}

// The part of a trace that names it. A trace with the same `legendgroup` is hidden with it.
function labelled(label, color, sign = "■") {
  return { name: plain(label), legendgroup: plain(label), meta: { label, color, sign } };
}

// A long name would take the plot's room.
function tickName(name) {
  return plain(name.length > 16 ? `${name.slice(0, 7)}…${name.slice(-8)}` : name);
}

// As many as fit beside each other.
function tickCount(target, tickWidth = 90) {
  return Math.max(3, Math.min(8, Math.floor(target.clientWidth / tickWidth)));
}

// `listeners` are attached at the first drawing. What has not changed is not drawn again.
async function draw(target, traces, layout, listeners = {}, config = {}) {
  const sized = { ...layout, width: target.clientWidth };
  const content = JSON.stringify([traces, sized]);
  if (content === target.drawn) return;
  const isNew = !target.drawn;
  target.drawn = content;
  target.style.height = `${layout.height}px`;
  showLegend(target, traces);
  const common = {
    font: { family: "system-ui, sans-serif", size: 11, color: "#3e4c59" },
    showlegend: false,
    uirevision: "kept",
  };
  await Plotly.react(target, traces, { ...common, ...sized }, { displayModeBar: false, showTips: false, ...config });
  if (isNew) Object.entries(listeners).forEach(([name, listener]) => target.on(name, listener));
}
