// Asks the server, and knows whether it is still there.
"use strict";

const server = { isGone: false, onChange() {} };

function address(path, query = {}) {
  const given = Object.entries({ ...query, token: document.body.dataset.token }).filter(([, value]) => value != null);
  return new URL(`api/${path}?${new URLSearchParams(given)}`, location.href).href;
}

async function ask(path, query = {}, body = undefined) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const answer = await fetch(address(path, query), options).catch(() => null);
  if (server.isGone !== !answer) {
    server.isGone = !answer;
    server.onChange();
  }
  if (!answer) throw new Error("the testbed has exited, or cannot be reached");
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

// The second click of a double click, and a held key, would repeat what a button has just done.
function actsOnce(control) {
  const stop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  control.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && stop(event), true);
  control.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && stop(event), true);
}

function tellOutcome(id, text, isBad = false) {
  Object.assign(byId(id), { textContent: text, className: isBad ? "bad" : "" });
}
