// The lost messages: by cause, by place, and one by one.
"use strict";

// `place` narrows the list of messages to one cause at one node.
const lossList = { place: null, messages: [], asked: "" };

function causeName(cause) {
  return holding("span", "", swatch(CAUSE_COLOURS[cause] ?? CAUSE_COLOURS.unknown), spaced(cause));
}

function causeColumn() {
  return { ...textColumn((row) => row.cause), show: (row) => causeName(row.cause) };
}

function describeCulprit({ culprit, culprit_count, count, is_hidden }) {
  return culprit && `${culprit}${is_hidden ? ", hidden" : ""}${culprit_count < count ? ` (${culprit_count.toLocaleString("en")})` : ""}`;
}

function fillCauses({ losses, causes }) {
  byId("causes").replaceChildren(...Object.entries(losses.causes).map(([cause, count]) => (
    holding("li", "", element("b", count.toLocaleString("en")), causeName(cause), element("small", cause in causes ? `because ${causes[cause].replaceAll("`", "")}` : ""))
  )));
}

function fillPlaces({ losses }) {
  const key = (place) => place && `${place.cause} ${place.node}`;
  fillTable("places", losses.places, {
    "lost at": { ...textColumn((place) => place.node ?? "–", "name") },
    lost: numberColumn((place) => place.count),
    cause: causeColumn(),
    towards: textColumn((place) => place.next_nodes.join(", ") || null, "name"),
    "in the way": textColumn(describeCulprit, "name"),
  }, {
    noun: "place", worstBy: ["lost"], firstRows: 5, key, isChosen: (place) => key(place) === key(lossList.place),
    pick: (place) => reactions.pickPlace(key(place) === key(lossList.place) ? null : place),
  });
  const leftOut = losses.place_count - losses.places.length;
  say("places-note", leftOut ? `the worst ${losses.places.length} of ${losses.place_count.toLocaleString("en")}` : "");
}

function lossesAtChosenPlace({ losses }) {
  const { place } = lossList;
  return place ? (losses.places.find(({ cause, node }) => cause === place.cause && node === place.node) ?? place).count : losses.count;
}

function fillMessages(state) {
  const { place, messages } = lossList;
  fillTable("messages", messages, {
    message: textColumn((lost) => `${lost.flow} ${lost.sequence ?? ""}`, "name"),
    from: textColumn((lost) => lost.source, "name"),
    to: textColumn((lost) => lost.target, "name"),
    at: leastFirst(numberColumn((lost) => lost.at_s, (at_s) => seconds(at_s))),
    "lost at": textColumn((lost) => lost.node, "name"),
    cause: causeColumn(),
  }, {
    noun: "message", worstBy: ["at"], firstRows: 5, key: (lost) => lost.number, isChosen: (lost) => lost.number === page.lost?.number,
    pick: (lost) => reactions.pickLost(lost.number === page.lost?.number ? null : lost),
  });
  say("messages-place", place ? `${spaced(place.cause)}${place.node ? ` at ${place.node}` : ""}` : "choose one to see its way on the map");
  Object.assign(byId("all-places"), { hidden: !place, onclick: () => reactions.pickPlace(null) });
  const all = lossesAtChosenPlace(state);
  const held = `${source.isReport ? "This report holds" : "This list holds"} ${messages.length.toLocaleString("en")} of the ${all.toLocaleString("en")}, spread over time and place.`;
  say("messages-note", messages.length < all ? `${held} "testbed why DIR --flow NAME --message N" explains any of them.` : "");
}

async function showLosses(state) {
  byId("losses").hidden = !state.losses?.count;
  if (byId("losses").hidden) return;
  say("losses-note", state.losses.count.toLocaleString("en") + (state.summary ? "" : " so far"));
  fillCauses(state);
  fillPlaces(state);
  const query = { cause: lossList.place?.cause ?? null, node: lossList.place?.node ?? null };
  const asked = JSON.stringify([query, lossesAtChosenPlace(state), Boolean(state.summary)]);
  if (asked !== lossList.asked) {
    lossList.asked = asked;
    const messages = await source.ask("lost", query).catch(() => null);
    if (asked !== lossList.asked) return;
    Object.assign(lossList, messages ? { messages } : { messages: [], asked: "" });
  }
  fillMessages(state);
}
