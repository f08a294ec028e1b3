// Adds search and sorting to a page that is complete without them. Rows come already written out, and are put into
// copies of the page's own templates. Users' text enters those only escaped.
"use strict";

const byId = (id) => document.getElementById(id);
const grouped = (number) => number.toLocaleString("en-US");
const counted = (number, noun, plural = `${noun}s`) => `${grouped(number)} ${number === 1 ? noun : plural}`;
const numberIn = (text) => parseFloat(text.replace(/[,<>]/g, ""));
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replace(/\s+/g, " ").trim();
const escaped = (text) => String(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

async function unpacked() {
  const bytes = Uint8Array.from(atob(byId("data").textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Searching

// What a query asks for: for each term, the items that it may mean. A whole name means that item, even if it holds a
// plus sign. Other text means the items whose names have all its words. In rules, an arrow tells the sides apart.
function parse(query, names, hasSides) {
  const pieces = folded(query).split(hasSides ? /(\+|→|->)/ : /(\+)/);
  const codesOf = (test) => new Set(names.flatMap((name, code) => (test(name) ? [code] : [])));
  const terms = [], whole = new Set(names);
  let arrow = -1;
  for (let at = 0; at < pieces.length; at += 2) {
    let end = Math.min(pieces.length, at + 21);
    while (end > at + 1 && !whole.has(pieces.slice(at, end).join("").trim())) end -= 2;
    const text = pieces.slice(at, end).join("").trim(), words = text.split(" "), isWhole = whole.has(text);
    const fits = isWhole ? (name) => name === text : (name) => words.every((word) => name.includes(word));
    if (text) terms.push({ text, isWhole, codes: codesOf(fits) });
    if (end < pieces.length && pieces[end] !== "+") arrow = terms.length;
    at = end - 1;
  }
  return terms.map((term, at) => ({ ...term, isSuggested: arrow < 0 ? null : at >= arrow }));
}

// Whether each term can have an item of its own among a row's.
function satisfies(members, terms) {
  const taken = [];
  const seat = (term, tried) => members.some((code, at) => {
    if (!term.codes.has(code) || tried.has(at) || term.isSuggested === (at < members.length - 1)) return false;
    tried.add(at);
    return (!taken[at] || seat(taken[at], tried)) && (taken[at] = term);
  });
  return terms.every((term) => seat(term, new Set()));
}

// Drawing

function fill(html, values) {
  return html.replace(/<(ul|ol) class="(parts|periods)">(.*?)<\/\1>|\{(\w+)\}/gs, (_, tag, list, member, name) =>
    list ? `<${tag} class="${list}">${values[list].map((one) => fill(member, one)).join("")}</${tag}>` : escaped(values[name]));
}

function lengths(values) {
  const longest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  return values.map((value) => Math.ceil((Math.abs(value) / longest) * 100));
}

function nameOf(data, row) {
  const names = data.own[row].map((code) => data.items.name[code]);
  return data.noun === "rule" ? `${names.slice(0, -1).join(" + ")} → ${names.at(-1)}` : names.join(" + ");
}

function bars(amounts) {
  const own = lengths(amounts.map(numberIn));
  return amounts.map((amount, at) => ({ amount, length: own[at], sign: amount.startsWith("-") ? "loss" : "gain" }));
}

// The same as `_views` in page.py.
function viewsOf(data, group, rows) {
  return bars(rows.map((row) => data.cells[data.lead][row])).map((bar, place) => {
    const row = rows[place], codes = data.own[row], supports = data.supports[row];
    const cells = Object.fromEntries(Object.entries(data.cells).map(([name, values]) => [name, values[row]]));
    const heights = lengths(supports.map((count, at) => (group.sizes[at] ? count / group.sizes[at] : 0)));
    return {
      ...cells, ...bar, row, name: nameOf(data, row), brief: cells.many || nameOf(data, row),
      evidence: data.evidence[row].replace(/\{(\w+)\}/g, (_, name) => cells[name]),
      parts: bars(data.parts[row]).map((own, at) => ({ ...own, item: data.items.name[codes[at]], id: data.items.id[codes[at]] })),
      periods: supports.map((count, at) => ({ label: data.periods[at], orders: grouped(count), length: heights[at] })),
    };
  });
}

function drawGroup(data, group, rows) {
  const views = viewsOf(data, group, rows), { section } = group;
  const drawn = (template, some) => some.map((one) => fill(byId(template).innerHTML, one)).join("");
  const opened = [...section.querySelectorAll("details[open]")].map((one) => one.closest("tr").id);
  section.querySelector("tbody").innerHTML = drawn("row", views);
  for (const id of opened) byId(id)?.querySelector("details").toggleAttribute("open", true);
  if (!section.querySelector("figure")) return;
  section.querySelector(".dots").innerHTML = drawn("dot", views.toSorted((a, b) => a.r - b.r));
  section.querySelector(".key").innerHTML = drawn("key", views.filter((one) => one.mark).sort((a, b) => a.mark.localeCompare(b.mark)));
}

// How many rows each group may list, if what the small ones leave goes to the others.
function fairShare(counts, room) {
  let left = counts.length;
  for (const count of counts.toSorted((a, b) => a - b)) {
    if (count * left > room) return Math.max(Math.floor(room / left), 1);
    [room, left] = [room - count, left - 1];
  }
  return Infinity;
}

class Report {
  constructor(data) {
    Object.assign(this, { data, names: data.items.name.map(folded), limit: data.page, order: null });
    this.members = data.own.map((own, row) => [...own, ...data.addOns[row]]);
    this.held = data.items.name.map(() => 0);
    for (const members of this.members) for (const code of members) this.held[code] += 1;
    let start = 0;
    for (const [number, group] of data.groups.entries()) {
      group.rows = Array.from({ length: group.held }, () => start++);
      group.section = byId(`g${number}`) ?? document.createRange().createContextualFragment(group.html).firstElementChild;
      group.section.hidden = group.html !== null;
      if (group.html !== null) number ? data.groups[number - 1].section.after(group.section) : byId("panels").prepend(group.section);
    }
    this.addControls();
  }

  addControls() {
    const picker = byId("group"), anew = () => this.show(this.data.page);
    if (picker) {
      const picked = picker.value;
      picker.replaceChildren(picker.options[0], ...this.data.groups.map((group, number) => new Option(group.key, number)));
      picker.value = picked;
      picker.addEventListener("change", anew);
    }
    for (const header of document.querySelectorAll("th")) {
      header.replaceChildren(Object.assign(document.createElement("button"), { type: "button", textContent: header.textContent }));
    }
    byId("panels").addEventListener("click", ({ target }) => {
      if (target.closest("th")) this.sortBy(target.closest("th").dataset);
      const link = target.closest("a[href^='#r']");
      if (link) document.querySelector(`${link.getAttribute("href")} details`).open = true;
    });
    byId("search").addEventListener("input", anew);
    byId("more").addEventListener("click", () => this.show(2 * this.limit));
    byId("more").hidden = !byId("scriptless");
    byId("scriptless")?.remove();
    byId("finder").hidden = false;
    document.body.classList.add("sortable");
  }

  sortBy({ sort: column, words }) {
    const isText = column === "name" || words !== undefined;
    const sign = this.order?.column === column ? -this.order.sign : isText || column === "place" || column === "layer" ? 1 : -1;
    const texts = this.data.cells[column] ?? this.data.own.map((_, row) => nameOf(this.data, row));
    const numbers = isText ? [] : texts.map(numberIn), { compare } = new Intl.Collator("en", { numeric: true });
    const apart = (a, b) => (isText ? compare(texts[a], texts[b]) : numbers[a] - numbers[b]);
    for (const group of this.data.groups) group.rows.sort((a, b) => !texts[a] - !texts[b] || sign * apart(a, b) || a - b);
    for (const header of document.querySelectorAll("th")) {
      if (header.dataset.sort === column) header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      else header.removeAttribute("aria-sort");
    }
    this.order = { column, sign, isRank: column === "place" && sign > 0 };
    this.show(this.limit);
  }

  show(limit) {
    const { data } = this, picked = data.groups[byId("group")?.value || -1];
    const terms = parse(byId("search").value, this.names, data.noun === "rule");
    const found = (picked ? [picked] : data.groups)
      .map((group) => ({ group, rows: terms.length ? group.rows.filter((row) => satisfies(this.members[row], terms)) : group.rows }))
      .filter(({ rows }) => rows.length);
    const each = fairShare(found.map(({ rows }) => rows.length), limit);
    let listed = 0;
    for (const group of data.groups) group.section.hidden = true;
    for (const { group, rows } of found.slice(0, limit)) {
      // The skyline's named rows come too, unless they would pass for the next in another order.
      const withMarks = found.length === 1 && (this.order?.isRank ?? true);
      const own = rows.filter((row, at) => at < each || (withMarks && data.cells.mark?.[row]));
      const all = terms.length ? counted(rows.length, "match", "matches") : counted(group.total, data.noun);
      drawGroup(data, group, own);
      group.section.querySelector(".count").textContent = `Showing ${grouped(own.length)} of ${all}.`;
      group.section.hidden = false;
      listed += own.length;
    }
    const matches = found.reduce((sum, { rows }) => sum + rows.length, 0);
    this.limit = limit;
    byId("more").hidden = listed === matches;
    document.body.classList.toggle("searching", terms.length > 0);
    this.describe(terms, picked, matches);
  }

  describe(terms, picked, matches) {
    const { data } = this, unknown = terms.find((term) => !term.codes.size);
    const meant = terms.map(({ text, codes }) =>
      (codes.size === 1 ? data.items.name[[...codes][0]] : `one of the ${grouped(codes.size)} items with “${text}”`));
    const found = unknown
      ? `No item in this report has “${unknown.text}” in its name.`
      : `${counted(matches, data.noun)} with ${meant.join(" and ")}${picked ? ` in ${picked.key}` : ""}.`;
    byId("status").textContent = terms.length ? `${found} The run asked only for: ${data.asked}.` : "";

    const warning = this.warning(terms, picked, matches), code = document.createElement("code");
    code.textContent = warning?.command;
    byId("incomplete").replaceChildren(...(warning ? [`${warning.text} To list them all, run `, code, "."] : []));
    byId("cut")?.toggleAttribute("hidden", warning !== null);
  }

  // A result is complete if the file holds all of the group's rows, or all of one named item's. Part of a name
  // may also mean items that the file lacks.
  warning(terms, picked, matches) {
    const { data } = this, { total, word } = data.items;
    const [held, all] = picked ? [picked.held, picked.total] : [data.own.length, data.total];
    const isHeld = ({ isWhole, codes }) => isWhole && [...codes].every((code) => this.held[code] === total[code]);
    if (held === all || terms.some(isHeld) || !(terms.length || picked || this.order)) return null;
    const items = terms.filter(({ isWhole, codes }) => isWhole && codes.size === 1).map(({ codes }) => [...codes][0]);
    const isExact = !picked && terms.length === 1 && items.length === 1 && terms[0].isSuggested === null;
    const options = [...items.map((code) => `--item ${word[code]}`), ...(picked ? [`--group ${picked.word}`] : [])];
    return {
      text: isExact && matches < total[items[0]]
        ? `This is incomplete: the run has ${counted(total[items[0]], data.noun)} with ${data.items.name[items[0]]}.`
        : `This may be incomplete: the file holds ${grouped(held)} of ${picked ? "this group's" : "the"} ${counted(all, data.noun)}.`,
      command: data.run ? `skybasket show ${data.run} ${[...options, "--limit 0"].join(" ")}` : "run.to_pandas()",
    };
  }
}

unpacked().then((data) => new Report(data));
