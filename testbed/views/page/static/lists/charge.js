// Where each node's charge went.
"use strict";

const PART_COLOURS = {
  sleep: "#cbd2d9", listening: "#b5d7ef", polls: "#56b4e9", csl: "#2b8cbe", retries: "#d6453d", forwarding: "#e69f00",
  upkeep: "#6a51a3", cryptography: "#cc79a7", other_frames: "#8c6d31", core: "#3e4c59", console: "#7f7f7f", devices: "#b8a90a",
};
const FLOW_COLOURS = ["#009e73", "#6cc3a0", "#00614a", "#a8dcc8"];

// Each part is a size, a colour and the words for it.
function stackedBar(parts) {
  const bar = holding("span", "bar", ...parts.map(([size, color, words]) => {
    const piece = Object.assign(element("i"), { title: words });
    Object.assign(piece.style, { flexGrow: size, background: color });
    return piece;
  }));
  return Object.assign(bar, { role: "img", ariaLabel: parts.map(([, , words]) => words).join("; ") });
}

function partName(part) {
  return part.startsWith("flow_") ? `flow ${part.slice("flow_".length)}` : spaced(part);
}

function fillCharge(figures) {
  const flows = Object.keys(figures.parts).filter((part) => !(part in PART_COLOURS));
  const colourOf = (part) => PART_COLOURS[part] ?? FLOW_COLOURS[flows.indexOf(part) % FLOW_COLOURS.length];
  const nodes = named(figures.nodes).flatMap((node) => {
    const parts = Object.entries(node.charge_uc ?? {}).filter(([, charge_uc]) => charge_uc > 0);
    const total_uc = parts.reduce((sum, [, charge_uc]) => sum + charge_uc, 0);
    const [top, second] = [...parts].sort((one, other) => other[1] - one[1]);
    return total_uc ? { ...node, parts, total_uc, top, second } : [];
  });
  // One that always listens spends all on that, and has no battery to spare.
  const sleeps = (node) => node.radio_duty_cycle < 0.5 && node.top[0] !== "listening";
  nodes.sort((one, other) => sleeps(other) - sleeps(one) || other.total_uc - one.total_uc);
  const piece = (node, [part, charge_uc]) => [1000 * charge_uc / node.total_uc, colourOf(part), `${percent(charge_uc / node.total_uc)} went to ${figures.parts[part]}`];
  const share = (node, [part, charge_uc]) => `${partName(part)}, ${percent(charge_uc / node.total_uc)}`;
  fillTable("charge", nodes, {
    node: textColumn((node) => node.name, "name"),
    mean: numberColumn((node) => node.total_uc / figures.simulated_s, "µA"),
    shares: { ...numberColumn((node) => node.top[1] / node.total_uc, (_, node) => stackedBar(node.parts.map((part) => piece(node, part)))), className: "text fill" },
    "most for": { ...textColumn((node) => partName(node.top[0]), "whole"), show: (node) => share(node, node.top) },
    then: { ...textColumn((node) => node.second && partName(node.second[0]), "roomy whole"), show: (node) => share(node, node.second) },
  }, { noun: "node" });
  const used = new Set(nodes.flatMap((node) => node.parts.map(([part]) => part)));
  byId("charge-legend").replaceChildren(...Object.keys(figures.parts).filter((part) => used.has(part)).map((part) => (
    Object.assign(holding("span", "", swatch(colourOf(part)), partName(part)), { title: figures.parts[part] })
  )));
  const notes = [
    nodes.some((node) => node.current_ua == null) && "of native nodes, the radio's alone",
    nodes.some(sleeps) && !nodes.every(sleeps) && "nodes that sleep come first",
  ];
  say("charge-note", notes.filter(Boolean).join("; "));
}
