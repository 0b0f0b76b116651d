// The first screen: what was run, how it came out, what failed and why.
"use strict";

const FIRST_NOTES = 3;

function describeRun({ run, summary, heading, duration_s, is_measured }) {
  if (summary) {
    const speed = summary.wall_s ? ` at ${rounded(summary.simulated_s / summary.wall_s)} × real time` : "";
    return `${heading.words} · ${seconds(summary.simulated_s ?? 0)} measured${speed} · seed ${summary.seed}`;
  }
  // The run's phase is ahead of the rows that it has saved, by which the time is told.
  if (!is_measured) return `${run.phase === "starting" ? "starting" : "warm-up"} · ${seconds(Math.max(0, run.now_s))} since power-on`;
  const now_s = Math.max(0, run.now_s);
  if (run.phase === "drain") return `drain · ${seconds(duration_s)} measured`;
  return `${run.is_paused ? "paused" : "measuring"} · ${seconds(now_s)}${duration_s >= now_s && duration_s ? ` of ${seconds(duration_s)}` : ""}`;
}

// The first few are always in sight.
function fillNotes(id, items, noun) {
  const content = items.map((item) => item.outerHTML).join("");
  if (content === byId(id).drawn) return;
  const first = items.length > FIRST_NOTES + 1 ? FIRST_NOTES : items.length;
  const rest = holding("details", "", element("summary", counted(items.length - first, `more ${noun}`)), holding("ul", "", ...items.slice(first)));
  byId(id).replaceChildren(holding("ul", "", ...items.slice(0, first)), ...(first < items.length ? [rest] : []));
  Object.assign(byId(id), { drawn: content, hidden: !items.length });
}

function most(rows, value) {
  return rows.filter((row) => value(row) != null).reduce((best, row) => (best === null || value(row) > value(best) ? row : best), null);
}

function total(rows, key) {
  return rows.reduce((sum, row) => sum + row[key], 0);
}

// Each is a title, a value and a few more words.
function* keyFigures(state, figures) {
  const [flows, nodes] = [named(figures.flows), named(figures.nodes)];
  const ofFlow = (flow) => (flows.length > 1 ? `flow ${flow.name}` : "");
  const countable = flows.filter((flow) => flow.sent && flow.delivered != null);
  const [sent, delivered] = [total(countable, "sent"), total(countable, "delivered")];
  if (sent) yield ["Delivered", percent(delivered / sent), `${delivered.toLocaleString("en")} of ${counted(sent, "message")}`];
  if (state.losses?.count) {
    const [[cause, count]] = Object.entries(state.losses.causes);
    const node = state.losses.places.find((place) => place.cause === cause)?.node;
    yield ["Top cause of loss", spaced(cause), `${count.toLocaleString("en")} of ${state.losses.count.toLocaleString("en")}${node ? `, most at ${node}` : ""}`];
  } else if (!state.losses && sent > delivered) yield ["Lost", rounded(sent - delivered), "this folder does not record why"];
  const streams = flows.filter((flow) => flow.sent == null && flow.goodput_kbps != null);
  if (streams.length) yield ["Goodput", `${rounded(total(streams, "goodput_kbps"))} kb/s`, streams.length > 1 ? `${streams.length} flows together` : ofFlow(streams[0])];
  const tail = flows.some((flow) => flow.latency_ms?.p99 != null) ? "p99" : "p95";
  const slowest = most(flows, (flow) => flow.latency_ms?.[tail]);
  if (slowest) yield [`Latency, ${tail}`, milliseconds(slowest.latency_ms[tail]), [ofFlow(slowest), `median ${milliseconds(slowest.latency_ms.median)}`].filter(Boolean).join(", ")];
  const { most_partitions, heal_s, leaderless_s } = figures.mesh ?? {};
  if (most_partitions > 1) yield ["Partitions", `up to ${most_partitions}`, heal_s ? `healed in ${seconds(heal_s)}` : "not healed"];
  if (leaderless_s) yield ["Without a leader", seconds(leaderless_s), ""];
  const weakest = most(nodes, (node) => (node.battery_life_days == null ? null : -node.battery_life_days));
  if (weakest) yield ["Shortest battery life", `${rounded(weakest.battery_life_days)} days`, weakest.name];
}

function showVerdict(state, figures) {
  const { summary, heading } = state;
  const name = figures?.scenario ?? state.name;
  document.querySelector("h1").textContent = name;
  document.title = [heading?.words, name, "mesh-testbed"].filter(Boolean).join(" · ");
  byId("facts").replaceChildren(...state.facts.map((fact) => element("span", fact)));
  const failures = (summary?.expectations ?? []).filter((row) => row.words).sort((one, other) => excess(other) - excess(one));
  const failure = (words, cause) => holding("li", "", element("b", words), element("p", cause ?? ""));
  const [error, ...details] = summary?.error?.split("\n") ?? [];
  fillNotes("failures", [
    ...(error ? [failure(error, details.join("\n"))] : []),
    ...failures.map((row) => failure(row.words, row.cause)),
  ], "failed expectation");
  fillNotes("problems", (summary?.warnings ?? []).map((text) => element("li", text)), "warning");
  fillNotes("remarks", (summary?.remarks ?? []).map((text) => element("li", text)), "remark");
  byId("key-figures").replaceChildren(...[...(figures ? keyFigures(state, figures) : [])].map(([title, value, words]) => (
    holding("div", "", element("dt", title), element("dd", value), element("dd", words, "words"))
  )));
}
