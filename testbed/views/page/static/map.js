// The mesh: nodes by role, links by the share of their frames that arrived, and interferers.
"use strict";

const NODE_STYLES = {
  "sleepy child": { symbol: "circle", color: "#56b4e9", scale: 0.7 },
  child: { symbol: "circle", color: "#0072b2", scale: 0.8 },
  "not in Thread": { symbol: "circle", color: "#9aa5b1", scale: 0.8 },
  detached: { symbol: "circle-open", color: "#d55e00", scale: 0.9 },
  router: { symbol: "square", color: "#12326b", scale: 1 },
  leader: { symbol: "star", color: "#12326b", scale: 1.5 },
  "border router": { symbol: "diamond", color: "#12326b", scale: 1.3 },
  off: { symbol: "x", color: "#d62728", scale: 1.2 },
};
const SIGNS = { circle: "●", "circle-open": "○", square: "■", star: "★", diamond: "◆", x: "✖" };
const LINK_STYLES = [
  { name: "≥ 90 % of frames arrive", least: 0.9, color: "#6cc3a0" },
  { name: "≥ 60 %", least: 0.6, color: "#e69f00" },
  { name: "< 60 %", least: 0, color: "#d62728" },
];
const MOST_NODE_LABELS = 40;

function linkTraces(map, width) {
  const middles = { x: [], y: [], hovertext: [], mode: "markers", marker: { opacity: 0 }, hoverinfo: "text" };
  const lines = LINK_STYLES.map(({ name, color }) => ({ ...labelled(name, color, "━"), x: [], y: [], mode: "lines", line: { color, width }, hoverinfo: "skip" }));
  for (const [one, other, frames, arrived] of map.links) {
    const [a, b] = [map.nodes[one], map.nodes[other]];
    const line = lines[LINK_STYLES.findIndex((style) => arrived / frames >= style.least)];
    line.x.push(a.place[0], b.place[0], null);
    line.y.push(a.place[1], b.place[1], null);
    if (map.nodes.length > MOST_NODE_LABELS) continue;
    middles.x.push((a.place[0] + b.place[0]) / 2);
    middles.y.push((a.place[1] + b.place[1]) / 2);
    middles.hovertext.push(plain(`${a.name} and ${b.name}: ${arrived} of ${frames} frames arrived`));
  }
  return [...lines, middles];
}

function nodeTraces(map, size) {
  return Object.entries(NODE_STYLES).map(([state, { symbol, color, scale }]) => {
    const nodes = map.nodes.filter((node) => node.state === state);
    return {
      ...labelled(state, color, SIGNS[symbol]), x: nodes.map((node) => node.place[0]), y: nodes.map((node) => node.place[1]),
      text: nodes.map((node) => plain(node.name)), customdata: nodes.map((node) => node.name),
      mode: map.nodes.length > MOST_NODE_LABELS ? "markers" : "markers+text", textposition: "top center",
      marker: { symbol, color, size: size * scale * (map.nodes.length > 400 && scale < 1 ? 0.6 : 1) }, hovertemplate: `%{text}: ${state}<extra></extra>`, cliponaxis: false,
    };
  });
}

function drawMap(state) {
  const { map } = state;
  const isCrowded = map.nodes.length > MOST_NODE_LABELS;
  const placed = map.interferers.filter((source) => source.place);
  const unplaced = map.interferers.filter((source) => !source.place).map((source) => source.kind);
  const interferers = {
    ...labelled("interferer", "#b5a8d1", "●"), x: placed.map((source) => source.place[0]), y: placed.map((source) => source.place[1]),
    text: placed.map((source) => source.kind), mode: "markers+text", textposition: "bottom center", hoverinfo: "skip",
    marker: { size: 34, color: "rgba(106, 81, 163, 0.25)", line: { color: "#6a51a3", width: 1 } }, textfont: { color: "#6a51a3" },
  };
  const links = map.link_count > map.links.length ? `the ${map.links.length} busiest of ${map.link_count} links` : "links";
  byId("map-note").textContent = `at ${seconds(state.map_s)}; ${links} of the last ${seconds(map.span_s)}`
    + (map.is_to_scale ? "" : "; not to scale") + (unplaced.length ? `; interference: ${unplaced.join(", ")}` : "");
  const axis = { ...AXIS, visible: map.is_to_scale, ticksuffix: " m", nticks: 7 };
  const traces = [interferers, ...linkTraces(map, isCrowded ? 1 : 2.5), ...nodeTraces(map, isCrowded ? 9 : 13)];
  return draw(byId("map"), traces.filter((trace) => trace.x.length), {
    height: isCrowded ? 520 : map.nodes.length > 6 ? 340 : 200, hovermode: "closest",
    margin: { l: map.is_to_scale ? 48 : 16, r: 16, t: 12, b: 22 }, xaxis: axis, yaxis: { ...axis, scaleanchor: "x" },
  }, { plotly_click: (click) => click.points[0].customdata && reactions.pickNode(click.points[0].customdata) });
}
