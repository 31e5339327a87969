// Draws the sentence vectors as a rotatable 3-D scatter plot. Positions have a norm of at most 1.
function showProjection(canvas, form, data) {
  const HOVER_RADIUS = 10;
  const RADIANS_PER_PIXEL = 0.008;
  const KEY_ROTATIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const context = canvas.getContext("2d");
  const radius = Math.min(5, Math.max(2, 75 / Math.sqrt(data.points.length)));
  const view = { yaw: -0.5, pitch: 0.35 };
  let markers = [];
  let hoveredMarker = null;
  let lastDragEvent = null;

  function rotatePosition([x, y, z]) {
    const viewX = x * Math.cos(view.yaw) + z * Math.sin(view.yaw);
    const rotatedZ = z * Math.cos(view.yaw) - x * Math.sin(view.yaw);
    const viewY = y * Math.cos(view.pitch) - rotatedZ * Math.sin(view.pitch);
    return [viewX, viewY, y * Math.sin(view.pitch) + rotatedZ * Math.cos(view.pitch)];
  }

  // The points rotate about the centre of their bounding box, and initially fill the canvas.
  const centre = [0, 1, 2].map((axis) => {
    const values = data.points.map((point) => point.position[axis]);
    return (Math.min(...values) + Math.max(...values)) / 2;
  });
  const toViewSpace = (position) => rotatePosition(position.map((value, axis) => value - centre[axis]));
  const [halfWidth, halfHeight] = [0, 1].map((axis) =>
    Math.max(0.1, ...data.points.map((point) => Math.abs(toViewSpace(point.position)[axis]))),
  );

  function toCanvasSpace(position) {
    const { width, height, zoom } = view;
    const scale = 0.46 * zoom * Math.min(width / halfWidth, height / halfHeight);
    const [viewX, viewY, depth] = toViewSpace(position);
    return { x: width / 2 + viewX * scale, y: height / 2 - viewY * scale, depth };
  }

  function createHighlightFilter(mode) {
    if (mode === "all") return () => true;
    if (mode === "errors") return (point) => String(point.gold) !== String(point.predicted);
    const pointIndices = new Set(data.points_of_shortcuts[mode]);
    return (_, index) => pointIndices.has(index);
  }

  function updateLayout() {
    const formData = new FormData(form);
    view.zoom = 2 ** Number(formData.get("zoom"));
    view.width = canvas.clientWidth;
    view.height = canvas.clientHeight;
    const visibleLabels = new Set(formData.getAll("labels").map((index) => data.labels[index]));
    const isHighlighted = createHighlightFilter(formData.get("highlight"));
    markers = data.points
      .map((point, index) => {
        // A point with several labels takes the colour of its first visible one.
        const label = [point[formData.get("colour")]].flat().find((name) => visibleLabels.has(name));
        const isActive = label !== undefined && isHighlighted(point, index);
        return { point, isActive, colour: data.colours[label], ...toCanvasSpace(point.position) };
      })
      .sort((first, second) => first.isActive - second.isActive || first.depth - second.depth);
    hoveredMarker = null;
    drawPoints();
  }

  function drawAxes(colour) {
    context.strokeStyle = context.fillStyle = colour;
    context.font = "11px system-ui, sans-serif";
    context.textAlign = "center";
    context.textBaseline = "middle";
    const [x, y] = [56, view.height - 52];
    for (const axis of [0, 1, 2]) {
      const [viewX, viewY] = rotatePosition([0, 1, 2].map((other) => Number(other === axis)));
      context.beginPath();
      context.moveTo(x, y);
      context.lineTo(x + 26 * viewX, y - 26 * viewY);
      context.stroke();
      context.fillText(`PC${axis + 1}`, x + 26 * viewX + 16 * Math.tanh(4 * viewX), y - 34 * viewY);
    }
  }

  function traceCircle(marker, size) {
    context.beginPath();
    context.arc(marker.x, marker.y, size, 0, 2 * Math.PI);
  }

  function drawPoints() {
    const style = getComputedStyle(canvas);
    const mutedColour = style.getPropertyValue("--muted");
    canvas.width = view.width * devicePixelRatio;
    canvas.height = view.height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    for (const marker of markers) {
      context.globalAlpha = marker.isActive ? 0.75 : 0.1;
      context.fillStyle = marker.isActive ? marker.colour : mutedColour;
      traceCircle(marker, radius * (1 + 0.3 * marker.depth));
      context.fill();
    }
    context.globalAlpha = 1;
    drawAxes(mutedColour);
    if (hoveredMarker) {
      context.strokeStyle = style.color;
      context.lineWidth = 2;
      traceCircle(hoveredMarker, radius + 3);
      context.stroke();
    }
  }

  function rotateView(deltaX, deltaY) {
    view.yaw += deltaX * RADIANS_PER_PIXEL;
    view.pitch += deltaY * RADIANS_PER_PIXEL;
    hideTooltip();
    updateLayout();
  }

  function updateHover(event) {
    let nearest = null;
    let nearestDistance = HOVER_RADIUS;
    for (const marker of markers) {
      const distance = Math.hypot(marker.x - event.offsetX, marker.y - event.offsetY);
      if (marker.isActive && distance <= nearestDistance) [nearest, nearestDistance] = [marker, distance];
    }
    if (nearest !== hoveredMarker) {
      hoveredMarker = nearest;
      drawPoints();
    }
    if (!hoveredMarker) return hideTooltip();
    const { text, gold, predicted, confidence } = hoveredMarker.point;
    showTooltip(event, text, `gold ${gold}, predicted ${predicted} (${Math.round(100 * confidence)}%)`);
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    lastDragEvent = event;
    updateHover(event);
  });
  canvas.addEventListener("lostpointercapture", () => (lastDragEvent = null));
  canvas.addEventListener("pointermove", (event) => {
    if (!lastDragEvent) return updateHover(event);
    rotateView(event.clientX - lastDragEvent.clientX, event.clientY - lastDragEvent.clientY);
    lastDragEvent = event;
  });
  canvas.addEventListener("keydown", (event) => {
    if (!(event.key in KEY_ROTATIONS)) return;
    event.preventDefault();
    rotateView(...KEY_ROTATIONS[event.key].map((direction) => 12 * direction));
  });
  form.addEventListener("input", updateLayout);
  form.addEventListener("submit", (event) => event.preventDefault());
  new ResizeObserver(updateLayout).observe(canvas);
}

const projectionData = document.getElementById("projection-data");
if (projectionData) {
  const [canvas, form] = ["projection", "view"].map((id) => document.getElementById(id));
  showProjection(canvas, form, JSON.parse(projectionData.textContent));
}
