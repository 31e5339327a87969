// Decompresses plotly.js and the chart data, and formats values.
async function readCompressedText(elementId) {
  const encoded = atob(document.getElementById(elementId).textContent);
  const bytes = new Uint8Array(encoded.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = encoded.charCodeAt(index);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
}

// The Content Security Policy has the hash of this script's source.
const plotlyScript = document.createElement("script");
plotlyScript.textContent = await readCompressedText("compressed-plotly");
document.head.append(plotlyScript);

const data = JSON.parse(await readCompressedText("compressed-data"));
const columnEntries = Object.entries(data.columns);
// One object for each cell and emotion. An index of -1 means "all".
const points = data.columns.emotionIndex.map((_, index) =>
  Object.fromEntries(columnEntries.map(([name, values]) => [name, values[index]])),
);

const MEASURE_TITLES = { share: "Share of posts", intensity: "Mean intensity" };

function capitalize(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

function formatCount(count) {
  return count.toLocaleString("en");
}

function formatValue(value, measure, digits = 0) {
  return measure === "share" ? `${(100 * value).toFixed(digits)}%` : value.toFixed(2 + digits);
}

function getEmotionName(emotionIndex) {
  return capitalize(data.emotions[emotionIndex].name);
}

function getGroupName({ byIndex, groupIndex }) {
  const column = data.groupColumns[byIndex];
  return column && `${column.name}: ${column.groups[groupIndex]}`;
}

function isUncertain(point) {
  return point.distinct_count < data.minReliablePostCount;
}

function formatPointTitle(point) {
  const names = [getGroupName(point), data.periods[point.periodIndex]?.name];
  return [getEmotionName(point.emotionIndex), ...names].filter(Boolean).join(" · ");
}

function formatPointSummary(point, measure) {
  const [value, low, high] = ["", "_low", "_high"].map((suffix) => point[measure + suffix]);
  const interval = [low, high].map((bound) => formatValue(bound ?? 0, measure, 1)).join(" to ");
  const total = `${formatCount(point.post_count)} post${point.post_count === 1 ? "" : "s"}`;
  const repeatCount = point.post_count - point.distinct_count;
  return [
    measure === "share" ? `${formatCount(point.count)} of ${total}: ` : `Mean intensity of ${total}: `,
    formatValue(value, measure, 1),
    low === null ? "." : ` (95% interval ${interval}).`,
    repeatCount ? ` Repeats: ${formatCount(repeatCount)}.` : "",
  ].join("");
}
