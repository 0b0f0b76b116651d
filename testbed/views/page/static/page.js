// Shows one state of a run.
"use strict";

function describeRun({ run, summary, heading, duration_s }) {
  if (summary) {
    const speed = summary.wall_s ? ` at ${rounded(summary.simulated_s / summary.wall_s)} × real time` : "";
    return `${heading.words} · ${seconds(summary.simulated_s ?? 0)} measured${speed} · seed ${summary.seed}`;
  }
  if (run.phase !== "measuring") return `${run.phase} · ${seconds(run.now_s)}`;
  return `${run.is_paused ? "paused" : "measuring"} · ${seconds(run.now_s)} of ${seconds(duration_s)}`;
}

async function show(state) {
  page.state = state;
  if (!page.radios && (state.until_s > 0 || state.summary)) await showRadios("radios", {});
  fillEvents(state.marks);
  if (state.summary && byId("nodes").hidden) fillSummary(state.summary);
  await showMoment();
  await drawCharts(state);
  byId("status").textContent = describeRun(state);
  document.querySelector("header").className = state.heading?.kind ?? "";
}
