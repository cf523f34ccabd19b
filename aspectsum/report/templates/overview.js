"use strict";

const byId = (id) => document.getElementById(id);
const { aspects, rows, hasCounts, otherShare } = JSON.parse(byId("index").textContent);
rows.forEach((row, number) => (row.number = number));

const NOUN = hasCounts ? "review" : "document";
const ROWS_AT_ONCE = 50;
const ASPECTS_AT_ONCE = 30;
const DOCUMENTS_AT_ONCE = 30;
const CONTEXT_CHARACTERS = 300;
const SIGNS = { "+": "positive", "-": "negative" };

const digits = (number) => number.toLocaleString("en");
const count = (number, noun) => `${digits(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const nameOf = (column) => aspects[column].name ?? "Summary";

// Children are appended as nodes or as text, and never parsed, so a review cannot bring in markup.
function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") element.onclick = value;
    else element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const label = (column) => make("span", { class: `label ${aspects[column].style}`, dir: "auto" }, nameOf(column));

function bar([mentions, positive, negative]) {
  if (positive === null) return null;
  const whole = Math.max(mentions, positive + negative, 1); // one review may both praise and complain
  const pieces = Object.entries({ positive, negative }).map(([kind, number]) => {
    const piece = make("i", { class: kind });
    piece.style.width = `${(100 * number) / whole}%`;
    return piece;
  });
  return make("span", { class: "bar", "aria-hidden": true }, pieces);
}

// The table. A cell is [mentions, positive, negative], or the start of a summary, or missing.

const MEASURES = {
  mentions: ([mentions]) => mentions,
  praise: ([, positive]) => positive,
  complaints: ([, , negative]) => negative,
  share: ([mentions, , negative]) => (negative === null ? null : negative / (mentions || 1)),
};
const collator = new Intl.Collator(undefined, { numeric: true });
const table = { sort: null, descending: false, start: 0, aspects: ASPECTS_AT_ONCE, rows };

const totals = {};
const rowsWith = aspects.map(() => 0);
for (const row of rows) {
  for (const [column, cell] of Object.entries(row.cells)) {
    rowsWith[column] += 1;
    if (!Array.isArray(cell)) continue;
    const sums = (totals[column] ??= [0, null, null]);
    cell.forEach((number, index) => number === null || (sums[index] += number));
  }
}
const commonestFirst = [...aspects.keys()].sort((a, b) => rowsWith[b] - rowsWith[a]);
const shownColumns = () => commonestFirst.slice(0, table.aspects).sort((a, b) => a - b);

function sortValue(row) {
  if (typeof table.sort === "string") return row[table.sort];
  const cell = row.cells[table.sort] ?? null;
  return Array.isArray(cell) ? MEASURES[byId("measure").value](cell) : cell;
}

// A row with no value comes last in either direction.
function compare([a], [b]) {
  if (a === null || b === null) return (a === null) - (b === null);
  return (typeof a === "string" ? collator.compare(a, b) : a - b) * (table.descending ? -1 : 1);
}

function arrange() {
  const wanted = byId("find").value.trim().toLowerCase();
  table.rows = rows.filter((row) => row.name.toLowerCase().includes(wanted));
  if (table.sort !== null) {
    table.rows = table.rows.map((row) => [sortValue(row), row]).sort(compare).map(([, row]) => row);
  }
  drawRows(0);
}

function heading(key, content) {
  const cell = make("th", { scope: "col" }, make("button", { onclick: sort }, content));
  function sort() {
    table.descending = table.sort === key ? !table.descending : key !== "name" && hasCounts;
    table.sort = key;
    document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", table.descending ? "descending" : "ascending");
    arrange();
  }
  if (table.sort === key) cell.setAttribute("aria-sort", table.descending ? "descending" : "ascending");
  return cell;
}

function cellContent(cell) {
  if (!Array.isArray(cell)) return [make("span", { dir: "auto" }, cell)];
  const [mentions, positive, negative] = cell;
  const signed = (sign, number, kind) =>
    number !== null && make("span", { class: number ? kind : "zero" }, sign + digits(number));
  const numbers = [make("b", {}, digits(mentions)), signed("+", positive, "positive"), signed("−", negative, "negative")];
  return [make("span", { class: "numbers" }, numbers), bar(cell)];
}

function spoken([mentions, positive, negative]) {
  return count(mentions, "mention") + (positive === null ? "" : `, ${positive} praise, ${negative} complain`);
}

// The row of totals has no number, and nothing to open.
function tableRow(row, columns) {
  const control = (column, attributes, content) =>
    row.number === undefined
      ? make("span", attributes, content)
      : make("button", { ...attributes, onclick: () => (location.hash = `${row.number}/${column}`) }, content);
  const size = make("small", {}, count(row.documents, NOUN));
  const name = make("th", { scope: "row" }, control("", {}, [make("bdi", {}, row.name), size]));
  if (row.error) {
    const error = make("span", { class: "warning" }, `Not summarized: ${row.error}`);
    return make("tr", {}, name, make("td", { colspan: columns.length + 1 }, error));
  }
  const cells = columns.map((column) => {
    const cell = row.cells[column];
    const attributes = { "data-label": nameOf(column) };
    if (cell === undefined) return make("span", { ...attributes, class: "quiet", title: "Not mentioned" }, "–");
    if (Array.isArray(cell)) attributes.title = attributes["aria-label"] = `${nameOf(column)}: ${spoken(cell)}`;
    return control(column, attributes, cellContent(cell));
  });
  if (otherShare !== null) {
    cells.push(control("other", { "data-label": "No aspect" }, row.otherShare === null ? "–" : percent(row.otherShare)));
  }
  return make("tr", {}, name, cells.map((cell) => make("td", {}, cell)));
}

function drawRows(start) {
  table.start = start;
  const shown = table.rows.slice(start, start + ROWS_AT_ONCE);
  const columns = shownColumns();
  byId("rows").replaceChildren(...shown.map((row) => tableRow(row, columns)));
  byId("frame").scrollTop = 0;
  const range = `${digits(start + 1)} to ${digits(start + shown.length)} of ${digits(table.rows.length)}`;
  const isPaged = table.rows.length > ROWS_AT_ONCE;
  byId("shown").textContent = isPaged ? range : shown.length ? "" : "Nothing was found.";
  byId("previous").hidden = byId("next").hidden = !isPaged;
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + ROWS_AT_ONCE >= table.rows.length;
}

function drawTable() {
  const columns = shownColumns();
  const headings = [heading("name", "Name"), ...columns.map((column) => heading(column, label(column)))];
  if (otherShare !== null) headings.push(heading("otherShare", "No aspect"));
  document.querySelector("thead").replaceChildren(make("tr", {}, headings));
  if (hasCounts && rows.length > 1) {
    const documents = rows.reduce((sum, row) => sum + row.documents, 0);
    const all = tableRow({ name: "All together", documents, cells: totals, otherShare }, columns);
    document.querySelector("tfoot").replaceChildren(all);
  }
  byId("more-aspects").hidden = columns.length === aspects.length;
  drawRows(table.start);
}

function turnPage(step) {
  drawRows(table.start + step * ROWS_AT_ONCE);
  document.querySelector("#rows button").focus();
}

byId("find").oninput = byId("measure").onchange = arrange;
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
byId("more-aspects").onclick = () => {
  table.aspects += ASPECTS_AT_ONCE;
  drawTable();
};

// One product. A span is [document, start, end, sign], and a tag also has the columns of its aspects.

const isWide = matchMedia("(min-width: 56rem)");
const reading = byId("reading");

// After a phone is turned, the documents belong in the other place.
isWide.onchange = () => byId("product").hidden || route();

// A document with its spans marked. Long stretches between them are left out until they are asked for.
function documentCard(detail, number, spans, context = CONTEXT_CHARACTERS) {
  const characters = Array.from(detail.documents[number]); // the offsets count code points
  const slice = (start, end) => characters.slice(start, end).join("");
  const pieces = [];
  let position = 0;
  let isCut = false;
  function addContext(end, isLast) {
    const after = position > 0 || !spans.length ? context : 0;
    const before = isLast ? 0 : context;
    if (end - position <= after + before + context) return pieces.push(slice(position, end));
    isCut = true;
    const head = slice(position, position + after).replace(/\s\S{0,30}$/, "");
    pieces.push(`${head} … ${slice(end - before, end).replace(/^\S{0,30}\s/, "")}`);
  }
  for (const [, start, end, sign] of [...spans].sort((a, b) => a[1] - b[1])) {
    if (end <= position) continue;
    if (start > position) addContext(start, false);
    pieces.push(make("mark", { class: SIGNS[sign] ?? "" }, slice(Math.max(start, position), end)));
    position = end;
  }
  addContext(characters.length, true);
  const place = detail.rows.length ? `Row ${detail.rows[number]}` : `${hasCounts ? "Review" : "Document"} ${number + 1}`;
  const card = make("article", { class: "card", tabindex: -1 }, make("h3", {}, place), make("p", { dir: "auto" }, pieces));
  function showWhole() {
    const whole = documentCard(detail, number, spans, characters.length);
    card.replaceWith(whole);
    whole.focus({ preventScroll: true });
  }
  if (isCut) card.append(make("button", { class: "chip", onclick: showWhole }, `Show the whole ${NOUN}`));
  return card;
}

function byDocument(spans) {
  const groups = new Map();
  for (const span of spans) groups.get(span[0])?.push(span) ?? groups.set(span[0], [span]);
  return [...groups];
}

// `groups` has each document's number and its spans. On a narrow screen they are shown right below their button,
// which also hides them again.
function read(detail, button, title, groups) {
  const pressed = document.querySelector("[aria-pressed=true]");
  pressed?.setAttribute("aria-pressed", false);
  reading.hidden = pressed === button && !isWide.matches;
  if (reading.hidden) return;
  button.setAttribute("aria-pressed", true);
  const card = button.closest(".part");
  if (isWide.matches) byId("product").append(reading);
  else if (card) card.after(reading);
  else byId("parts").prepend(reading);
  byId("reading-title").textContent = title;
  const list = byId("documents");
  function showMore() {
    const next = groups.slice(list.childElementCount, list.childElementCount + DOCUMENTS_AT_ONCE);
    const cards = next.map(([number, spans]) => documentCard(detail, number, spans));
    list.append(...cards);
    byId("more-documents").hidden = list.childElementCount === groups.length;
    return cards[0];
  }
  list.replaceChildren();
  showMore();
  byId("more-documents").onclick = () => showMore().focus();
  if (isWide.matches) scrollTo(0, 0);
  else (card ?? reading).scrollIntoView();
}

// A button that shows documents. There is none where it would show nothing.
function choice(detail, groups, text, title) {
  if (!groups.length) return null;
  const button = make("button", { class: "chip", "aria-pressed": false, "aria-controls": "reading" }, text);
  button.onclick = () => read(detail, button, title, groups);
  return button;
}

function partCard(row, detail, { column, texts, isQuotation, sources, notes, warnings }) {
  const name = nameOf(column);
  const tags = detail.tags.filter((tag) => tag.includes(column, 4));
  const tagged = (sign, words, verb) => {
    const groups = byDocument(tags.filter((tag) => !sign || tag[3] === sign));
    return choice(detail, groups, words(groups.length), `${verb} ${name}: ${count(groups.length, NOUN)}`);
  };
  const kind = isQuotation ? "quotations" : "sources";
  const choices = [
    choice(detail, byDocument(sources), "In context", `${name}: the ${kind} in context`),
    tagged("", (number) => count(number, "mention"), "Mentions of"),
    tagged("+", (number) => `+${digits(number)} praised`, "Praise for"),
    tagged("-", (number) => `−${digits(number)} complained`, "Complaints about"),
  ];
  const cell = row.cells[column];
  return make(
    "section",
    { class: "part card", id: `part-${column}` },
    make("h2", {}, label(column), Array.isArray(cell) && bar(cell)),
    texts.map((text) => make("p", { dir: "auto", class: isQuotation ? "quotation" : "" }, text)),
    notes.map((note) => make("p", { class: "quiet" }, note)),
    warnings.map((warning) => make("p", { class: "warning" }, warning)),
    make("div", { class: "choices" }, choices),
  );
}

function otherCard(row, detail) {
  const groups = byDocument(detail.tags.filter((tag) => tag.length === 4).map((tag) => tag.slice(0, 3)));
  const topics = detail.topics.length ? ` It speaks of: ${detail.topics.join(", ")}.` : "";
  return make(
    "section",
    { class: "part card", id: "part-other" },
    make("h2", {}, make("span", { class: "label" }, "No aspect")),
    make("p", {}, `${percent(row.otherShare)} of the text is about none of the aspects.${topics}`),
    make("div", { class: "choices" }, choice(detail, groups, "Read it", "The text that is about no aspect")),
  );
}

function drawProduct(row, column) {
  const detail = JSON.parse(byId(`detail-${row.number}`).textContent);
  const documents = detail.documents.flatMap((text, number) => (text.trim() ? [[number, []]] : []));
  const all = choice(detail, documents, "Read all", count(documents.length, NOUN));
  const cards = detail.parts.map((part) => partCard(row, detail, part));
  if (row.error) cards.push(make("p", { class: "card warning" }, `Not summarized: ${row.error}`));
  if (detail.absent.length) cards.push(make("p", { class: "card quiet" }, "Not mentioned: ", detail.absent.map(label)));
  if (detail.unread) cards.push(make("p", { class: "card quiet" }, detail.unread));
  if (row.otherShare) cards.push(otherCard(row, detail));
  byId("product").append(reading);
  reading.hidden = true;
  byId("name").textContent = row.name;
  byId("about").replaceChildren(count(row.documents, NOUN), all ?? "");
  byId("parts").replaceChildren(...cards);
  const asked = byId(`part-${column}`)?.querySelector("button");
  scrollTo(0, 0);
  byId("panel").scrollTop = 0;
  if (asked || isWide.matches) (asked ?? document.querySelector("#parts button") ?? all)?.click();
  (asked ?? byId("name")).focus();
}

// The address says what is open, as #row/column, so the browser's Back button works and a view can be linked to.

let departure = null;

function route() {
  const [number, column] = location.hash.slice(1).split("/");
  const row = /^\d+$/.test(number) ? rows[number] : undefined;
  if (row && document.readyState === "loading") return addEventListener("DOMContentLoaded", route, { once: true });
  if (row) departure ??= { control: document.activeElement, top: scrollY };
  byId("overview").hidden = Boolean(row);
  byId("product").hidden = !row;
  if (row) return drawProduct(row, column);
  departure?.control?.focus({ preventScroll: true });
  scrollTo(0, departure?.top ?? 0);
  departure = null;
}

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
byId("back").onclick = () => (location.hash = "");
addEventListener("keydown", (event) => event.key === "Escape" && !byId("product").hidden && byId("back").click());
drawTable();
route();
