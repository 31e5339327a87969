// The dialog with the posts behind a point of a chart.
const dialog = document.getElementById("point");

function createElement(tagName, text) {
  return Object.assign(document.createElement(tagName), { textContent: text });
}

function describeExamples(point) {
  if (point.examples.length) return "The posts with the highest scores:";
  return point.count === 0 ? "" : "The page's size limit leaves no room for this point's posts.";
}

function showPosts(point, measure) {
  dialog.querySelector("h2").textContent = formatPointTitle(point);
  dialog.querySelector("p").textContent = `${formatPointSummary(point, measure)} ${describeExamples(point)}`;
  const items = point.examples.map((index) => {
    const [text, time, copyCount] = data.examples[index];
    const details = [time, copyCount > 1 && `${formatCount(copyCount)} copies`].filter(Boolean);
    const item = document.createElement("li");
    item.append(Object.assign(createElement("q", text), { dir: "auto" }), createElement("small", details.join(" · ")));
    return item;
  });
  dialog.querySelector("ul").replaceChildren(...items);
  hideTooltip();
  dialog.showModal();
}

// A press on the backdrop has the dialog as its target, and lies outside its box.
dialog.addEventListener("pointerdown", ({ clientX, clientY }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  if (clientX < left || clientX > right || clientY < top || clientY > bottom) dialog.close();
});
