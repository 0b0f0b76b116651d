// The table of events. Many of one kind share a row, until the reader asks for each.
"use strict";

const MOST_ROWS_OF_A_KIND = 3;

function foldedMarks(marks) {
  return [...new Set(marks.map((mark) => mark.event))].flatMap((event) => {
    const same = marks.filter((mark) => mark.event === event);
    if (same.length <= MOST_ROWS_OF_A_KIND) return same;
    const shared = (key) => (same.every((mark) => mark[key] === same[0][key]) ? same[0][key] : null);
    return {
      event, at_s: same[0].at_s, last_s: Math.max(...same.map((mark) => mark.last_s)), for_s: shared("for_s"),
      count: same.reduce((sum, mark) => sum + mark.count, 0), name: shared("name"), detail: shared("detail"),
      nodes: [...new Set(same.flatMap((mark) => mark.nodes))],
    };
  });
}

function fillEvents(marks) {
  const [folded, toggle] = [foldedMarks(marks), byId("unfold")];
  const isUnfolded = toggle.ariaExpanded === "true";
  toggle.hidden = folded.length === marks.length;
  toggle.textContent = isUnfolded ? "Fold those of one kind" : "List those that differ";
  toggle.onclick = () => {
    toggle.ariaExpanded = !isUnfolded;
    fillEvents(marks);
  };
  const when = (at_s, mark) => (mark.last_s > at_s ? `${seconds(at_s)} to ${seconds(mark.last_s)}` : seconds(at_s));
  fillTable("events", isUnfolded ? marks : folded, {
    at: { ...leastFirst(numberColumn((mark) => mark.at_s, when)), className: "text whole" },
    event: { ...textColumn((mark) => mark.event), show: (mark) => spaced(mark.event) + (mark.count > 1 ? ` ×\u00a0${mark.count.toLocaleString("en")}` : "") },
    for: numberColumn((mark) => mark.for_s, (for_s) => seconds(for_s, 3)),
    what: textColumn((mark) => [someOf(mark.nodes), mark.detail].filter(Boolean).join(": ") || null, "key"),
    name: textColumn((mark) => mark.name, "name"),
  }, {
    noun: "event", worstBy: ["at"], firstRows: Math.max(FIRST_ROWS, folded.length),
    key: (mark) => `${mark.event} ${mark.at_s}`, pick: (mark) => reactions.pickMoment(mark.at_s + JUST_AFTER_S),
  });
}
