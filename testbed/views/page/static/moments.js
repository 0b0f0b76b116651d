// Moves the map and the radios through time.
"use strict";

const REPLAY_STEPS = 100;
const REPLAY_STEP_MS = 200;

let replayTimer = 0;

async function showRadios(path, query) {
  const view = await source.ask(path, query).catch(() => undefined);
  if (view === null) byId("radios-note").textContent = "no later collision";
  if (!view) return;
  page.radios = view;
  await drawRadios(view);
}

function showRadiosFrom(from_s, span_s = page.radios ? page.radios.to_s - page.radios.from_s : 0.1) {
  return showRadios("radios", { from_s, span_s, node: page.node });
}

async function showMoment() {
  const { state, moment_s } = page;
  Object.assign(byId("moment"), { max: state.until_s, value: moment_s ?? state.until_s });
  const map = moment_s === null ? state.map : await source.ask("map", { at_s: moment_s });
  if (moment_s === page.moment_s) await drawMap({ map, map_s: moment_s ?? state.map_s });
}

async function goTo(moment_s, isReplaying = false) {
  clearTimeout(replayTimer);
  Object.assign(page, { moment_s, isReplaying });
  byId("play").textContent = isReplaying ? "Stop" : "Replay";
  await showMoment();
  if (page.isReplaying) replayTimer = setTimeout(replayStep, REPLAY_STEP_MS);
}

function replayStep() {
  const next_s = page.moment_s + page.state.until_s / REPLAY_STEPS;
  if (next_s < page.state.until_s) goTo(next_s, true);
  else goTo(null);
}

function chooseNode(name) {
  page.node = name;
  if (page.radios) showRadiosFrom(page.radios.from_s);
}

reactions.pickMoment = (moment_s) => {
  showRadiosFrom(moment_s);
  goTo(moment_s);
};
reactions.moveRadios = (from_s, to_s) => showRadiosFrom(from_s, to_s - from_s);

byId("moment").oninput = () => goTo(Number(byId("moment").value));
byId("latest").onclick = () => goTo(null);
byId("play").onclick = () => goTo(page.moment_s ?? 0, !page.isReplaying);
byId("radios-here").onclick = () => showRadiosFrom(page.moment_s ?? page.state.until_s - 0.1);
// Past the other frames of the collision that is shown.
byId("collision").onclick = () => showRadios("collision", { from_s: (page.radios?.found_s ?? page.radios?.from_s ?? 0) + 0.005 });
