// Connects each `.chart` element to its controls, and redraws it when the page changes.
const FONT = getComputedStyle(document.body).fontFamily;
// Exports and printouts are light, whatever the screen's colour scheme.
const LIGHT_THEME = { card: "#ffffff", text: "#1b2130", muted: "#626b7d", border: "#e4e7ed", font: FONT };
// The widths of `.plot` under the print rules of trends.css.
const PRINT_WIDTHS = { time: 954, groups: 954, overall: 384 };
const darkScheme = matchMedia("screen and (prefers-color-scheme: dark)");
let isPrinting = false;

function getScreenTheme() {
  if (!darkScheme.matches || isPrinting) return LIGHT_THEME;
  const style = getComputedStyle(document.documentElement);
  const names = ["card", "text", "muted", "border"];
  return { ...Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()])), font: FONT };
}

// Returns what the chart shows under the current values of its controls.
function getView(chart, theme) {
  const getControlValue = (name) => chart.querySelector(`[name=${name}]`)?.value;
  const kind = chart.dataset.chart;
  const measure = getControlValue("measure") ?? data.measure;
  const emotionIndex = Number(getControlValue("emotion") ?? -1);
  const [byIndex, groupIndex] = (getControlValue("group") ?? `${chart.dataset.byIndex},-1`).split(",").map(Number);
  const isShown = (point) =>
    point[measure] !== null &&
    point.byIndex === byIndex &&
    point.periodIndex >= 0 === (kind === "time") &&
    (kind === "groups" || point.groupIndex === groupIndex) &&
    (emotionIndex < 0 || point.emotionIndex === emotionIndex);
  return {
    kind, measure, byIndex, groupIndex, theme,
    heading: chart.querySelector("h2").textContent,
    width: isPrinting ? PRINT_WIDTHS[kind] : chart.querySelector(".plot").clientWidth,
    points: points.filter(isShown),
  };
}

function drawChart(chart) {
  const view = getView(chart, getScreenTheme());
  const plot = chart.querySelector(".plot");
  const figure = view.points.length
    ? FIGURE_BUILDERS[view.kind](view)
    : { data: [], layout: { height: 10, paper_bgcolor: view.theme.card } };
  plot.dataset.width = view.width;
  return Plotly.react(plot, figure.data, figure.layout, { displayModeBar: false });
}

function fillTimeControls(chart) {
  const groupSelect = chart.querySelector("[name=group]");
  const seriesPoints = points.filter((point) => point.periodIndex >= 0);
  for (const [value, [point]] of Map.groupBy(seriesPoints, (point) => `${point.byIndex},${point.groupIndex}`)) {
    groupSelect.add(new Option(getGroupName(point) ?? "All posts", value));
  }
  groupSelect.hidden = groupSelect.length < 2;
  const emotionOptions = data.emotions.map((_, index) => new Option(getEmotionName(index), index));
  chart.querySelector("[name=emotion]").append(new Option("All emotions", -1), ...emotionOptions);
}

// Disables the choices that have no values, such as the intensity of `neutral`.
function updateControls(chart) {
  const [emotionSelect, measureSelect] = ["emotion", "measure"].map((name) => chart.querySelector(`[name=${name}]`));
  if (!emotionSelect || !measureSelect) return;
  const hasValues = (index, measure) => data.emotions[index]?.[measure] ?? true;
  for (const option of emotionSelect) option.disabled = !hasValues(option.value, measureSelect.value);
  for (const option of measureSelect) option.disabled = !hasValues(emotionSelect.value, option.value);
}

// The controls are not printed, so the description states their values.
function updateDescription(chart) {
  const view = getView(chart);
  const names = [MEASURE_TITLES[view.measure], view.groupIndex >= 0 && getGroupName(view)];
  chart.querySelector(".selection").textContent = `${names.filter(Boolean).join(", ")}. `;
}

async function initializeChart(chart) {
  const plot = chart.querySelector(".plot");
  const updateChart = () => {
    updateControls(chart);
    updateDescription(chart);
    return drawChart(chart);
  };
  if (chart.dataset.chart === "time") fillTimeControls(chart);
  await updateChart();
  chart.addEventListener("change", updateChart);
  for (const button of chart.querySelectorAll("[data-download]")) {
    button.addEventListener("click", () => downloadChart(getView(chart, LIGHT_THEME), button.dataset.download));
  }
  plot.on("plotly_hover", ({ event, points: [{ customdata: point }] }) => {
    plot.classList.add("has-hover");
    showTooltip(event, formatPointTitle(point), formatPointSummary(point, getView(chart).measure));
  });
  plot.on("plotly_unhover", () => {
    plot.classList.remove("has-hover");
    hideTooltip();
  });
  plot.on("plotly_click", ({ points: [{ customdata: point }] }) => showPosts(point, getView(chart).measure));
  new ResizeObserver(() => {
    if (!isPrinting && plot.clientWidth !== Number(plot.dataset.width)) requestAnimationFrame(() => drawChart(chart));
  }).observe(plot);
}

const charts = [...document.querySelectorAll(".chart")];
await Promise.all(charts.map(initializeChart));
darkScheme.addEventListener("change", () => charts.forEach(drawChart));
for (const eventName of ["beforeprint", "afterprint"]) {
  addEventListener(eventName, () => {
    isPrinting = eventName === "beforeprint";
    charts.forEach(drawChart);
  });
}
document.body.dataset.ready = "true";
