// Keeps the served page up to date.
"use strict";

const REFRESH_MS = 1000;
const REST_PER_DRAWING = 5; // a slow machine refreshes less often, and leaves its cores to the run
const LONGEST_REST_MS = 3000;
// A run at its full speed is slowed by all that the machine does beside it.
const FLAT_OUT_REST_PER_UPDATE = 25;
const LONGEST_FLAT_OUT_REST_MS = 5000;

// `final` is the last state, which the server sends unasked because it may exit before this tab asks again.
Object.assign(page, { isBusy: false, isStale: false, timer: 0, news: null, final: null, hasShownEnd: false });
source.ask = ask;

function confirmEnd() {
  if (page.hasShownEnd && page.news?.readyState === WebSocket.OPEN) page.news.send("shown");
}

function listen() {
  page.news = Object.assign(new WebSocket(address("news").replace(/^http/, "ws")), {
    onopen: confirmEnd,
    onmessage({ data }) {
      page.final ??= JSON.parse(data).final;
      refresh();
    },
    onclose() {
      page.news = null;
      clearTimeout(page.timer);
      page.timer = setTimeout(refresh, REFRESH_MS);
    },
  });
}

// Returns how long to rest before the next.
async function update() {
  const asked_ms = performance.now();
  const state = page.final ?? await ask("state");
  if (!page.state) {
    for (const menu of document.querySelectorAll(".nodes")) menu.append(...state.map.nodes.map(({ name }) => new Option(name, name)));
  }
  page.state = state;
  if (state.summary) page.final = state;
  else if (!page.news) listen();
  await showConsole();
  const began_ms = performance.now();
  showControls(state, asked_ms);
  if (server.isGone) page.moment_s = null; // no other moment's map can be had
  await show(state);
  page.hasShownEnd = Boolean(state.summary);
  confirmEnd();
  const isFlatOut = state.run?.can_steer && !state.run.is_paused && !state.run.pace && state.until_s > 0;
  if (isFlatOut) return Math.min(LONGEST_FLAT_OUT_REST_MS, FLAT_OUT_REST_PER_UPDATE * (performance.now() - asked_ms));
  return Math.min(LONGEST_REST_MS, REST_PER_DRAWING * (performance.now() - began_ms));
}

function describeSilence() {
  const since = page.state ? ` since ${seconds(page.state.run.now_s)}` : "";
  return `no answer${since}: the testbed has exited before the end, or cannot be reached; “testbed view” shows what it saved`;
}

async function refresh() {
  clearTimeout(page.timer);
  page.isStale = page.isBusy;
  if (page.isBusy) return;
  page.isBusy = true;
  let wait_ms = REFRESH_MS;
  try {
    wait_ms = Math.max(REFRESH_MS, await update());
  } catch (error) {
    byId("status").textContent = server.isGone && !page.final ? describeSilence() : error.message;
  }
  page.isBusy = false;
  if (page.isStale) refresh();
  else if (!page.hasShownEnd) page.timer = setTimeout(refresh, wait_ms);
}

reactions.pickNode = (name) => {
  byId("node").value = byId("target").value = name;
  offerValues();
  chooseNode(name);
  refresh();
};
server.onChange = () => page.state && showControls(page.state);

byId("node").onchange = () => reactions.pickNode(byId("node").value);

wireControls(refresh);
listen();
refresh();
