// The way of the lost message that was chosen: on the map, and hop by hop below it.
"use strict";

const WAY_COLOURS = { way: "#0072b2", reply: "#009e73", end: "#c62828", culprit: "#6a51a3" };

function askHops({ number, flow, source: from, target, sequence, due_s, at_s }) {
  return source.ask("hops", { number, flow, source: from, target, sequence, due_s, at_s }).catch(() => []);
}

// Some of a message's fragments may go on from where another was lost.
function isPartial(hop, lost) {
  return hop.has_arrived === false && lost.hops.some((next) => next.node === hop.next_node && next.is_reply === hop.is_reply && next.at_s >= hop.at_s);
}

function isPastTheLoss(hop, lost) {
  return hop.has_arrived === false && hop.node !== lost.node && lost.hops.some((before) => before.next_node === hop.node && isPartial(before, lost));
}

function describeArrival(hop, lost) {
  if (isPastTheLoss(hop, lost)) return "only a part went on";
  if (isPartial(hop, lost)) return "in part";
  return hop.has_arrived === null ? null : hop.has_arrived ? "yes" : "no";
}

// The nodes that it concerns.
function wayNodes(lost) {
  return new Set(lost ? [lost.node, lost.culprit, lost.source, lost.target, lost.next_node, ...lost.hops.flatMap((hop) => [hop.node, hop.next_node])] : []);
}

function wayTraces(lost, map) {
  const places = new Map(map.nodes.map((node) => [node.name, node.place]));
  const pairs = (hops) => hops.map((hop) => [places.get(hop.node), places.get(hop.next_node)]).filter((pair) => pair.every(Boolean));
  const arrived = lost.hops.filter((hop) => hop.has_arrived !== false);
  const failed = lost.hops.filter((hop) => hop.has_arrived === false && !isPastTheLoss(hop, lost));
  if (!lost.hops.some((hop) => hop.node === lost.node && hop.next_node === lost.next_node)) failed.push(lost);
  const ring = (label, color, at, size) => ({
    ...labelled(label, color, "◯"), ...markerTrace(at.filter(Boolean), { symbol: "circle-open", color, size, line: { width: 3 } }),
  });
  return [
    ...arrowTraces("its way", pairs(arrived.filter((hop) => !hop.is_reply)), { color: WAY_COLOURS.way, width: 4 }, 14),
    ...arrowTraces("its reply", pairs(arrived.filter((hop) => hop.is_reply)), { color: WAY_COLOURS.reply, width: 2 }, 14),
    ...arrowTraces("a part went on", pairs(lost.hops.filter((hop) => isPastTheLoss(hop, lost))), { color: WAY_COLOURS.way, width: 1.5, dash: "dash" }, 10),
    ...arrowTraces("not made", pairs(failed), { color: WAY_COLOURS.end, width: 3, dash: "dot" }, 14),
    ring("lost here", WAY_COLOURS.end, [places.get(lost.node)], 24),
    ring("in the way", WAY_COLOURS.culprit, [places.get(lost.culprit), ...(map.is_to_scale ? lost.culprit_places : [])], 30),
  ];
}

function showWay(lost) {
  byId("way").hidden = !lost;
  if (!lost) return;
  say("way-title", `${lost.sequence === null ? "A message" : `Message ${lost.sequence}`} of ${lost.flow}, from ${lost.source} to ${lost.target}`);
  say("way-words", lost.words + (lost.hops.length || lost.node === lost.source ? "" : " The journeys table has no hop of it."));
  fillTable("hops", lost.hops, {
    hop: textColumn((hop) => `${hop.node} → ${hop.next_node ?? "?"}${hop.is_reply ? ", reply" : ""}`, "name"),
    at: leastFirst(numberColumn((hop) => hop.at_s, (at_s) => seconds(at_s, 3))),
    frames: numberColumn((hop) => (lost.hops.some(({ frames }) => frames > 1) ? hop.frames : null)),
    attempts: numberColumn((hop) => hop.attempts),
    waited: numberColumn((hop) => hop.waited_ms, "ms"),
    arrived: textColumn((hop) => describeArrival(hop, lost)),
  }, { noun: "hop", worstBy: ["at"] });
}
