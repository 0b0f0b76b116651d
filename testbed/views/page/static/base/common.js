// What all of the page's scripts share.
"use strict";

const byId = (id) => document.getElementById(id);

const JUST_AFTER_S = 0.002; // the map at the very moment of a change does not show it yet

// What is shown. A `moment_s` of null is the latest, and `lost` is the lost message that was chosen.
const page = { state: null, moment_s: null, radios: null, collision: null, node: null, lost: null, isReplaying: false };

// Who answers the page's questions: the server, or the data inside a report, which holds only a part of the run.
const source = { ask: null, isReport: false };

// The page's reactions to the plots and the tables.
const reactions = { pickNode() {}, pickMoment() {}, moveRadios() {}, pickPlace() {}, pickLost() {} };

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function holding(tag, className, ...children) {
  const holder = element(tag, "", className);
  holder.append(...children);
  return holder;
}

// A note without words takes no room.
function say(id, words) {
  if (byId(id).textContent !== words) byId(id).textContent = words;
  byId(id).hidden = !words;
}

function rounded(value, digits = 3) {
  const shown = Math.abs(value) >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits));
  return shown.toLocaleString("en", { maximumFractionDigits: 6 });
}

// It reads as all only if it is.
function percent(share) {
  let digits = 3;
  while (share < 1 && digits < 9 && rounded(100 * share, digits) === "100") digits += 1;
  return `${rounded(100 * share, digits)}\u00a0%`;
}

function seconds(time_s, decimals = 1) {
  return `${time_s.toLocaleString("en", { maximumFractionDigits: decimals })} s`;
}

function milliseconds(span_ms) {
  return span_ms < 1000 ? `${rounded(span_ms)}\u00a0ms` : `${rounded(span_ms / 1000)}\u00a0s`;
}

function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

function someOf(names, most = 6) {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

function spaced(key) {
  return key.replaceAll("_", " ");
}

function named(figures) {
  return Object.entries(figures ?? {}).map(([name, values]) => ({ ...values, name }));
}
