// Pause and pace, and which controls a run still takes.
"use strict";

// A state that was asked for before the user's last change took effect must not undo that change.
let steered_ms = 0;

function showSteering(run) {
  byId("pause").textContent = run.is_paused ? "Resume" : "Pause";
  const [menu, pace] = [byId("pace"), String(run.pace ?? "")];
  if (![...menu.options].some((option) => option.value === pace)) menu.add(new Option(`${pace} × real time`, pace));
  if (menu.value !== pace) menu.value = pace;
}

function notice({ run, summary }) {
  if (server.isGone) return summary ? "The testbed has exited. For replay and consoles, open its folder with “testbed view”." : "";
  return run && !run.can_steer ? "Still running, in another process; shown as far as it has saved." : "";
}

// A form that was in use stays in its place, and says why it is closed.
function showControls(state, asked_ms = 0) {
  const { run, summary } = state;
  const canSteer = Boolean(run?.can_steer) && !server.isGone;
  const canInject = canSteer && run.phase !== "drain";
  byId("steering").hidden = !canSteer;
  byId("notice").textContent = notice(state);
  for (const id of ["injection", "type"]) {
    byId(id).hidden &&= !canSteer;
    byId(id).querySelector("fieldset").disabled = !canInject;
  }
  const cause = summary ? "The run has ended" : server.isGone ? "The testbed does not answer" : "The measured time is over";
  byId("closed").textContent = canInject ? "" : `${cause}, so nothing can be injected.`;
  const present = canSteer ? run : undefined;
  showInjection(present);
  showTypedLines(present);
  if (canSteer && asked_ms >= steered_ms) showSteering(run);
}

function wireControls(refresh) {
  const steer = async (change) => {
    steered_ms = Infinity;
    await ask("pace", {}, change).catch((error) => tellOutcome("answer", error.message, true));
    steered_ms = performance.now();
    refresh();
  };
  actsOnce(byId("steering"));
  byId("pause").onclick = () => {
    const is_paused = byId("pause").textContent === "Pause";
    byId("pause").textContent = is_paused ? "Resume" : "Pause";
    steer({ is_paused });
  };
  byId("pace").onchange = () => steer({ pace: Number(byId("pace").value) || null });
  wireInjection();
  wireConsole();
}
