// Pause, pace, and the events that a user injects.
"use strict";

async function ask(path, query = {}, body = undefined) {
  const given = Object.entries({ ...query, token: document.body.dataset.token }).filter(([, value]) => value !== null);
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const answer = await fetch(`api/${path}?${new URLSearchParams(given)}`, options);
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

function writtenEvent(map) {
  const isShown = (input) => !input.closest("label").hidden;
  const [node, peer, lasts] = ["target", "peer", "for"].map((id) => (isShown(byId(id)) ? byId(id).value.trim() : ""));
  const [x, y] = map.nodes.find(({ name }) => name === node).place;
  const aims = {
    node: { node },
    links: peer ? { between: [node, peer] } : { node },
    // A metre from the node; without positions, only that node hears it, as if from a metre away.
    spot: map.is_to_scale ? { position: [x, y - 1] } : { path_loss: { [node]: "40dB" } },
  };
  const inputs = [...document.querySelectorAll("#inject .own")].filter(isShown);
  const own = Object.fromEntries(inputs.map((input) => [input.name, input.value.trim()]));
  const { value: kind, dataset } = byId("kind").selectedOptions[0];
  return { [kind]: dataset.aim === "value" ? node : { ...aims[dataset.aim], ...own }, ...(lasts ? { for: lasts } : {}) };
}

async function command(path, body) {
  try {
    const answer = await ask(path, {}, body);
    if (path === "inject") Object.assign(byId("answer"), { textContent: answer, className: "" });
  } catch (error) {
    Object.assign(byId("answer"), { textContent: error.message, className: "bad" });
  }
}

// A state that was asked for before the user's last change took effect must not undo that change.
let steered_ms = 0;

function showControls({ run }, asked_ms) {
  for (const id of ["steering", "injection", "type"]) byId(id).hidden = !run;
  if (!run || asked_ms < steered_ms) return;
  byId("pause").textContent = run.is_paused ? "Resume" : "Pause";
  const [menu, pace] = [byId("pace"), String(run.pace ?? "")];
  if (![...menu.options].some((option) => option.value === pace)) menu.add(new Option(`${pace} × real time`, pace));
  if (document.activeElement !== menu) menu.value = pace;
}

function wireControls(latestState, refresh) {
  const steer = async (is_paused) => {
    byId("pause").textContent = is_paused ? "Resume" : "Pause";
    steered_ms = Infinity;
    await command("pace", { is_paused, pace: Number(byId("pace").value) || null });
    steered_ms = performance.now();
    refresh();
  };
  byId("pause").onclick = () => steer(byId("pause").textContent === "Pause");
  byId("pace").onchange = () => steer(byId("pause").textContent !== "Pause");
  byId("kind").onchange = () => {
    for (const label of document.querySelectorAll("[data-for]")) label.hidden = !label.dataset.for.split(" ").includes(byId("kind").value);
  };
  byId("kind").onchange();
  byId("inject").onsubmit = (event) => {
    event.preventDefault();
    command("inject", writtenEvent(latestState().map));
  };
  byId("type").onsubmit = (event) => {
    event.preventDefault();
    command("inject", { console: { node: byId("node").value, send: byId("line").value } });
    byId("line").value = "";
  };
}
