// Shows one state of a run.
"use strict";

const RESIZE_REST_MS = 100;

async function drawPlots() {
  await showMoment();
  await drawCharts(page.state);
  if (page.radios) await drawRadios(page.radios);
}

async function show(state) {
  const figures = state.summary ?? state.figures;
  page.state = state;
  const hasTraffic = state.is_measured && (state.flows.length || state.lanes.length || state.plots.lost_frames.values);
  document.querySelector("main").classList.toggle("one-column", Boolean(state.summary) && !hasTraffic);
  showVerdict(state, figures);
  fillEvents(state.marks);
  if (figures) {
    fillFigures(state, figures);
    fillCharge(figures);
  }
  await showLosses(state);
  if (!page.radios && (state.until_s > 0 || state.summary)) await showRadios("radios", {});
  await drawPlots();
  byId("status").textContent = describeRun(state);
  document.querySelector("header").className = state.heading?.kind ?? "";
}

let resizeTimer = 0;
window.addEventListener("resize", () => {
  clearTimeout(resizeTimer);
  if (page.state) resizeTimer = setTimeout(drawPlots, RESIZE_REST_MS);
});
