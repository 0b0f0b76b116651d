// The routes and the partitions on the map.
"use strict";

const ROUTE_COLOUR = "#486581";
const PARTITION_COLOURS = ["#9aa5b1", "#e69f00", "#cc79a7", "#009e73", "#d55e00", "#6a51a3"];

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
  for (const target of targets.filter((node) => map.nodes[node].state !== "not in Thread")) {
    const router = map.nodes[target].state.includes("child") ? map.parents[target] : target;
    for (const [node, goal, to, cost] of map.routes) if (goal === router) hops[node] = { to, cost };
    if (router !== null) hops[router] = { to: target, cost: null };
    hops[target] = null;
  }
  return hops;
}

// The lines, and last the heads, which belong above the links.
function routeTraces(map, hops, isCrowded) {
  const pairs = (isWanted) => hops.flatMap((hop, node) => (hop && isWanted(map.nodes[node]) ? [[map.nodes[node].place, map.nodes[hop.to].place]] : []));
  const isMinor = (node) => isCrowded && node.state.includes("child");
  return [
    { ...labelled("to its parent", "#9fb3c8", "─"), ...lineTrace(pairs(isMinor), { color: "rgba(98, 125, 152, 0.35)", width: 0.7 }) },
    ...arrowTraces("next hop", pairs((node) => !isMinor(node)), { color: ROUTE_COLOUR, width: 1 }, 10),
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
