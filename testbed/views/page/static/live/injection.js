// The form that injects events, and the list of those that wait.
"use strict";

const isShown = (input) => !input.closest("label").hidden;
const ownInputs = () => [...document.querySelectorAll("#inject .own")].filter(isShown);

// Some values follow the chosen node, such as the Wi-Fi channel that covers its own. What the user typed stays.
function offerValues(replacesTyped = false) {
  const offers = page.state?.run?.offers?.[byId("kind").value];
  for (const input of offers ? ownInputs() : []) {
    const offered = offers[input.name];
    const value = Array.isArray(offered) ? offered[byId("target").selectedIndex] : offered;
    if (replacesTyped || input.value === (input.dataset.offered ?? "")) input.value = value;
    input.dataset.offered = value;
  }
}

function writtenEvent(map) {
  const [node, peer, lasts] = ["target", "peer", "for"].map((id) => (isShown(byId(id)) ? byId(id).value.trim() : ""));
  const number = byId("target").selectedIndex;
  const [[x, y], z] = [map.nodes[number].place, JSON.parse(byId("inject").dataset.heights)[number]];
  const aims = {
    node: { node },
    links: peer ? { between: [node, peer] } : { node },
    // A metre from the node; without positions, only that node hears it, as if from a metre away.
    spot: map.is_to_scale ? { position: [x, y - 1, z] } : { path_loss: { [node]: "40dB" } },
  };
  const own = Object.fromEntries(ownInputs().map((input) => [input.name, input.value.trim()]));
  const { value: kind, dataset } = byId("kind").selectedOptions[0];
  return { [kind]: dataset.aim === "value" ? node : { ...aims[dataset.aim], ...own }, ...(lasts ? { for: lasts } : {}) };
}

function describeWaiting({ name, event, nodes, detail, for_s }) {
  const what = [event.replace("_", " "), [nodes.join(", "), detail].filter(Boolean).join(": ")].filter(Boolean).join(" ");
  return `${name} · ${what}${for_s ? ` · for ${rounded(for_s)} s` : ""}`;
}

function showInjection(run) {
  const waiting = run?.waiting ?? [];
  byId("waiting").hidden = !waiting.length;
  byId("waiting-cause").textContent = run?.phase !== "measuring" ? "Waiting for the measured time:" : run.is_paused ? "Waiting until you resume:" : "Waiting:";
  byId("waiting").querySelector("ul").replaceChildren(...waiting.map((event) => element("li", describeWaiting(event))));
  for (const option of byId("target").options) {
    const label = option.value === run?.leader ? `${option.value} (leader)` : option.value;
    if (option.text !== label) option.text = label;
  }
  offerValues();
}

function wireInjection() {
  let isAsking = false;
  actsOnce(byId("inject"));
  byId("target").onchange = () => offerValues();
  byId("kind").onchange = () => {
    for (const label of document.querySelectorAll("[data-for]")) label.hidden = !label.dataset.for.split(" ").includes(byId("kind").value);
    offerValues(true);
  };
  byId("kind").onchange();
  byId("inject").onsubmit = async (event) => {
    event.preventDefault();
    if (isAsking) return;
    isAsking = true;
    try {
      tellOutcome("answer", await ask("inject", {}, writtenEvent(page.state.map)));
    } catch (error) {
      tellOutcome("answer", `Not injected: ${error.message}`, true);
    }
    isAsking = false;
  };
}
