// Tables that sort, start with the worst row, and say how many rows they hold back.
"use strict";

const FIRST_ROWS = 10;
const FEW_MORE_ROWS = 6; // a button would take nearly as much room as they do

// A column has a `value` to sort by, and a `show` that makes text or an element. `order` is that of the first click.
function textColumn(value, className = "") {
  return { value, show: value, order: 1, className: `text ${className}` };
}

function numberColumn(value, unit = "") {
  const write = typeof unit === "function" ? unit : (number) => `${rounded(number, 4)}\u00a0${unit}`.trim();
  return { value, show: (row) => write(value(row), row), order: -1, className: "" };
}

function leastFirst(column) {
  return { ...column, order: 1 };
}

const collator = new Intl.Collator("en", { numeric: true });

// Rows without a value come last either way.
function sortedRows(rows, { value }, order) {
  return [...rows].sort((one, other) => {
    const [a, b] = [value(one), value(other)];
    if (a == null || b == null) return (a == null) - (b == null);
    return order * (typeof a === "string" ? collator.compare(a, b) : a - b);
  });
}

function tableButton(key, onclick, ...content) {
  const button = Object.assign(holding("button", "", ...content), { type: "button", onclick });
  button.dataset.key = key;
  return button;
}

function headingRow(columns, sortedBy, order, sortBy) {
  return holding("tr", "", ...columns.map(([heading, column]) => {
    const isSorted = heading === sortedBy;
    const cell = holding("th", column.className, tableButton(`sort ${heading}`, () => sortBy(heading, isSorted ? -order : column.order), heading));
    cell.scope = "col";
    if (isSorted) cell.setAttribute("aria-sort", order > 0 ? "ascending" : "descending");
    return cell;
  }));
}

function bodyRow(row, columns, { isBad, key, pick, isChosen }) {
  const cells = columns.map(([, column]) => holding("td", column.className, column.value(row) == null ? "–" : column.show(row)));
  const line = holding("tr", isBad?.(row) ? "bad" : "", ...cells);
  if (pick) {
    const button = tableButton(`pick ${key(row)}`, null, ...cells[0].childNodes); // its click reaches the row
    button.setAttribute("aria-pressed", Boolean(isChosen?.(row)));
    cells[0].append(button);
    line.onclick = () => pick(row);
  }
  return line;
}

// A column with no value in any row is left out, unless it `isKept`. Of `options`:
// `noun` names a row; `worstBy` lists headings, of which the first that is there sorts the table at the start;
// rows that are `isBad` come before all others until the reader sorts; `pick`, with `key` and `isChosen`, lets them be chosen.
function fillTable(id, rows, allColumns, options = {}) {
  const holder = byId(id).querySelector(".table") ?? byId(id);
  byId(id).hidden = !rows.length;
  const view = (holder.view ??= { sortedBy: null, order: 1, isWhole: false });
  view.fillAgain = () => fillTable(id, rows, allColumns, options);
  const change = (changes) => Object.assign(view, changes).fillAgain();
  const columns = Object.entries(allColumns).filter(([, column]) => column.isKept || rows.some((row) => column.value(row) != null));
  const worstBy = options.worstBy?.find((heading) => rows.some((row) => allColumns[heading].value(row) != null));
  let [sortedBy, order] = view.sortedBy ? [view.sortedBy, view.order] : [worstBy, allColumns[worstBy]?.order];
  let sorted = sortedBy ? sortedRows(rows, allColumns[sortedBy], order) : rows;
  if (!view.sortedBy && options.isBad) {
    const badFirst = [...sorted].sort((one, other) => options.isBad(other) - options.isBad(one));
    if (badFirst.some((row, index) => row !== sorted[index])) [sorted, sortedBy] = [badFirst, null];
  }

  const first = options.firstRows ?? FIRST_ROWS;
  const isLong = rows.length > first + (options.firstRows ? 1 : FEW_MORE_ROWS);
  const shown = isLong && !view.isWhole ? sorted.slice(0, first) : sorted;
  const table = holding(
    "table", options.pick ? "choices" : "",
    holding("thead", "", headingRow(columns, sortedBy, order, (heading, way) => change({ sortedBy: heading, order: way }))),
    holding("tbody", "", ...shown.map((row) => bodyRow(row, columns, options))),
  );
  const all = counted(rows.length, options.noun ?? "row");
  const toggle = tableButton("more", () => change({ isWhole: !view.isWhole }), view.isWhole ? `Show only the first ${first}` : `Show all ${all}`);
  const more = holding("p", "more", view.isWhole ? "" : `${(rows.length - first).toLocaleString("en")} more. `, toggle);
  replaceTable(holder, table, isLong ? [more] : []);
}

// A live page fills its tables every second, which must take neither the focus nor the place from the reader.
function replaceTable(holder, table, footer) {
  const content = table.outerHTML + footer.map((part) => part.outerHTML);
  if (content === holder.drawn) return;
  holder.drawn = content;
  const focused = holder.contains(document.activeElement) && document.activeElement.dataset.key;
  const scrollLeft = holder.firstChild?.scrollLeft ?? 0;
  holder.replaceChildren(holding("div", "scroll", table), ...footer);
  if (scrollLeft) holder.firstChild.scrollLeft = scrollLeft;
  if (focused) [...holder.querySelectorAll("button")].find((button) => button.dataset.key === focused)?.focus({ preventScroll: true });
}
