// The routes and the partitions on the map.
"use strict";

const ROUTE_COLOUR = "#486581";
const STUB_SHARE = 0.35;
const PARTITION_COLOURS = ["#9aa5b1", "#e69f00", "#cc79a7", "#009e73", "#d55e00", "#6a51a3"];

function isInThread({ state }) {
  return state !== "not in Thread" && !state.startsWith("RPL");
}

// The nodes that the routes lead to, by their numbers: the chosen one, or the leader of each partition.
function routeTargets(map) {
  const menu = byId("routes-to");
  if (menu.options.length === 1) {
    menu.append(...map.nodes.map(({ name }, index) => new Option(name, index)));
    menu.selectedIndex = 1 + map.nodes.findIndex(({ name }) => name === page.state.sink);
  }
  return menu.value ? [Number(menu.value)] : map.leaders;
}

// For each node, whom it sends to for its target and at what cost, or null. A child is reached through its parent.
function nextHops(map, targets) {
  const hops = map.parents.map((parent) => (parent === null ? null : { to: parent, cost: null }));
  for (const target of targets.filter((node) => isInThread(map.nodes[node]))) {
    const router = map.nodes[target].state.includes("child") ? map.parents[target] : target;
    for (const [node, goal, to, cost] of map.routes) if (goal === router) hops[node] = { to, cost };
    if (router !== null) hops[router] = { to: target, cost: null };
    hops[target] = null;
  }
  return hops;
}

// The lines, and then the heads, which belong above the links. A route to a node that is off stops short, or it would look like a link.
function routeTraces(map, hops, isCrowded) {
  const pairs = (isWanted) => hops.flatMap((hop, node) => (hop && isWanted(map.nodes[node], map.nodes[hop.to].state === "off") ? [[map.nodes[node].place, map.nodes[hop.to].place]] : []));
  const isMinor = (node) => isCrowded && node.state.includes("child");
  const stub = ([from, to]) => [from, [0, 1].map((axis) => from[axis] + STUB_SHARE * (to[axis] - from[axis]))];
  return [
    { ...labelled("to its parent", "#9fb3c8", "─"), ...lineTrace(pairs((node, isDead) => !isDead && isMinor(node)), { color: "rgba(98, 125, 152, 0.35)", width: 0.7 }) },
    ...arrowTraces("next hop", pairs((node, isDead) => !isDead && !isMinor(node)), { color: ROUTE_COLOUR, width: 1 }, 10),
    ...arrowTraces("next hop is off", pairs((_, isDead) => isDead).map(stub), { color: "#d62728", width: 1 }, 10),
  ];
}

// The nodes of each partition, the largest first.
function partitionsOf(map) {
  const members = new Map();
  map.partitions.forEach((id, node) => id === null || members.get(id)?.push(node) || members.set(id, [node]));
  return [...members.values()].sort((one, other) => other.length - one.length);
}

// Each has a colour behind its nodes. The smallest of many share the last.
function partitionTraces(map, size) {
  const [partitions, last] = [partitionsOf(map), PARTITION_COLOURS.length - 1];
  if (partitions.length < 2) return [];
  return partitions.slice(0, last + 1).map((own, index) => {
    const isRest = index === last && partitions.length > last + 1;
    const [members, color] = [isRest ? partitions.slice(last).flat() : own, PARTITION_COLOURS[index]];
    const label = `${isRest ? `${partitions.length - last} more partitions` : `partition ${index + 1}`}: ${counted(members.length, "node")}`;
    return { ...labelled(label, color, "●"), ...markerTrace(members.map((node) => map.nodes[node].place), { color, size }), opacity: 0.35 };
  });
}
