// Builds the Plotly figure of each kind of chart from a view: its points, measure, width and theme.
const PANEL_HEADER_HEIGHT = 26;
const AXIS_HEIGHT = 30;

// Plotly interprets a subset of HTML in its labels.
function escapeLabel(text, maxLength = 40) {
  const characters = [...text];
  const label = characters.length > maxLength ? `${characters.slice(0, maxLength - 1).join("")}…` : text;
  return label.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function addAlpha(hexColour, alpha) {
  const channels = hexColour.match(/\w\w/g).map((channel) => parseInt(channel, 16));
  return `rgba(${channels},${alpha})`;
}

// The bounds to draw. A mean of few posts has a very wide interval or none, so it is clipped.
function getBounds(point, measure, [minimum, maximum]) {
  return [
    Math.max(point[`${measure}_low`] ?? minimum, minimum),
    Math.min(point[`${measure}_high`] ?? maximum, maximum),
  ];
}

function getValueRange(view, headroom) {
  const values = view.points.flatMap((point) => [
    point[view.measure],
    isUncertain(point) && view.measure !== "share" ? 0 : point[`${view.measure}_high`],
  ]);
  const maximum = values.reduce((a, b) => Math.max(a, b), 0.01);
  return [values.reduce((a, b) => Math.min(a, b), 0), maximum * headroom];
}

function getOverallValue(view, emotionIndex, byIndex = -1, groupIndex = -1) {
  const isMatch = (point) =>
    point.periodIndex < 0 && point.emotionIndex === emotionIndex &&
    point.byIndex === byIndex && point.groupIndex === groupIndex;
  return points.find(isMatch)[view.measure];
}

// A grid of panels with their own axes. `addPanel` returns the references of the next panel.
function createPanelGrid(view, { panelCount, columnCount, panelHeight, left, gap }) {
  const { theme } = view;
  const rowHeight = PANEL_HEADER_HEIGHT + panelHeight + AXIS_HEIGHT;
  const height = Math.ceil(panelCount / columnCount) * rowHeight;
  const innerWidth = view.width - left - 8;
  const panelWidth = (innerWidth - gap * (columnCount - 1)) / columnCount;
  const layout = {
    width: view.width,
    height,
    margin: { l: left, r: 8, t: 0, b: 0, autoexpand: false },
    font: { family: theme.font, size: 11, color: theme.muted },
    paper_bgcolor: theme.card,
    plot_bgcolor: theme.card,
    showlegend: false,
    hovermode: "closest",
    dragmode: false,
    shapes: [],
    annotations: [],
  };
  let panelIndex = 0;

  function addPanel(title, xAxis, yAxis) {
    const suffix = panelIndex ? panelIndex + 1 : "";
    const [x, y] = [`x${suffix}`, `y${suffix}`];
    const start = (panelIndex % columnCount) * (panelWidth + gap);
    const top = height - Math.floor(panelIndex / columnCount) * rowHeight - PANEL_HEADER_HEIGHT;
    const axis = { fixedrange: true, zeroline: false, gridcolor: theme.border, linecolor: theme.border };
    const xDomain = [start, start + panelWidth].map((pixel) => Math.min(pixel / innerWidth, 1));
    layout[`xaxis${suffix}`] = { ...axis, anchor: y, domain: xDomain, tickangle: 0, ...xAxis };
    layout[`yaxis${suffix}`] = { ...axis, anchor: x, domain: [(top - panelHeight) / height, top / height], ...yAxis };
    layout.annotations.push({
      text: `<b>${escapeLabel(title, Math.floor(panelWidth / 7.5))}</b>`,
      xref: `${x} domain`, yref: `${y} domain`, x: 0, y: 1, xanchor: "left", yanchor: "bottom",
      showarrow: false, font: { size: 13, color: theme.text },
    });
    panelIndex++;
    return { xref: x, yref: y, axes: { xaxis: x, yaxis: y } };
  }
  return { layout, addPanel, panelWidth };
}

function getValueAxis(view, range) {
  return { range, nticks: 6, tickformat: view.measure === "share" ? "~%" : "" };
}

function toMilliseconds(isoTime) {
  return Date.parse(`${isoTime}Z`);
}

function toIsoTime(milliseconds) {
  return new Date(milliseconds).toISOString().slice(0, -1);
}

function getPeriodCentre({ periodIndex }) {
  const { start, end } = data.periods[periodIndex];
  return toIsoTime((toMilliseconds(start) + toMilliseconds(end)) / 2);
}

// Splits a series wherever a period has no posts, so that no line crosses it.
function splitAtGaps(series) {
  const runs = [];
  series.forEach((point, index) => {
    const previous = data.periods[series[index - 1]?.periodIndex];
    if (previous?.end !== data.periods[point.periodIndex].start) runs.push([]);
    runs.at(-1).push(point);
  });
  return runs;
}

function buildSeriesTraces(view, series, colour, range, axes, markerSize) {
  const runs = splitAtGaps(series);
  const band = runs.flatMap((run) => {
    const getCorners = (point, side) => {
      const { start, end } = data.periods[point.periodIndex];
      const times = run.length > 1 ? [getPeriodCentre(point)] : [start, end];
      return times.map((time) => [time, getBounds(point, view.measure, range)[side]]);
    };
    const [lower, upper] = [0, 1].map((side) => run.flatMap((point) => getCorners(point, side)));
    return [...lower, ...upper.reverse(), lower[0], [null, null]];
  });
  const line = runs.flatMap((run) => [...run, null]);
  return [
    {
      ...axes, type: "scatter", mode: "none", hoverinfo: "skip",
      x: band.map(([time]) => time), y: band.map(([, value]) => value),
      fill: "toself", fillcolor: addAlpha(colour, 0.18),
    },
    {
      ...axes, type: "scatter", mode: "lines+markers", hoverinfo: "none", cliponaxis: !!data.centralRange,
      x: line.map((point) => point && getPeriodCentre(point)),
      y: line.map((point) => point && point[view.measure]),
      customdata: line,
      line: { color: colour, width: 1.5 },
      marker: {
        size: markerSize,
        color: line.map((point) => (point && isUncertain(point) ? view.theme.card : colour)),
        line: { color: colour, width: 1 },
      },
    },
  ];
}

function markSpikePeriods(view, layout, panel, emotionIndex) {
  for (const spike of data.spikes) {
    const isInView = spike.byIndex === view.byIndex && spike.groupIndex === view.groupIndex;
    if (!spike.start || !isInView || spike.emotionIndex !== emotionIndex) continue;
    const references = { xref: panel.xref, yref: `${panel.yref} domain` };
    layout.shapes.push({
      ...references, type: "rect", layer: "below", x0: spike.start, x1: spike.end, y0: 0, y1: 1,
      fillcolor: addAlpha(view.theme.muted, 0.11), line: { width: 0 },
    });
    layout.annotations.push({
      ...references, y: 1, yanchor: "top", yshift: 3, showarrow: false,
      x: toIsoTime((toMilliseconds(spike.start) + toMilliseconds(spike.end)) / 2),
      text: spike.direction === "rise" ? `<b>▲${spike.event}</b>` : `▼${spike.event}`,
      font: { size: 10, color: spike.direction === "rise" ? view.theme.text : view.theme.muted },
    });
  }
}

function buildTimeFigure(view) {
  const seriesList = [...Map.groupBy(view.points, (point) => point.emotionIndex).values()];
  const maxColumnCount = seriesList.length === 1 ? 1 : data.periods.length > 60 ? 2 : 4;
  const columnCount = [4, 2, 1].find((count) => count <= Math.min(maxColumnCount, view.width / 230)) ?? 1;
  const panelHeight = seriesList.length === 1 ? 220 : columnCount === 4 ? 140 : 110;
  const grid = { panelCount: seriesList.length + 1, columnCount, panelHeight, left: 40, gap: 48 };
  const { layout, addPanel, panelWidth } = createPanelGrid(view, grid);
  const [first, last] = data.centralRange ?? [data.periods[0].start, data.periods.at(-1).start];
  const visiblePeriods = data.periods.filter(({ start, end }) => end > first && start <= last);
  const timeAxis = () => ({
    type: "date", showgrid: false, showline: true, ticks: "outside", ticklen: 3, tickcolor: view.theme.border,
    range: [visiblePeriods[0].start, visiblePeriods.at(-1).end],
    nticks: Math.max(Math.floor(panelWidth / (data.time.interval.match(/minute|hour/) ? 90 : 48)), 3),
    tickformatstops: [
      { dtickrange: [null, 86_399_999], value: "%-d %b %H:%M" },
      { dtickrange: [86_400_000, 2_000_000_000], value: "%-d %b" },
      { dtickrange: ["M1", "M11"], value: "%b %Y" },
      { dtickrange: ["M12", null], value: "%Y" },
    ],
  });
  // Periods outside the opening range are in the table, and would distort the scale.
  const isVisible = (point) => visiblePeriods.includes(data.periods[point.periodIndex]);
  const range = getValueRange({ ...view, points: view.points.filter(isVisible) }, 1.16);
  const markerSize = Math.min(Math.max((0.8 * panelWidth) / visiblePeriods.length, 3), 6);
  const traces = seriesList.flatMap((series) => {
    const { emotionIndex } = series[0];
    const valueAxis = getValueAxis(view, [range[0] - 0.035 * range[1], range[1]]);
    const panel = addPanel(getEmotionName(emotionIndex), timeAxis(), valueAxis);
    const mean = getOverallValue(view, emotionIndex, view.byIndex, view.groupIndex);
    layout.shapes.push({
      type: "line", layer: "below", xref: `${panel.xref} domain`, yref: panel.yref,
      x0: 0, x1: 1, y0: mean, y1: mean, line: { color: view.theme.muted, width: 1, dash: "dot" },
    });
    markSpikePeriods(view, layout, panel, emotionIndex);
    return buildSeriesTraces(view, series, data.colours[emotionIndex], range, panel.axes, markerSize);
  });

  const [volumes] = seriesList;
  const { axes } = addPanel("Posts (pale: repeats)", timeAxis(), { nticks: 5, tickformat: "~s" });
  for (const [column, alpha] of [["post_count", 0.3], ["distinct_count", 0.75]]) {
    traces.push({
      ...axes, type: "bar", hoverinfo: "skip", marker: { color: addAlpha(view.theme.muted, alpha), line: { width: 0 } },
      x: volumes.map(getPeriodCentre), y: volumes.map((point) => point[column]),
    });
  }
  if (volumes.every((point) => point.post_count === point.distinct_count)) {
    layout.annotations.at(-1).text = "<b>Posts</b>";
  }
  return { data: traces, layout: { ...layout, barmode: "overlay", hoverdistance: 30 } };
}

// Horizontal bars with error bars, and each value after its error bar.
function buildBarTraces(view, series, getRow, axes, getSuffix = () => "") {
  const values = series.map((point) => point[view.measure]);
  const range = getValueRange(view, 1);
  const bounds = series.map((point) => getBounds(point, view.measure, range));
  const shared = { ...axes, y: series.map(getRow), customdata: series, hoverinfo: "none" };
  const getColour = (point) => addAlpha(data.colours[point.emotionIndex], isUncertain(point) ? 0.3 : 1);
  return [
    {
      ...shared, type: "bar", orientation: "h", x: values, width: 0.62,
      marker: { color: series.map(getColour), line: { width: 0 } },
      error_x: {
        array: bounds.map(([, high], index) => Math.max(high - values[index], 0)),
        arrayminus: bounds.map(([low], index) => values[index] - low),
        color: view.theme.text, thickness: 1, width: 0,
      },
    },
    {
      ...shared, type: "scatter", mode: "text", textposition: "middle right", cliponaxis: false,
      x: bounds.map(([, high], index) => Math.max(high, values[index])),
      text: series.map((point, index) => `\u00a0${formatValue(values[index], view.measure)}${getSuffix(point)}`),
      textfont: { color: view.theme.text },
    },
  ];
}

function getCategoryAxis(view, labels, isLabelled = true) {
  return {
    range: [labels.length - 0.5, -0.5], showgrid: false, showticklabels: isLabelled, ticklabelstandoff: 8,
    tickvals: labels.map((_, index) => index), ticktext: labels, tickfont: { size: 12, color: view.theme.text },
  };
}

function buildGroupFigure(view) {
  const seriesList = [...Map.groupBy(view.points, (point) => point.emotionIndex).values()];
  const maxNameLength = view.width < 600 ? 12 : 26;
  const { groups } = data.groupColumns[view.byIndex];
  const counts = new Map(view.points.map((point) => [point.groupIndex, formatCount(point.post_count)]));
  const labels = groups.map(
    (name, index) => `${escapeLabel(name, maxNameLength)} <span style="fill:${view.theme.muted};font-size:11px">(${counts.get(index) ?? 0})</span>`,
  );
  const nameLength = Math.min(Math.max(...groups.map((name) => name.length)), maxNameLength);
  const left = 32 + 7.2 * (nameLength + Math.max(...[...counts.values()].map((count) => count.length)));
  const rowCount = Math.ceil(seriesList.length / Math.max(Math.floor((view.width - left) / 100), 1));
  const columnCount = Math.ceil(seriesList.length / rowCount);
  const grid = { panelCount: seriesList.length, columnCount, panelHeight: 27 * groups.length, left, gap: 16 };
  const { layout, addPanel, panelWidth } = createPanelGrid(view, grid);
  const range = getValueRange(view, 1 + 44 / Math.max(panelWidth - 44, 44));
  const getMarker = (point) => {
    const isSame = (spike) => ["byIndex", "groupIndex", "emotionIndex"].every((key) => spike[key] === point[key]);
    const spike = data.spikes.find((candidate) => !candidate.start && isSame(candidate));
    return { rise: " ▲", fall: " ▼" }[spike?.direction] ?? "";
  };
  const traces = seriesList.flatMap((series, index) => {
    const { emotionIndex } = series[0];
    const valueAxis = { range, showgrid: false, showticklabels: false, zeroline: true, zerolinecolor: view.theme.border };
    const categoryAxis = getCategoryAxis(view, labels, index % columnCount === 0);
    const panel = addPanel(getEmotionName(emotionIndex), valueAxis, categoryAxis);
    const mean = getOverallValue(view, emotionIndex);
    layout.shapes.push({
      type: "line", layer: "below", xref: panel.xref, yref: `${panel.yref} domain`,
      x0: mean, x1: mean, y0: 0, y1: 1, line: { color: addAlpha(view.theme.muted, 0.6), width: 1, dash: "dot" },
    });
    layout.annotations.push({
      xref: panel.xref, yref: `${panel.yref} domain`, x: mean, y: 0, yanchor: "top",
      showarrow: false, text: formatValue(mean, view.measure),
    });
    return buildBarTraces(view, series, (point) => point.groupIndex, panel.axes, getMarker);
  });
  return { data: traces, layout };
}

function buildOverallFigure(view) {
  const series = data.overallOrder.flatMap((index) => view.points.filter((point) => point.emotionIndex === index));
  const names = series.map((point) => getEmotionName(point.emotionIndex));
  const left = 16 + 7.5 * Math.min(Math.max(...names.map((name) => name.length)), 20);
  const grid = { panelCount: 1, columnCount: 1, panelHeight: 32 * series.length, left, gap: 0 };
  const { layout, addPanel } = createPanelGrid(view, grid);
  const range = getValueRange(view, 1.25);
  const categoryAxis = getCategoryAxis(view, names.map((name) => escapeLabel(name, 20)));
  const { axes } = addPanel(MEASURE_TITLES[view.measure], getValueAxis(view, range), categoryAxis);
  return { data: buildBarTraces(view, series, (_, index) => index, axes), layout };
}

const FIGURE_BUILDERS = { time: buildTimeFigure, groups: buildGroupFigure, overall: buildOverallFigure };
