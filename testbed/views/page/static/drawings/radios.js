// A lane for each radio: when it slept, listened and sent, and what became of the frames meant for it.
"use strict";

function laneBars(name, color, width, bars) {
  return {
    ...labelled(name, color), type: "bar", orientation: "h", width, marker: { color, line: { color, width: 0.5 } },
    y: bars.map((bar) => bar.lane), base: bars.map((bar) => bar.from_s), x: bars.map((bar) => bar.length_s),
    hovertext: bars.map((bar) => plain(bar.words ?? "")), hoverinfo: bars[0]?.words ? "text" : "skip",
  };
}

// The words that follow "collided".
function describeCollider({ sender, receiver, culprit, culprit_frame, is_hidden }) {
  if (culprit == null) return "";
  if (culprit_frame === null) return `, since ${culprit} was turning its radio around`;
  if (culprit === receiver) return ` with frame ${culprit_frame}, which ${receiver} itself was sending`;
  return ` with frame ${culprit_frame} from ${culprit}${is_hidden ? `, which ${sender} cannot hear` : ""}`;
}

function describeCollision(frame) {
  const lost = `At ${seconds(frame.time_s, 4)}, frame ${frame.frame} from ${frame.sender} to ${frame.receiver} collided`;
  return `${lost}${describeCollider(frame)}.${"culprit" in frame ? "" : " This folder does not record with which frame."}`;
}

// A box around the frame that was lost, and another around the one that caused it.
function collisionTraces(collision, sent, lane) {
  const outline = (label, color, frames) => ({
    ...laneBars(label, color, 0.96, frames.map((frame) => frameBar(frame, lane(frame.sender)))),
    ...labelled(label, color, "□"), marker: { color: "rgba(0, 0, 0, 0)", line: { color, width: 2.5 } },
  });
  return [
    outline(`frame ${collision.frame}, lost`, FATE_COLOURS.collided, sent.filter((frame) => frame.frame === collision.frame)),
    outline(`frame ${collision.culprit_frame}, in its way`, "#e69f00", sent.filter((frame) => frame.frame === collision.culprit_frame)),
  ];
}

function frameBar(frame, lane) {
  const level = frame.sinr_db === null ? "" : `, SINR ${frame.sinr_db.toFixed(1)} dB`;
  const cause = frame.fate === "collided" ? describeCollider(frame) : frame.culprit ? `, by ${frame.culprit}` : "";
  const ends = `${frame.sender} → ${frame.receiver ?? "nobody"}`;
  const words = `#${frame.frame} ${frame.type}, ${frame.size_bytes} B, ${ends}: ${spaced(frame.fate)}${cause}${level}`;
  return { lane, from_s: frame.time_s, length_s: frame.length_s, words };
}

function drawRadios(view) {
  const lane = (name) => view.lanes.indexOf(name);
  const sent = [...new Map(view.frames.map((frame) => [frame.frame, frame])).values()].filter((frame) => lane(frame.sender) >= 0);
  const met = (fate) => view.frames
    .filter((frame) => frame.fate === fate && lane(frame.receiver) >= 0)
    .map((frame) => frameBar(frame, lane(frame.receiver)));
  const collision = view.frames.some((frame) => frame.frame === page.collision?.frame) ? page.collision : null;
  const traces = [
    laneBars("asleep or off", "#eceef1", 0.8, view.lanes.map((_, index) => ({ lane: index, from_s: view.from_s, length_s: view.to_s - view.from_s }))),
    laneBars("listening", "#cfe5f5", 0.8, view.on_s.map(([name, from_s, to_s]) => ({ lane: lane(name), from_s, length_s: to_s - from_s }))),
    laneBars("sending", "#12326b", 0.8, sent.map((frame) => frameBar(frame, lane(frame.sender)))),
    laneBars("received", "#6cc3a0", 0.45, met("delivered")),
    ...Object.entries(FATE_COLOURS).map(([fate, color]) => laneBars(spaced(fate), color, 0.45, met(fate))),
    ...(collision ? collisionTraces(collision, sent, lane) : []),
  ];
  say("collision-words", collision ? describeCollision(collision) : "");
  if (view !== byId("radios").view) say("collision-note", "");
  byId("radios").view = view;
  const some = view.lanes.length < page.state.map.nodes.length ? `; ${view.lanes.length} of ${counted(page.state.map.nodes.length, "radio")}` : "";
  byId("radios-note").textContent = `${rounded(1000 * (view.to_s - view.from_s))} ms from ${view.from_s.toFixed(3)} s${page.state.is_measured ? "" : " since power-on"}${some}`;
  return draw(byId("radios"), traces.filter((trace) => trace.x.length), {
    height: 30 + view.lanes.length * (view.lanes.length > 8 ? 17 : 28), margin: { l: 40, r: 18, t: 4, b: 22 },
    barmode: "overlay", dragmode: "pan", hovermode: "closest", uirevision: `${view.from_s} ${view.to_s}`,
    xaxis: { ...AXIS, range: [view.from_s, view.to_s], ticksuffix: " s", tickformat: ".6~f", nticks: tickCount(byId("radios")), showgrid: false },
    yaxis: {
      ...AXIS, range: [view.lanes.length - 0.5, -0.5], tickvals: view.lanes.map((_, index) => index), ticktext: view.lanes.map(tickName),
      fixedrange: true, automargin: true, showgrid: false,
    },
  }, {
    plotly_relayout: (change) => "xaxis.range[0]" in change && reactions.moveRadios(change["xaxis.range[0]"], change["xaxis.range[1]"]),
  }, { scrollZoom: true });
}
