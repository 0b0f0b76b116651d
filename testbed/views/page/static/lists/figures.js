// The summary's tables: expectations, flows and their members, LEDs and nodes.
"use strict";

// The flows or nodes that a failed expectation names.
function blamed(figures, section) {
  const keys = figures.expectations.filter((row) => row.words).map((row) => row.key.split("."));
  return new Set(keys.flatMap((key) => key.flatMap((part, index) => (part === section && (index === 0 || part === "members") ? key[index + 1] : []))));
}

// How far past its bound a value is, as a share of the bound; below zero if it is within.
function excess({ value, min, max }) {
  const past = (distance, bound) => (bound == null ? -Infinity : distance / (Math.abs(bound) || 1));
  return value == null ? Number.MAX_VALUE : Math.max(past(min - value, min), past(value - max, max), -Number.MAX_VALUE);
}

// A line may end after each dot.
function breakable(key) {
  return holding("div", "", ...key.split(/(?<=\.)/).flatMap((part) => [part, element("wbr")]));
}

function fillExpectations(summary) {
  fillTable("expectations", [...summary.expectations].sort((one, other) => excess(other) - excess(one)), {
    figure: { ...textColumn((row) => row.key, "key"), show: (row) => breakable(row.key) },
    value: { ...numberColumn((row) => row.value ?? -Infinity, (_, row) => row.value_text), className: "wraps" },
    wanted: textColumn((row) => row.bounds_text),
    result: textColumn((row) => (summary.status !== "completed" ? "not judged" : row.passed ? "passed" : "failed"), "whole"),
  }, { noun: "expectation", isBad: (row) => Boolean(row.words) });
}

// During a run, a message that is missing may still arrive.
const deliveryColumns = (hasEnded) => ({
  delivered: leastFirst(numberColumn((flow) => flow.reliability, percent)),
  [hasEnded ? "lost" : "lost or under way"]: numberColumn((flow) => (flow.sent == null || flow.delivered == null ? null : flow.sent - flow.delivered)),
  goodput: leastFirst(numberColumn((flow) => flow.goodput_kbps, "kb/s")),
  latency: numberColumn((flow) => flow.latency_ms?.median, milliseconds),
  p95: numberColumn((flow) => flow.latency_ms?.p95, milliseconds),
  p99: numberColumn((flow) => flow.latency_ms?.p99, milliseconds),
  longest: numberColumn((flow) => flow.latency_ms?.max, milliseconds),
  hops: numberColumn((flow) => flow.hops),
});

function fillFlows(figures, hasEnded) {
  const [flows, members] = [blamed(figures, "flows"), blamed(figures, "members")];
  const progress = (flow) => `not yet: ${flow.progress == null ? "–" : percent(flow.progress)}`;
  fillTable("flows", named(figures.flows), {
    flow: textColumn((flow) => flow.name, "name"),
    ...deliveryColumns(hasEnded),
    "reached all": leastFirst(numberColumn((flow) => flow.reached_all, percent)),
    "last member": numberColumn((flow) => flow.last_member_ms?.median, milliseconds),
    completed: numberColumn((flow) => (flow.unfinished ? Number.MAX_VALUE : flow.completed_s), (time_s, flow) => (flow.unfinished ? progress(flow) : `${rounded(time_s, 4)} s`)),
    "round trip": numberColumn((flow) => flow.rtt_ms, milliseconds),
    resent: numberColumn((flow) => flow.retransmissions),
    handshakes: numberColumn((flow) => flow.handshakes),
    handshake: numberColumn((flow) => flow.handshake_ms, milliseconds),
  }, { noun: "flow", worstBy: ["delivered", "goodput"], isBad: (flow) => flows.has(flow.name) });
  fillTable("members", figures.members, {
    member: textColumn((member) => member.name, "name"),
    flow: textColumn((member) => member.flow, "name"),
    ...deliveryColumns(hasEnded),
  }, { noun: "member", worstBy: ["delivered", "goodput"], isBad: (member) => members.has(member.name) && flows.has(member.flow) });
  say("members-note", figures.member_count > figures.members.length ? `the worst ${figures.members.length} of ${figures.member_count}` : "");
}

function fillLights(figures) {
  const devices = named(figures.nodes).flatMap((node) => named(node.devices).map((device) => ({ ...device, node: node.name })));
  fillTable("lights", devices.filter((device) => device.duty_cycle != null), {
    LED: textColumn((led) => `${led.node}.${led.name}`, "name"),
    lit: numberColumn((led) => led.duty_cycle, percent),
    presses: numberColumn((led) => led.presses),
    missed: numberColumn((led) => led.missed),
    "press to light": numberColumn((led) => led.press_to_light_ms?.median, milliseconds),
    "at most": numberColumn((led) => led.press_to_light_ms?.max, milliseconds),
  }, { noun: "LED", worstBy: ["missed", "at most"] });
}

function describeGaps(state, figures) {
  const words = [];
  if (state.backends.includes("native")) {
    words.push("Native nodes have no CPU time, so only their radio's current is known, and no battery life. Run them in Renode for the rest.");
  }
  if (state.backends.includes("board")) words.push("The current of a board is not measured, so it has no battery life.");
  const without = state.batteries.filter((name) => figures.nodes[name]?.battery_life_days == null);
  if (without.length && !words.length) words.push(`The measured time gave no battery life for ${someOf(without)}.`);
  return words.join(" ");
}

function dutyCycle(share) {
  return `${rounded(100 * share)}\u00a0%`;
}

function fillNodes(state, figures) {
  const bad = blamed(figures, "nodes");
  const states = new Map(state.map.nodes.map((node) => [node.name, node.state]));
  const role = (node) => (/^(off|RPL)/.test(states.get(node.name)) ? states.get(node.name) : node.role);
  const lostAt = new Map(Object.entries(state.losses?.nodes ?? {}));
  fillTable("nodes", named(figures.nodes), {
    node: textColumn((node) => node.name, "name"),
    role: textColumn(role),
    "lost here": numberColumn((node) => (lostAt.size ? lostAt.get(node.name) ?? 0 : null)),
    battery: { ...leastFirst(numberColumn((node) => node.battery_life_days, "days")), isKept: state.batteries.length > 0 },
    current: { ...numberColumn((node) => node.current_ua, "µA"), isKept: state.batteries.length > 0 },
    "radio's current": numberColumn((node) => node.radio_current_ua, "µA"),
    "radio on": numberColumn((node) => node.radio_duty_cycle, dutyCycle),
    "CPU awake": numberColumn((node) => node.cpu_duty_cycle, dutyCycle),
    "link retries": numberColumn((node) => node.link_retries),
    "queue drops": numberColumn((node) => node.queue_drops),
    "new parents": numberColumn((node) => node.parent_changes),
    joined: numberColumn((node) => node.joined_s, "s"),
  }, { noun: "node", worstBy: ["lost here", "battery", "current", "radio's current", "radio on"], isBad: (node) => bad.has(node.name) });
  say("nodes-note", describeGaps(state, figures));
}

function fillFigures(state, figures) {
  if (state.summary) fillExpectations(state.summary);
  if (state.is_measured) fillFlows(figures, Boolean(state.summary));
  fillLights(figures);
  fillNodes(state, figures);
}
