// A lane for each radio: when it slept, listened and sent, and what became of the frames meant for it.
"use strict";

function laneBars(name, color, width, bars) {
  return {
    ...labelled(name, color), type: "bar", orientation: "h", width, marker: { color, line: { color, width: 0.5 } },
    y: bars.map((bar) => bar.lane), base: bars.map((bar) => bar.from_s), x: bars.map((bar) => bar.length_s),
    hovertext: bars.map((bar) => plain(bar.words ?? "")), hoverinfo: bars[0]?.words ? "text" : "skip",
  };
}

function frameBar(frame, lane) {
  const level = frame.sinr_db === null ? "" : `, SINR ${frame.sinr_db.toFixed(1)} dB`;
  const ends = `${frame.sender} → ${frame.receiver ?? "nobody"}`;
  const words = `#${frame.frame} ${frame.type}, ${frame.size_bytes} B, ${ends}: ${frame.fate.replace("_", " ")}${level}`;
  return { lane, from_s: frame.time_s, length_s: frame.length_s, words };
}

function drawRadios(view) {
  const lane = (name) => view.lanes.indexOf(name);
  const sent = [...new Map(view.frames.map((frame) => [frame.frame, frame])).values()].filter((frame) => lane(frame.sender) >= 0);
  const met = (fate) => view.frames
    .filter((frame) => frame.fate === fate && lane(frame.receiver) >= 0)
    .map((frame) => frameBar(frame, lane(frame.receiver)));
  const traces = [
    laneBars("asleep or off", "#eceef1", 0.8, view.lanes.map((_, index) => ({ lane: index, from_s: view.from_s, length_s: view.to_s - view.from_s }))),
    laneBars("listening", "#cfe5f5", 0.8, view.on_s.map(([name, from_s, to_s]) => ({ lane: lane(name), from_s, length_s: to_s - from_s }))),
    laneBars("sending", "#12326b", 0.8, sent.map((frame) => frameBar(frame, lane(frame.sender)))),
    laneBars("received", "#6cc3a0", 0.45, met("delivered")),
    ...Object.entries(CAUSE_COLOURS).map(([fate, color]) => laneBars(fate.replace("_", " "), color, 0.45, met(fate))),
  ];
  byId("radios-note").textContent = `${rounded(1000 * (view.to_s - view.from_s))} ms from ${view.from_s.toFixed(3)} s`;
  return draw(byId("radios"), traces.filter((trace) => trace.x.length), {
    height: 30 + view.lanes.length * (view.lanes.length > 8 ? 17 : 28), margin: { l: 40, r: 18, t: 4, b: 22 },
    barmode: "overlay", dragmode: "pan", hovermode: "closest", uirevision: `${view.from_s} ${view.to_s}`,
    xaxis: { ...AXIS, range: [view.from_s, view.to_s], ticksuffix: " s", tickformat: ".6~f", nticks: 8, showgrid: false },
    yaxis: {
      ...AXIS, range: [view.lanes.length - 0.5, -0.5], tickvals: view.lanes.map((_, index) => index), ticktext: view.lanes.map(plain),
      fixedrange: true, automargin: true, showgrid: false,
    },
  }, {
    plotly_relayout: (change) => "xaxis.range[0]" in change && reactions.moveRadios(change["xaxis.range[0]"], change["xaxis.range[1]"]),
  }, { scrollZoom: true });
}
