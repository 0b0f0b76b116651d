// The chosen node's log, in a box that fits the answer to the last command.
"use strict";

const TABLE_LINES = /((?:^\S+ [|+].*[|+] *\n){2,})/m;
const COMMAND_LINE = /^\S+ > \S/gm;
const LAST_LINE_OF_ANSWER = /^\S+ (Done|Error \d+.*)\n/m;
const MOST_OF_WINDOW = 0.75;
const SPARE_PX = 64; // for the padding, and a few lines that follow

const shownLog = { node: null, text: "", answer: "", width_px: 0 };

// The command line's tables are up to 100 characters wide. Without their padding, most fit a phone.
function narrowTable(lines) {
  const table = element("table");
  for (const line of lines.split("\n").filter((line) => line.includes("|"))) {
    const tag = table.rows.length ? "td" : "th";
    table.insertRow().append(...line.split("|").slice(1, -1).map((cell) => element(tag, cell.trim())));
  }
  return table;
}

function withTables(text, isNarrow) {
  const block = element("div");
  const table = (lines) => (isNarrow ? narrowTable(lines) : element("div", lines, "unbroken"));
  block.append(...text.split(TABLE_LINES).map((part, index) => (index % 2 ? table(part) : part)));
  return block;
}

// What came before the last command, that command with its answer, and what followed.
function aroundLastAnswer(text) {
  const from = [...text.matchAll(COMMAND_LINE)].at(-1)?.index ?? text.length;
  const end = LAST_LINE_OF_ANSWER.exec(text.slice(from));
  const to = end ? from + end.index + end[0].length : text.length;
  return [text.slice(0, from), text.slice(from, to), text.slice(to)];
}

function drawLog(goesToEnd) {
  const box = byId("console");
  const parts = aroundLastAnswer(shownLog.text);
  const [isAtEnd, top_px] = [box.scrollTop + box.clientHeight >= box.scrollHeight - 4, box.scrollTop];
  box.replaceChildren(...parts.map((part) => withTables(part, false)));
  if (box.scrollWidth > box.clientWidth) box.replaceChildren(...parts.map((part) => withTables(part, true)));
  if (parts[1] !== shownLog.answer) {
    const needed_px = Math.min(box.children[1].offsetHeight + SPARE_PX, MOST_OF_WINDOW * innerHeight);
    if (needed_px > box.offsetHeight) box.style.height = `${needed_px}px`;
    shownLog.answer = parts[1];
  }
  box.scrollTop = isAtEnd || goesToEnd ? box.scrollHeight : top_px;
}

async function showConsole() {
  const node = byId("node").value;
  const text = await ask("console", { node }).catch((error) => (node === shownLog.node ? shownLog.text : error.message));
  if (node === shownLog.node && text === shownLog.text) return;
  const isOtherNode = node !== shownLog.node;
  Object.assign(shownLog, { node, text });
  drawLog(isOtherNode);
}

function showTypedLines(run) {
  const lines = (run?.waiting ?? []).filter(({ event, nodes }) => event === "console" && nodes.includes(byId("node").value));
  const cause = run?.is_paused ? "waits until you resume" : "waits for its moment";
  byId("untyped").replaceChildren(...lines.map(({ detail }) => element("li", `> ${detail} · ${cause}`)));
}

function wireConsole() {
  let sending = Promise.resolve(); // one after the other, so that they keep their order
  const send = async (node, line) => {
    try {
      tellOutcome("answer", await ask("inject", {}, { console: { node, send: line } }));
      tellOutcome("refusal", "");
    } catch (error) {
      tellOutcome("refusal", `Not sent: ${error.message}`, true);
      byId("line").value ||= line;
    }
  };
  actsOnce(byId("type"));
  byId("type").onsubmit = (event) => {
    event.preventDefault();
    const [node, line] = [byId("node").value, byId("line").value];
    byId("line").value = "";
    byId("console").scrollTop = byId("console").scrollHeight;
    if (line.trim()) sending = sending.then(() => send(node, line));
  };
  byId("enlarge").onclick = () => {
    byId("enlarge").textContent = byId("terminal").classList.toggle("enlarged") ? "Shrink" : "Enlarge";
    drawLog(true);
  };
  new ResizeObserver(() => {
    if (shownLog.width_px === byId("terminal").offsetWidth) return;
    Object.assign(shownLog, { width_px: byId("terminal").offsetWidth, answer: "" });
    requestAnimationFrame(() => drawLog(true));
  }).observe(byId("terminal"));
}
