// Saves a chart as an image for a slide, or its table as CSV.
const EXPORT_WIDTH = 1200;

function saveFile(url, fileName) {
  Object.assign(document.createElement("a"), { href: url, download: fileName }).click();
}

function formatCsvCell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet evaluates a cell that starts with one of these, even inside quotes.
  const text = /^\s*[=+\-@＝＋－＠]|^[\t\r]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function formatCsv(view) {
  const getters = {
    by: (point) => data.groupColumns[point.byIndex]?.name,
    group: (point) => data.groupColumns[point.byIndex]?.groups[point.groupIndex],
    start: (point) => data.periods[point.periodIndex]?.start.replace("T", " "),
    end: (point) => data.periods[point.periodIndex]?.end.replace("T", " "),
    emotion: (point) => data.emotions[point.emotionIndex].label,
    ...Object.fromEntries(data.numberColumns.map((name) => [name, (point) => point[name]])),
  };
  const columns = Object.entries(getters).filter(([, getValue]) =>
    view.points.some((point) => (getValue(point) ?? null) !== null),
  );
  const rows = view.points.map((point) => columns.map(([, getValue]) => getValue(point)));
  const lines = [columns.map(([name]) => name), ...rows].map((row) => row.map(formatCsvCell).join(","));
  // Without the byte order mark, Excel does not read the file as UTF-8.
  return `\ufeff${lines.join("\r\n")}\r\n`;
}

// Adds the title, the source and the legend that the page shows around the chart.
function buildExportFigure(view) {
  const figure = FIGURE_BUILDERS[view.kind]({ ...view, width: EXPORT_WIDTH - 48 });
  const { margin, height, annotations } = figure.layout;
  const scope = view.groupIndex >= 0 && getGroupName(view);
  const period = view.kind === "time" && `per ${data.time.interval} (${data.time.timezone})`;
  const subtitle = [data.title, scope, [MEASURE_TITLES[view.measure], period].filter(Boolean).join(" ")];
  const uncertainty = `${view.kind === "time" ? "Hollow points" : "Pale bars"} have under ${data.minReliablePostCount} distinct posts.`;
  const marks = view.kind === "overall" ? "" : " Dotted: the overall value. ▲▼: a spike.";
  const caption = `${view.kind === "time" ? "Bands" : "Lines"} are 95% intervals, which cover sampling and not the model's errors. ${uncertainty}${marks}`;
  const addText = (text, y, yshift, font) =>
    annotations.push({
      text: escapeLabel(text, 200), font, y, yshift, xshift: -margin.l,
      xref: "paper", yref: "paper", x: 0, xanchor: "left", yanchor: "middle", showarrow: false,
    });
  addText(view.heading, 1, 48, { size: 20, weight: 600, color: view.theme.text });
  addText(subtitle.filter(Boolean).join(" · "), 1, 22, { size: 13 });
  addText(caption, 0, -14, { size: 11 });
  Object.assign(figure.layout, {
    width: EXPORT_WIDTH,
    height: height + 120,
    margin: { ...margin, l: margin.l + 24, r: margin.r + 24, t: 80, b: 40 },
  });
  return figure;
}

async function downloadChart(view, format) {
  const fileName = `${view.heading.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}.${format}`;
  if (format === "csv") {
    saveFile(`data:text/csv;charset=utf-8,${encodeURIComponent(formatCsv(view))}`, fileName);
    return;
  }
  const figure = buildExportFigure(view);
  const { width, height } = figure.layout;
  saveFile(await Plotly.toImage(figure, { format, width, height, scale: format === "png" ? 2 : 1 }), fileName);
}
