// Keeps the served page up to date.
"use strict";

const REFRESH_MS = 1000;
const REST_PER_DRAWING = 5; // a slow machine refreshes less often, and leaves its cores to the run
const LONGEST_REST_MS = 3000;

Object.assign(page, { isBusy: false, isStale: false, timer: 0 });
source.ask = ask;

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
  const state = await ask("state");
  if (!page.state) {
    for (const menu of document.querySelectorAll(".nodes")) menu.append(...state.map.nodes.map(({ name }) => new Option(name, name)));
  }
  page.state = state;
  await showConsole().catch(() => {}); // last, because the server of a run that has ended may go after it
  const began_ms = performance.now();
  showControls(state, asked_ms);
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
  else if (!page.state?.summary) page.timer = setTimeout(refresh, wait_ms);
}

reactions.pickNode = (name) => {
  byId("node").value = byId("target").value = name;
  chooseNode(name);
  refresh();
};

byId("node").onchange = () => reactions.pickNode(byId("node").value);

wireControls(() => page.state, refresh);
refresh();
