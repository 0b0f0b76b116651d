// Starts report.html from the data and the packed Plotly that it carries.
"use strict";

(async () => {
  const packed = await fetch(`data:application/gzip;base64,${byId("plotly").textContent}`);
  const source = await new Response(packed.body.pipeThrough(new DecompressionStream("gzip"))).text();
  document.head.append(element("script", source));
  const { state, radios } = JSON.parse(byId("snapshot").textContent);
  await drawRadios(radios);
  await show(state);
})();
