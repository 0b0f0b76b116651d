// What the plots share.
"use strict";

const byId = (id) => document.getElementById(id);

// Okabe and Ito's colours, which the colour-blind can tell apart, and three more.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a51a3", "#7f7f7f", "#8c6d31"];
const AXIS = { gridcolor: "#edf0f3", zeroline: false, ticks: "", ticklabelstandoff: 4 };

// What is shown. A `moment_s` of null is the latest.
const page = { state: null, moment_s: null, radios: null, node: null, isReplaying: false };

// Who answers the page's questions: the server, or the data inside a report.
const source = { ask: null };

// The page's reactions to the plots.
const reactions = { pickNode() {}, pickMoment() {}, moveRadios() {} };

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// Plotly reads a subset of HTML in its labels.
function plain(text) {
  return element("span", text).innerHTML;
}

function rounded(value, digits = 3) {
  return Number(value.toPrecision(digits)).toLocaleString("en", { maximumFractionDigits: 6 });
}

function seconds(time_s) {
  return `${time_s.toLocaleString("en", { maximumFractionDigits: 1 })} s`;
}

// Plotly's own legend would take a third of a small plot. A click hides a trace, or shows it again.
function showLegend(target, traces) {
  if (!target.legend) {
    Object.assign(target, { legend: element("div", "", "legend"), hiddenNames: new Set() });
    target.before(target.legend);
  }
  target.legend.replaceChildren(...traces.filter((trace) => trace.meta).map((trace) => {
    const entry = element("span", "", target.hiddenNames.has(trace.name) ? "faded" : "");
    const sign = element("b", trace.meta.sign);
    sign.style.color = trace.meta.color;
    entry.append(sign, trace.meta.label);
    entry.onclick = () => {
      const isHidden = entry.classList.toggle("faded");
      target.hiddenNames[isHidden ? "add" : "delete"](trace.name);
      Plotly.restyle(target, { visible: !isHidden }, traces.indexOf(trace));
    };
    return entry;
  }));
  for (const trace of traces) trace.visible = !target.hiddenNames.has(trace.name);
}

// The part of a trace that names it.
function labelled(label, color, sign = "■") {
  return { name: plain(label), meta: { label, color, sign } };
}

// `listeners` are attached at the first drawing. What has not changed is not drawn again.
async function draw(target, traces, layout, listeners = {}, config = {}) {
  const content = JSON.stringify([traces, layout]);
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
  await Plotly.react(target, traces, { ...common, ...layout }, { displayModeBar: false, responsive: true, ...config });
  if (isNew) Object.entries(listeners).forEach(([name, listener]) => target.on(name, listener));
}
