// Draws a chart for each of a node's channels. Plotly reads markup in labels, so it gets no names.

const MOST_CHARTS = 16;
const BREAK_AFTER_STEPS = 5;
const MARKED_STEPS = 60;

const holder = document.getElementById("charts");
const cards = new Map();
let drawn;
let isLoading = false;

const colour = (name) => getComputedStyle(holder).getPropertyValue(`--${name}`).trim();
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// A step with no values, wherever readings are missing, breaks the line.
function withBreaks(steps) {
  const times = steps.map((step) => Date.parse(step.time));
  const spans = times.slice(1).map((time, at) => time - times[at]);
  const usual = [...spans].sort((a, b) => a - b)[spans.length >> 1];
  const breaks = (at) => spans[at] > BREAK_AFTER_STEPS * Math.max(usual, steps[at].seconds * 1000);
  return steps.flatMap((step, at) => (breaks(at) ? [step, { time: step.time }] : [step]));
}

function protection({ count, signed }) {
  if (count === 1) return signed ? "signed" : "concealed";
  return `mean of ${signed} signed and ${count - signed} concealed`;
}

function tracesOf(steps) {
  const [broken, signed] = [withBreaks(steps), steps.filter((step) => step.signed)];
  const trace = (some, key, others) => ({
    x: some.map((step) => step.time),
    y: some.map((step) => step[key] ?? null),
    hoverinfo: "skip",
    showlegend: false,
    ...others,
  });
  const ranges = steps.flatMap(({ time, minimum, maximum }) =>
    minimum < maximum ? [{ time, y: minimum }, { time, y: maximum }, { time }] : [],
  );
  return [
    trace(ranges, "y", { mode: "lines", line: { color: colour("range"), width: 2 } }),
    trace(broken, "mean", {
      mode: steps.length <= MARKED_STEPS ? "lines+markers" : "lines",
      line: { color: colour("accent"), width: 1.6 },
      marker: { size: 4 },
      text: broken.map((step) => (step.count ? protection(step) : "")),
      hoverinfo: "all",
      hovertemplate: "%{y:.6~g}, %{text}<extra></extra>",
    }),
    trace(signed, "mean", {
      mode: "markers",
      marker: { color: colour("signed"), symbol: "diamond", size: 8 },
      visible: signed.length <= MARKED_STEPS,
    }),
  ];
}

function showPeriod(change) {
  const [since, until] = [0, 1].map((end) => change[`xaxis.range[${end}]`]?.replace(" ", "T"));
  if (since && until) location.search = new URLSearchParams({ since, until });
}

function addCard({ name, unit }) {
  const card = element("section", { className: "card" });
  const title = element("h2", { textContent: `${name} ` });
  title.append(element("small", { textContent: unit }));
  card.append(title, element("p", { className: "note" }), element("div", { className: "plot" }));
  return holder.appendChild(card);
}

async function draw(card, steps) {
  const [, summary, plot] = card.children;
  const isNew = !plot.hasChildNodes();
  const total = (name) => steps.reduce((sum, step) => sum + step[name], 0);
  const extreme = (pick, name) => pick(...steps.map((step) => step[name]));
  summary.textContent =
    `From ${extreme(Math.min, "minimum")} to ${extreme(Math.max, "maximum")}, in ` +
    `${total("signed").toLocaleString("en")} signed ◆ and ` +
    `${(total("count") - total("signed")).toLocaleString("en")} concealed readings`;
  const axis = { gridcolor: colour("line"), zeroline: false, automargin: true };
  const canDrag = matchMedia("(pointer: fine)").matches; // or a finger could not scroll past it
  const layout = {
    height: plot.clientHeight,
    margin: { l: 8, r: 8, t: 4, b: 8 },
    font: { family: getComputedStyle(holder).fontFamily, color: colour("quiet"), size: 11 },
    paper_bgcolor: colour("card"),
    plot_bgcolor: colour("card"),
    hovermode: "x",
    hoverlabel: { bgcolor: colour("card"), font: { color: colour("text") } },
    dragmode: canDrag && "zoom",
    xaxis: { ...axis, type: "date", tickangle: 0, nticks: Math.ceil(plot.clientWidth / 80) },
    yaxis: { ...axis, fixedrange: true },
  };
  await Plotly.react(plot, tracesOf(steps), layout, { displayModeBar: false, responsive: true });
  if (isNew) plot.on("plotly_relayout", showPeriod);
}

async function load() {
  if (isLoading) return;
  isLoading = true;
  try {
    const answer = await fetch(holder.dataset.series);
    const text = await answer.text();
    if (!answer.ok || text === drawn) return;
    const channels = new Map();
    for (const step of JSON.parse(text)) {
      const key = `${step.name} ${step.unit}`;
      if (!channels.has(key)) channels.set(key, []);
      channels.get(key).push(step);
    }
    const shown = [...channels].slice(0, MOST_CHARTS);
    for (const [key, [first]] of shown) if (!cards.has(key)) cards.set(key, addCard(first));
    for (const [key, steps] of shown) await draw(cards.get(key), steps);
    drawn = text;
  } finally {
    isLoading = false;
  }
}

// A chart is asked for again only when the table of samples has a newer one.
const newest = () => document.querySelector("#samples tbody tr")?.textContent;
let newestDrawn = newest();
document.addEventListener("refreshed", () => {
  if (drawn === undefined || newest() !== newestDrawn) {
    if (!isLoading) newestDrawn = newest();
    load();
  }
});
load();
