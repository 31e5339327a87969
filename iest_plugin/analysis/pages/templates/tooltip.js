// The page's tooltip. It shows the `data-tip` and `data-note` of the element under the pointer.
const tooltip = document.getElementById("tooltip");

function showTooltip(event, text, note) {
  const gap = 14;
  tooltip.querySelector("p").textContent = text;
  tooltip.querySelector("small").textContent = note;
  tooltip.hidden = false;
  const { width, height } = tooltip.getBoundingClientRect();
  const left = Math.min(event.clientX + gap, document.documentElement.clientWidth - width - gap);
  const fitsBelow = event.clientY + gap + height < window.innerHeight;
  tooltip.style.left = `${Math.max(left, 0)}px`;
  tooltip.style.top = `${fitsBelow ? event.clientY + gap : event.clientY - gap - height}px`;
}

function hideTooltip() {
  tooltip.hidden = true;
}

document.addEventListener("pointerover", (event) => {
  const source = event.target.closest("[data-tip]");
  if (source) showTooltip(event, source.dataset.tip, source.dataset.note);
  else hideTooltip();
});
document.addEventListener("scroll", hideTooltip);
