// Lists the rows of a selection in a dialog. An element opens one with `data-selection`.
function initializeRowBrowser(dialog, { rows, selections, colours, againstModel }) {
  const formatCount = (count) => count.toLocaleString("en");

  function createElement(tag, className, ...children) {
    const element = Object.assign(document.createElement(tag), { className });
    element.append(...children);
    return element;
  }

  function createLabel(name) {
    const label = createElement("span", "label", name);
    label.style.setProperty("--colour", colours[name]);
    return label;
  }

  function createValueCell(value) {
    if (typeof value === "number") return createElement("td", "", value.toFixed(3));
    return createElement("td", "text-cell label-list", ...[value].flat().map(createLabel));
  }

  function createRow(row, valueKeys) {
    const line = createElement("small", "", `line ${formatCount(row.line)}`);
    const text = Object.assign(createElement("p", "tweet", row.text), { dir: "auto" });
    return createElement(
      "tr",
      "",
      createElement("td", "text-cell row-id", row.id ?? "", line),
      createElement("td", "text-cell", text),
      ...valueKeys.map((key) => createValueCell(row[key])),
    );
  }

  function showSelection({ title, total, rows: rowIndices }) {
    const titles = {
      emotion: "Emotion",
      gold: "Gold",
      predicted: "Predicted",
      confidence: "Confidence",
      against: againstModel,
    };
    const valueKeys = Object.keys(titles).filter((key) => key in rows[0]);
    const createHeader = (key) =>
      createElement("th", typeof rows[0][key] === "number" ? "" : "text-cell", titles[key] ?? key);
    const count = `${formatCount(total)} ${total === 1 ? "row" : "rows"}`;
    dialog.querySelector("h2").textContent = title;
    dialog.querySelector("p").textContent =
      rowIndices.length < total ? `The first ${formatCount(rowIndices.length)} of ${count}` : count;
    dialog.querySelector("thead tr").replaceChildren(...["Row", "Text", ...valueKeys].map(createHeader));
    dialog
      .querySelector("tbody")
      .replaceChildren(...rowIndices.map((index) => createRow(rows[index], valueKeys)));
    hideTooltip();
    dialog.showModal();
    dialog.querySelector(".scrollable").scrollTo(0, 0);
  }

  document.addEventListener("click", (event) => {
    const source = event.target.closest("[data-selection]");
    if (source) showSelection(selections[source.dataset.selection]);
  });
}

initializeRowBrowser(
  document.getElementById("row-browser"),
  JSON.parse(document.getElementById("row-data").textContent),
);
