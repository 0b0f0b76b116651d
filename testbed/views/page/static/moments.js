// Moves the map and the radios through time, and to what the reader chooses.
"use strict";

const REPLAY_STEPS = 100;
const REPLAY_STEP_MS = 200;
const LONGEST_FRAME_S = 0.005; // frames that begin within it belong to the same collision
const USUAL_SPAN_S = 0.1;

let replayTimer = 0;
let radiosAsked = 0;
let lostPicked = null;
let searchedTo_s = 0; // Next collision looks on from here, or from a later window

// Returns the view, null if there is none, and undefined if the answer failed or a later question overtook it.
async function showRadios(question, query) {
  const number = ++radiosAsked;
  const view = await source.ask(question, query).catch(() => undefined);
  if (number !== radiosAsked) return undefined;
  if (!view) return view;
  page.radios = view;
  if (view.collision) {
    page.collision = view.collision;
    searchedTo_s = view.collision.time_s + LONGEST_FRAME_S;
  }
  await drawRadios(view);
  return view;
}

function radiosSpan_s() {
  return page.radios ? page.radios.to_s - page.radios.from_s : USUAL_SPAN_S;
}

function showRadiosFrom(from_s, span_s = radiosSpan_s(), node = page.node) {
  return showRadios("radios", { from_s: Math.max(0, from_s), span_s, node });
}

function jumpRadios(from_s, span_s, node) {
  if (source.isReport) return;
  searchedTo_s = 0;
  showRadiosFrom(from_s, span_s, node);
}

async function showNextCollision() {
  const isAtEnd = searchedTo_s === Infinity;
  const from_s = isAtEnd ? 0 : Math.max(searchedTo_s, page.radios?.from_s ?? 0);
  if (await showRadios("collision", { from_s, span_s: Math.max(radiosSpan_s(), 4 * LONGEST_FRAME_S) }) !== null) return;
  const again = " The next click starts from the beginning.";
  if (from_s === 0 || (source.isReport && !page.collision)) say("collision-note", "No frame with one receiver has collided.");
  else if (source.isReport) say("collision-note", `This report holds no later collision; "testbed view" finds them all.${again}`);
  else say("collision-note", `There is no later collision.${page.state.summary ? again : ""}`);
  if (page.state.summary) searchedTo_s = Infinity;
}

async function showMoment() {
  const { state, moment_s } = page;
  Object.assign(byId("moment"), { max: state.until_s, value: moment_s ?? state.until_s });
  for (const id of ["play", "moment", "latest"]) byId(id).hidden = !state.is_measured;
  const map = moment_s === null ? state.map : await source.ask("map", { at_s: moment_s }).catch(() => null);
  if (map && moment_s === page.moment_s) await drawMap(map);
}

async function goTo(moment_s, isReplaying = false) {
  clearTimeout(replayTimer);
  Object.assign(page, { moment_s, isReplaying });
  byId("play").textContent = isReplaying ? "Stop" : "Replay";
  await showMoment();
  if (page.isReplaying && moment_s === page.moment_s) replayTimer = setTimeout(replayStep, REPLAY_STEP_MS);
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
  jumpRadios(moment_s);
  goTo(moment_s);
};
reactions.moveRadios = (from_s, to_s) => showRadiosFrom(from_s, to_s - from_s);
reactions.pickPlace = async (place) => {
  lossList.place = place;
  await showLosses(page.state);
  await reactions.pickLost(lossList.place ? lossList.messages[0] ?? null : null);
};
reactions.pickLost = async (picked) => {
  lostPicked = picked;
  const lost = picked && { ...picked, hops: await askHops(picked) };
  if (picked !== lostPicked) return undefined;
  page.lost = lost;
  fillMessages(page.state);
  showWay(lost);
  if (!lost) return goTo(page.moment_s);
  jumpRadios(lost.at_s - 0.9 * USUAL_SPAN_S, USUAL_SPAN_S, lost.node);
  await goTo(Math.max(0, Math.min(lost.at_s + JUST_AFTER_S, page.state.duration_s)));
  return byId("map").scrollIntoView({ block: "nearest" });
};

byId("moment").oninput = () => goTo(Number(byId("moment").value));
byId("latest").onclick = () => goTo(null);
byId("play").onclick = () => goTo(page.moment_s ?? 0, !page.isReplaying);
byId("routes-to").onchange = showMoment;
byId("forget-way").onclick = () => reactions.pickLost(null);
byId("radios-here").onclick = () => jumpRadios(page.moment_s ?? page.state.until_s - USUAL_SPAN_S);
byId("collision").onclick = showNextCollision;
