// Lines between places on the map, and names that keep out of each other's way.
"use strict";

const LABEL_HEIGHT = 13;
const LABEL_GAP = 2;
const MOST_LABELS = 120; // of nodes in sight; with more, only the major ones are named

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "11px system-ui, sans-serif" });

// Each pair is two places.
function lineTrace(pairs, line) {
  const along = (axis) => pairs.flatMap(([from, to]) => [from[axis], to[axis], null]);
  return { x: along(0), y: along(1), mode: "lines", line, hoverinfo: "skip" };
}

// A head lies a little past the middle, so that two ways between the same nodes both show.
function headTrace(pairs, color, size) {
  const along = (axis) => pairs.map(([from, to]) => from[axis] + 0.6 * (to[axis] - from[axis]));
  const angle = pairs.map(([from, to]) => Math.atan2(to[0] - from[0], to[1] - from[1]) * 180 / Math.PI);
  return { x: along(0), y: along(1), mode: "markers", marker: { symbol: "arrow", angle, color, size }, hoverinfo: "skip" };
}

function arrowTraces(label, pairs, line, headSize) {
  const lines = { ...labelled(label, line.color, "→"), ...lineTrace(pairs, line) };
  return [lines, { ...headTrace(pairs, line.color, headSize), legendgroup: lines.legendgroup }];
}

function markerTrace(places, marker) {
  return { x: places.map(([x]) => x), y: places.map(([, y]) => y), mode: "markers", marker, hoverinfo: "skip", cliponaxis: false };
}

function overlap(one, other) {
  return one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;
}

// Plotly's annotations for those of `labels` that find room, the first ones first. Each has a `place`, a `text`, the
// `radius` of its marker, and perhaps a `color`. One that `isMajor` is named in a crowd too, and one that `matters`
// even over a marker. `frame` has the ranges in sight and the size in pixels.
function placeLabels(labels, frame) {
  const points = labels
    .map((label) => ({ ...label, x: (label.place[0] - frame.x[0]) * frame.scale, y: (frame.y[1] - label.place[1]) * frame.scale }))
    .filter(({ x, y }) => x >= 0 && x <= frame.width && y >= 0 && y <= frame.height);
  const isCrowded = points.length > MOST_LABELS;
  const box = (x, y, width, height) => ({ left: x - width / 2, right: x + width / 2, top: y - height / 2, bottom: y + height / 2 });
  const wanted = points.filter((point) => point.matters || point.isMajor || !isCrowded);
  const markers = wanted.map(({ x, y, radius }) => box(x, y, 1.6 * radius, 1.6 * radius));
  const taken = [];
  return wanted.flatMap(({ place, text, x, y, radius, color, matters }) => {
    const width = ruler.measureText(text).width + 2 * LABEL_GAP + 2;
    const [across, up] = [radius + width / 2 + 1, radius + LABEL_HEIGHT / 2 + 1];
    const inwards = Math.max(width / 2 - x, Math.min(0, frame.width - width / 2 - x));
    const shifts = [[inwards, -up], [inwards, up], [across, 0], [-across, 0], [across - radius, -up], [radius - across, -up], [across - radius, up], [radius - across, up]];
    const fits = (others) => ([dx, dy]) => {
      const spot = box(x + dx, y + dy, width, LABEL_HEIGHT + LABEL_GAP);
      return spot.left >= -1 && spot.right <= frame.width + 1 && !others.some((other) => overlap(spot, other));
    };
    const shift = shifts.find(fits([...taken, ...markers])) ?? (matters ? shifts.find(fits(taken)) : undefined);
    if (!shift) return [];
    taken.push(box(x + shift[0], y + shift[1], width, LABEL_HEIGHT + LABEL_GAP));
    return {
      x: place[0], y: place[1], xshift: shift[0], yshift: -shift[1], text: plain(text), showarrow: false, borderpad: 0, borderwidth: 0,
      xanchor: "center", yanchor: "middle", font: { color: color ?? "#1f2933" }, bgcolor: `rgba(255, 255, 255, ${matters ? 0.85 : 0.6})`,
    };
  });
}
