// The mesh: nodes by role, links by the share of their frames that arrived, and interferers.
"use strict";

const NODE_STYLES = {
  "sleepy child": { symbol: "circle", color: "#56b4e9", scale: 0.7 },
  child: { symbol: "circle", color: "#0072b2", scale: 0.8 },
  "not in Thread": { symbol: "circle", color: "#9aa5b1", scale: 0.8 },
  detached: { symbol: "circle-open", color: "#d55e00", scale: 0.9 },
  router: { symbol: "square", color: "#12326b", scale: 0.9 },
  leader: { symbol: "star", color: "#12326b", scale: 1.4 },
  "border router": { symbol: "diamond", color: "#12326b", scale: 1.2 },
  "RPL child": { symbol: "circle", color: "#00614a", scale: 0.8 },
  "RPL router": { symbol: "square", color: "#00614a", scale: 0.9 },
  "RPL root": { symbol: "star", color: "#00614a", scale: 1.4 },
  off: { symbol: "x", color: "#d62728", scale: 1.1 },
};
const SIGNS = { circle: "●", "circle-open": "○", square: "■", star: "★", diamond: "◆", x: "✖" };
const LINK_STYLES = [
  { name: "≥ 90 % of frames arrive", least: 0.9, color: "#6cc3a0" },
  { name: "≥ 60 %", least: 0.6, color: "#eeb23c" },
  { name: "< 60 %", least: 0, color: "#dc4b45" },
];
const CROWD = 60; // nodes
const MAP_PADDING = 28; // pixels around the outermost nodes, for their names
const FADED = 0.3; // what is beside the point, while a lost message is shown

// The map that is shown, and the ranges that the reader has zoomed to.
const mapView = { map: null, zoom: null };

function linkTraces(map, width) {
  const ends = ([one, other]) => [map.nodes[one].place, map.nodes[other].place];
  const styleOf = ([, , frames, arrived]) => LINK_STYLES.find((style) => arrived / frames >= style.least);
  const hovered = map.nodes.length > CROWD ? [] : map.links;
  return [
    { ...labelled("idle link", "#b8c1cc", "┈"), ...lineTrace(map.idle_links.map(ends), { color: map.idle_links.length > 20 ? "#e1e6eb" : "#aeb8c4", width: 1, dash: "dot" }) },
    ...LINK_STYLES.map((style) => ({
      ...labelled(style.name, style.color, "━"), ...lineTrace(map.links.filter((link) => styleOf(link) === style).map(ends), { color: style.color, width }),
    })),
    {
      ...markerTrace(hovered.map(ends).map(([a, b]) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2]), { opacity: 0 }), hoverinfo: "text",
      hovertext: hovered.map(([one, other, frames, arrived]) => plain(`${map.nodes[one].name} and ${map.nodes[other].name}: ${arrived} of ${frames} frames arrived`)),
    },
  ];
}

function nodeSize(map, state) {
  const { scale } = NODE_STYLES[state];
  return scale * (map.nodes.length > CROWD ? 10 : 13) * (map.nodes.length > 400 && scale < 0.9 ? 0.6 : 1);
}

function nodeTraces(map, hops) {
  const describe = ({ name, state }, index) => {
    const hop = hops[index];
    return plain(`${name}: ${state}${state !== "leader" && map.leaders.includes(index) ? " and leader" : ""}${hop ? `; sends to ${map.nodes[hop.to].name}${hop.cost === null ? "" : `, at a cost of ${hop.cost}`}` : ""}`);
  };
  const nodes = map.nodes.map((node, index) => ({ ...node, words: describe(node, index) }));
  return Object.entries(NODE_STYLES).map(([state, { symbol, color }]) => {
    const own = nodes.filter((node) => node.state === state);
    return {
      ...labelled(state, color, SIGNS[symbol]), ...markerTrace(own.map((node) => node.place), { symbol, color, size: nodeSize(map, state) }),
      customdata: own.map((node) => node.name), hovertext: own.map((node) => node.words), hoverinfo: "text",
    };
  });
}

function mapLabels(map, interferers) {
  const [concerned, { lost }] = [wayNodes(page.lost), page];
  const weight = (node) => 4 * concerned.has(node.name) + 2 * ["off", "leader", "border router", "RPL root"].includes(node.state) + (node.state === "router");
  const nodes = [...map.nodes].sort((one, other) => weight(other) - weight(one)).map((node) => ({
    place: node.place, text: node.name, matters: weight(node) > 1, isMajor: weight(node) > 0, color: lost && !concerned.has(node.name) ? "#9aa5b1" : undefined,
    radius: node.name === lost?.culprit ? 16 : node.name === lost?.node ? 13 : nodeSize(map, node.state) / 2 + 1,
  }));
  const ended = (lost?.culprit_places ?? []).filter((place) => !interferers.some((other) => String(other.place) === String(place)));
  const sources = [...interferers, ...ended.map((place) => ({ place, name: lost.culprit }))];
  return [...sources.map(({ place, name, kind }) => ({ place, text: name ?? kind, radius: 16, color: "#6a51a3", matters: true })), ...nodes];
}

// Both axes have one scale, and the map is as high as its nodes need.
function mapFrame(places, width, mostHeight) {
  const bounds = (axis) => [Math.min, Math.max].map((pick) => pick(...places.map((place) => place[axis])));
  const scaleFor = ([from, to], pixels) => pixels / Math.max(to - from, 1e-9);
  const [x, y] = [bounds(0), bounds(1)];
  const fitted = Math.min(scaleFor(x, width - 2 * MAP_PADDING), scaleFor(y, mostHeight - 2 * MAP_PADDING), 400);
  const height = Math.max(90, Math.round((y[1] - y[0]) * fitted + 2 * MAP_PADDING));
  const { zoom } = mapView;
  const scale = zoom ? Math.min(scaleFor(zoom.x, width), scaleFor(zoom.y, height)) : fitted;
  const around = ([from, to], pixels) => [-1, 1].map((side) => (from + to + side * pixels / scale) / 2);
  return { width, height, scale, x: around(zoom?.x ?? x, width), y: around(zoom?.y ?? y, height) };
}

function describeMap(map, isMeasured) {
  const links = map.link_count > map.links.length ? `the ${map.links.length} busiest of ${map.link_count.toLocaleString("en")} links` : "links";
  const unplaced = map.interferers.filter(({ place }) => !place).map(({ name, kind }) => name ?? kind);
  const partitions = partitionsOf(map).length;
  return [
    `at ${seconds(map.at_s)}${isMeasured ? "" : " since power-on"}`,
    partitions > 1 && `${partitions} partitions`,
    `${links} of the last ${seconds(map.span_s)}`,
    !map.is_to_scale && "not to scale",
    unplaced.length && `interference: ${someOf(unplaced)}`,
    !page.state.has_routes && "this folder does not record routes",
  ].filter(Boolean).join("; ");
}

function drawMap(map) {
  mapView.map = map;
  const [target, isCrowded] = [byId("map"), map.nodes.length > CROWD];
  const hops = nextHops(map, routeTargets(map));
  byId("routes-choice").hidden = !page.state.has_routes || !map.nodes.some((node) => node.state !== "off" && isInThread(node));
  say("map-note", describeMap(map, page.state.is_measured));
  const interferers = map.interferers.filter(({ place }) => place);
  const background = [
    { ...labelled("interferer", "#b5a8d1", "●"), ...markerTrace(interferers.map(({ place }) => place), { size: 28, color: "rgba(106, 81, 163, 0.25)" }) },
    ...partitionTraces(map, isCrowded ? 16 : 30),
  ];
  const [idle, ...busy] = linkTraces(map, isCrowded ? 1.2 : 2.5);
  const [toParents, ways, heads, ...deadEnds] = routeTraces(map, hops, isCrowded);
  // A link of two others that passes over a dead node must not look like that node's.
  const gaps = markerTrace(map.nodes.filter((node) => node.state === "off").map((node) => node.place), { color: "#fff", size: isCrowded ? 14 : 30 });
  const lines = [idle, toParents, ways, ...busy, heads, ...deadEnds, gaps];
  const traces = page.lost
    ? [...background, ...lines.map((trace) => ({ ...trace, opacity: FADED, meta: undefined })), ...wayTraces(page.lost, map), ...nodeTraces(map, hops)]
    : [...background, ...lines, ...nodeTraces(map, hops)];

  const margin = map.is_to_scale ? { l: 44, r: 4, t: 4, b: 26 } : { l: 4, r: 4, t: 4, b: 4 };
  const labels = mapLabels(map, interferers);
  const frame = mapFrame(labels.map((label) => label.place), target.clientWidth - margin.l - margin.r, isCrowded ? 480 : 360);
  const axis = { ...AXIS, visible: map.is_to_scale, ticksuffix: " m", gridcolor: "#f3f5f7" };
  // The browser's own count of clicks: Plotly times them, and misses a double click on a busy page.
  target.onmousedown = (press) => { if (press.detail === 2) zoomMap(null); };
  return draw(target, traces.filter((trace) => trace.x.length), {
    height: frame.height + margin.t + margin.b, hovermode: "closest", margin, annotations: placeLabels(labels, frame), uirevision: String(frame.x),
    xaxis: { ...axis, range: frame.x, nticks: tickCount(target, 70) }, yaxis: { ...axis, range: frame.y, nticks: Math.ceil(frame.height / 50) },
  }, {
    plotly_click: (click) => click.points[0].customdata && reactions.pickNode(click.points[0].customdata),
    plotly_relayout: (change) => Object.keys(change).length && zoomMap({ x: [...target.layout.xaxis.range], y: [...target.layout.yaxis.range] }),
  }, { doubleClick: false });
}

function zoomMap(zoom) {
  mapView.zoom = zoom;
  drawMap(mapView.map);
}
