// Starts report.html from the data and the packed Plotly that it carries, and answers the page from that data.
"use strict";

function unpackedStills(stills) {
  let map = {};
  return stills.map(({ changed, entries }) => {
    map = { ...map, ...changed };
    for (const [key, values] of Object.entries(entries)) map[key] = Object.assign([...map[key]], values);
    return map;
  });
}

(async () => {
  const packed = await fetch(`data:application/gzip;base64,${byId("plotly").textContent}`);
  const script = await new Response(packed.body.pipeThrough(new DecompressionStream("gzip"))).text();
  document.head.append(element("script", script));
  const { state, radios, stills, lost, hops } = JSON.parse(byId("snapshot").textContent);
  const maps = [...unpackedStills(stills), state.map];
  const answers = {
    map: ({ at_s }) => maps.findLast((map) => map.at_s <= at_s) ?? maps[0],
    radios: ({ from_s }) => (from_s === undefined ? radios[0] : undefined),
    collision: ({ from_s }) => radios.find((view) => view.collision?.time_s >= from_s) ?? null,
    hops: ({ number }) => hops[lost.findIndex((message) => message.number === number)],
    lost: ({ cause, node }) => lost.filter((message) => cause === null || (message.cause === cause && message.node === node)),
  };
  Object.assign(source, { isReport: true, ask: async (question, query) => answers[question](query) });
  await show(state);
})();
