// Keeps the served page up to date, and moves it through time.
"use strict";

const REFRESH_MS = 1000;
const REST_PER_DRAWING = 5; // a slow machine refreshes less often, and leaves its cores to the run
const LONGEST_REST_MS = 3000;
const REPLAY_STEPS = 100;
const REPLAY_STEP_MS = 200;

const page = { state: null, moment_s: null, radios: null, isReplaying: false, isBusy: false, isStale: false, timer: 0 };

async function showRadios(path, query) {
  const view = await ask(path, query).catch(() => undefined);
  if (view === null) byId("radios-note").textContent = "no later collision";
  if (!view) return;
  page.radios = view;
  await drawRadios(view);
}

function showRadiosFrom(from_s, span_s = page.radios ? page.radios.to_s - page.radios.from_s : 0.1) {
  return showRadios("radios", { from_s, span_s, node: byId("node").value });
}

async function showConsole() {
  const box = byId("console");
  const text = await ask("console", { node: byId("node").value });
  if (text === box.textContent) return;
  const isAtEnd = box.scrollTop + box.clientHeight >= box.scrollHeight - 4;
  box.textContent = text;
  if (isAtEnd) box.scrollTop = box.scrollHeight;
}

// Returns the time that drawing took.
async function update() {
  const asked_ms = performance.now();
  const state = await ask("state", { at_s: page.moment_s });
  if (!page.state) {
    for (const menu of document.querySelectorAll(".nodes")) menu.append(...state.map.nodes.map(({ name }) => new Option(name, name)));
  }
  page.state = state;
  if (!page.radios && (state.until_s > 0 || state.summary)) await showRadios("radios", {});
  await showConsole().catch(() => {}); // last, because the server of a run that has ended may go after it
  const began_ms = performance.now();
  showControls(state, asked_ms);
  Object.assign(byId("moment"), { max: state.until_s, value: page.moment_s ?? state.until_s });
  await show(state);
  return performance.now() - began_ms;
}

async function refresh() {
  clearTimeout(page.timer);
  page.isStale = page.isBusy;
  if (page.isBusy) return;
  page.isBusy = true;
  let wait_ms = REFRESH_MS;
  try {
    wait_ms = Math.min(LONGEST_REST_MS, Math.max(REFRESH_MS, REST_PER_DRAWING * await update()));
  } catch (error) {
    const isGone = error instanceof TypeError; // how fetch says that no one answers
    byId("status").textContent = isGone ? "the testbed has exited; `testbed view` opens this run again" : error.message;
  }
  page.isBusy = false;
  if (page.isStale) refresh();
  else if (page.isReplaying) page.timer = setTimeout(replayStep, REPLAY_STEP_MS);
  else if (!page.state?.summary) page.timer = setTimeout(refresh, wait_ms);
}

function goTo(moment_s, isReplaying = false) {
  Object.assign(page, { moment_s, isReplaying });
  byId("play").textContent = isReplaying ? "Stop" : "Replay";
  refresh();
}

function replayStep() {
  const next_s = page.moment_s + page.state.until_s / REPLAY_STEPS;
  if (next_s < page.state.until_s) goTo(next_s, true);
  else goTo(null);
}

reactions.pickNode = (name) => {
  byId("node").value = byId("target").value = name;
  if (page.radios) showRadiosFrom(page.radios.from_s);
  refresh();
};
reactions.pickMoment = (moment_s) => {
  showRadiosFrom(moment_s);
  goTo(moment_s);
};
reactions.moveRadios = (from_s, to_s) => showRadiosFrom(from_s, to_s - from_s);

byId("node").onchange = () => reactions.pickNode(byId("node").value);
byId("moment").oninput = () => goTo(Number(byId("moment").value));
byId("latest").onclick = () => goTo(null);
byId("play").onclick = () => goTo(page.moment_s ?? 0, !page.isReplaying);
byId("radios-here").onclick = () => showRadiosFrom(page.moment_s ?? page.state.until_s - 0.1);
// Past the other frames of the collision that is shown.
byId("collision").onclick = () => showRadios("collision", { from_s: (page.radios?.found_s ?? page.radios?.from_s ?? 0) + 0.005 });

wireControls(() => page.state, refresh);
refresh();
