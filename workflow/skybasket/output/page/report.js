// Draws the report from the JSON in the page. Users' text enters the page only through
// textContent, and plotly's labels, which allow some markup, only through escaped().
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const { run, patterns, noun, lead } = data;
const [isBundles, isRules] = [noun === "bundle", noun === "rule"];
const PAGE = 100;
const COLORS = ["#2a6fb0", "#e08a2e", "#3f9d72", "#b5527d", "#7b68b5", "#4aa9c4", "#a38f3a", "#c95b4b", "#6f8195", "#84b547"];
const CONFIG = { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "zoom2d", "resetScale2d"]] };
const LAYOUT = { height: 460, font: { family: "system-ui, sans-serif", color: "#1d2733" }, hoverlabel: { align: "left" } };

const byId = (id) => document.getElementById(id);
const escaped = (text) => text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);
const shortened = (text, length) => (text.length > length ? text.slice(0, length - 1) + "…" : text);
const number = (value, places = 0) =>
  value === null ? "" : value.toLocaleString("en-US", { minimumFractionDigits: places, maximumFractionDigits: places });
const wholeMoney = patterns.every((pattern) => Number.isInteger(pattern.utility));
const money = (value) => number(value, wholeMoney ? 0 : 2);
const ratio = (value) => (value === null ? "∞" : value >= 1e5 ? value.toExponential(1) : number(value, 2));
const FORMATS = {
  text: String, name: String, bundle: String, count: number, money, ratio, mean: (value) => number(value, 2),
  worth: (value) => number(value, 2), estimate: (value) => number(value, 1), aside: (names) => names.join(", "),
  verdict: (value) => (value === null ? "" : value ? "yes" : "no"),
  fraction: (value) => number(value, 3), percent: (share) => (share === null ? "" : `${number(100 * share, 2)}%`),
};

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function name(pattern, most = 12) {
  const rest = pattern.length - most;
  return pattern.labels.slice(0, most).join(" + ") + (rest > 0 ? ` + ${rest} more` : "");
}

function tooltip(pattern) {
  const lines = pattern.labels.slice(0, 8).map((label) => `<b>${escaped(shortened(label, 60))}</b>`);
  if (pattern.length > 8) lines.push(`and ${pattern.length - 8} more`);
  if (pattern.group_key !== null) lines.push(`in ${escaped(shortened(pattern.group_key, 60))}`);
  const lift = isBundles ? `adjusted lift ${ratio(pattern.adjusted_lift)}` : `lift ${ratio(pattern.lift)}`;
  lines.push(`utility ${money(pattern.utility)}, support ${number(pattern.support)}, ${lift}`);
  return lines.join("<br>");
}

function drawHeader() {
  document.title = byId("title").textContent = `${isBundles ? "Bundles worth promoting" : isRules ? "What to suggest" : "What earns most"} in ${run.dataset}`;
  byId("summary").textContent =
    `${number(run.pattern_count)} ${noun}s from ${number(run.details?.transactions ?? run.dataset_transactions)} transactions · ${run.mode} · run ${run.run_id}`;
  if (patterns.length < run.pattern_count) {
    const which = noun !== "pattern" ? `${noun}s` : "patterns by utility, and the skyline of them all";
    add(byId("notes"), "p", `Showing the best ${number(patterns.length)} of ${number(run.pattern_count)} ${which}.`);
  }
  if (data.legend.length) add(byId("notes"), "p", data.legend.join(" "));
  data.advice.forEach((text) => add(byId("notes"), "p", text));
}

function drawScatter() {
  const trace = (points, style) => ({
    x: points.map((pattern) => pattern.support), y: points.map((pattern) => pattern.utility),
    text: points.map(tooltip), hoverinfo: "text", type: "scatter", ...style,
  });
  const steps = [...data.skyline].sort((a, b) => a.support - b.support);
  const supports = [...patterns, ...steps].map((pattern) => pattern.support);
  const decades = Math.log10(Math.max(...supports) / Math.min(...supports));
  Plotly.newPlot("scatter", [
    trace(patterns, { name: "patterns", mode: "markers", marker: { color: COLORS[0], size: 7, opacity: 0.5 } }),
    trace(steps, { name: "skyline", mode: "lines+markers", line: { shape: "vh", color: COLORS[1] }, marker: { size: 9 } }),
  ], {
    ...LAYOUT, hovermode: "closest", margin: { l: 60, r: 10, t: 30, b: 45 }, legend: { orientation: "h", x: 0, y: 1.08 },
    xaxis: { title: { text: "Support (transactions)" }, ...(decades > 1.5 ? { type: "log", dtick: decades > 3 ? 1 : "D2", minorloglabels: "complete" } : {}) },
    yaxis: { title: { text: "Utility", standoff: 12 }, automargin: true },
  }, CONFIG);
}

function drawBars() {
  const colors = new Map();
  const color = (item) => colors.get(item) ?? colors.set(item, COLORS[colors.size % COLORS.length]).get(item);
  const segments = data.bars.flatMap((pattern, row) => {
    if (data.shares === null) return [{ row, value: pattern.utility, label: "", color: COLORS[0], tip: tooltip(pattern) }];
    const shares = new Map(Object.entries(data.shares[pattern.pattern_id]));
    return pattern.items
      .map((item, index) => ({ row, item, value: shares.get(item), label: escaped(shortened(pattern.labels[index], 40)) }))
      .sort((a, b) => b.value - a.value)
      .map((part) => ({ ...part, color: color(part.item), tip: `<b>${part.label}</b><br>${money(part.value)} of ${money(pattern.utility)}` }));
  });
  if (data.shares === null) byId("bars-hint").textContent = "The dataset's lines have been replaced since this run, so the bars cannot be split by item.";
  const all = (key) => segments.map((segment) => segment[key]);
  const caption = (pattern) => escaped(shortened((pattern.group_key === null ? "" : `${pattern.group_key}: `) + name(pattern), 52));
  Plotly.newPlot("bars", [{
    type: "bar", orientation: "h", x: all("value"), y: all("row"), text: all("label"), hovertext: all("tip"), hoverinfo: "text",
    textposition: "inside", insidetextanchor: "middle", textangle: 0, insidetextfont: { color: "#fff" },
    marker: { color: all("color"), line: { color: "#fff", width: 1 } },
  }], {
    ...LAYOUT, barmode: "relative", margin: { l: 10, r: 10, t: 30, b: 45 }, uniformtext: { mode: "hide", minsize: 10 },
    xaxis: { title: { text: "Utility" } },
    yaxis: { autorange: "reversed", automargin: true, tickfont: { size: 11 }, ticklabelstandoff: 6, tickvals: data.bars.map((_, row) => row), ticktext: data.bars.map(caption) },
  }, CONFIG);
}

function drawGroups() {
  byId("groups-section").hidden = false;
  const total = data.group_count;
  byId("groups-hint").textContent =
    total > data.groups.length ? `The best ${noun}s of the ${data.groups.length} largest of ${number(total)} groups.` : `The best ${noun}s of each group.`;
  if (isBundles) byId("groups-hint").append(" The figure is the excess worth.");
  const top = Math.max(...data.groups.flatMap((group) => group.patterns.map((pattern) => pattern[lead])));
  for (const group of data.groups) {
    const card = add(byId("groups"), "div");
    add(card, "h3", group.group_key);
    add(card, "p", `${number(group.transactions)} transactions` + (group.patterns.length ? "" : `, no ${noun}s`), "hint");
    for (const pattern of group.patterns) {
      const entry = add(card, "div", "", "entry");
      add(entry, "span", name(pattern)).title = name(pattern, 100);
      add(entry, "span", money(pattern[lead]));
      add(card, "div", "", "meter").style.width = `${Math.max(0, (100 * pattern[lead]) / top)}%`;
    }
  }
}

function drawTable() {
  const columns = data.columns
    .filter((column) => patterns.some((pattern) => pattern[column.name] !== null))
    .map((column) => ({
      ...column, key: column.format === "bundle" ? "name" : column.name, show: FORMATS[column.format],
      words: ["bundle", "aside", "name", "text"].includes(column.format),
    }));
  const rows = patterns.map((pattern) => ({
    ...pattern, name: name(pattern), text: [...pattern.items, ...pattern.labels, ...(pattern.add_on_labels ?? []), pattern.consequent_label, pattern.group_key].join("\n").toLowerCase(),
  }));
  const table = byId("patterns");
  let limit = PAGE;

  function fill() {
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const matches = rows.filter((row) => words.every((word) => row.text.includes(word)));
    table.tBodies[0].replaceChildren();
    for (const row of matches.slice(0, limit)) {
      const line = add(table.tBodies[0], "tr");
      line.title = row.items.join(", ");
      columns.forEach((column) => add(line, "td", column.show(row[column.key]), column.ids ? "words names" : column.words ? "words" : ""));
    }
    byId("matches").textContent = `${number(matches.length)} of ${number(rows.length)}`;
    byId("more").hidden = matches.length <= limit;
  }

  const head = add(table.tHead, "tr");
  for (const { title, meaning, key, words } of columns) {
    const cell = add(head, "th", title, words ? "words" : "");
    cell.title = meaning;
    cell.onclick = () => {
      const sign = cell.ariaSort === "descending" || (words && cell.ariaSort === null) ? 1 : -1;
      [...head.children].forEach((other) => (other.ariaSort = null));
      cell.ariaSort = sign > 0 ? "ascending" : "descending";
      const value = (row) => row[key] ?? Infinity;
      rows.sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))));
      fill();
    };
  }
  byId("search").oninput = () => { limit = PAGE; fill(); };
  byId("more").onclick = () => { limit += 5 * PAGE; fill(); };
  fill();
}

function drawParameters() {
  const options = Object.entries(run.parameters).map(([key, value]) => [
    `--${key.replaceAll("_", "-")}`, value === true ? "yes" : [value].flat().join(", "),
  ]);
  const facts = [
    ["Dataset", `${run.dataset}, version ${run.dataset_version}`], ...options, ["Algorithm", run.algorithm],
    ["Finished", `${run.finished_at.slice(0, 19).replace("T", " ")} UTC`],
    ["Search", `${number(run.search_seconds, 2)} s, ${number(run.nodes)} nodes`], ["skybasket", run.software_version],
  ];
  for (const [term, value] of facts) {
    add(byId("parameters"), "dt", term);
    add(byId("parameters"), "dd", value);
  }
}

drawHeader();
drawParameters();
byId("charts").hidden = byId("table-section").hidden = !patterns.length;
if (isRules) {
  byId("table-title").textContent = "Rules";
  byId("charts").hidden = true;
}
if (isBundles) {
  byId("table-title").textContent = "Bundles";
  byId("charts").before(byId("table-section"));
  byId("charts").className = "";
  byId("scatter").parentElement.remove();
}
if (patterns.length) {
  drawTable();
  if (noun === "pattern") drawScatter();
  if (!isRules) drawBars();
}
if (data.groups.length) drawGroups();
