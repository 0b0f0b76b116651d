// Starts report.html from the data and the packed Plotly that it carries.
"use strict";

(async () => {
  const packed = await fetch(`data:application/gzip;base64,${byId("plotly").textContent}`);
  const script = await new Response(packed.body.pipeThrough(new DecompressionStream("gzip"))).text();
  document.head.append(element("script", script));
  const { state, radios } = JSON.parse(byId("snapshot").textContent);
  source.ask = async (name) => (name === "map" ? state.map : radios);
  await show(state);
})();
