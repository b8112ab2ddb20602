// Dragging on strips and pictures, and a picture's window, level and zoom.
const LEAST_DRAG_PX = 5, MOST_ZOOM = 64;
const pictures = [...document.querySelectorAll(".picture")], measured = document.getElementById("measured");
const pointIn = (svg, event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const setAll = (element, attributes) => Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));

function fill(action, values) {
  const fields = dialogOf(action).querySelector("form").elements;
  for (const [name, value] of Object.entries(values)) fields[name].value = value;
}

// Shows a part of the picture that is so many times smaller, and keeps `fixed` where it is.
function zoom(svg, factor, fixed) {
  const view = svg.viewBox.baseVal, whole = svg.querySelector("image").getBBox();
  const {x, y} = fixed ?? {x: view.x + view.width / 2, y: view.y + view.height / 2};
  const share = clamp(view.width / factor, whole.width / MOST_ZOOM, whole.width) / view.width;
  const [width, height] = [view.width * share, view.height * share];
  const left = clamp(x - (x - view.x) * share, 0, whole.width - width), top = clamp(y - (y - view.y) * share, 0, whole.height - height);
  svg.setAttribute("viewBox", [left, top, width, height].join(" "));
}

function describe(image, places = {}) {
  // A film that has no description yet starts with the technique of the last one that has.
  const {markers = [], ...texts} = page.films[image] ?? {...Object.values(page.films).at(-1), markers: [], iqi_seen: "", density: ""};
  dialogOf("describe").querySelector("form").reset();
  markers.forEach(([x, y, mm], index) => fill("describe", {[`marker${index + 1}_px`]: `${x} ${y}`, [`marker${index + 1}_mm`]: mm}));
  fill("describe", {image, ...texts, ...places});
  act("describe");
}

function lengthBetween(image, first, last) {
  const pixels = Math.hypot(last.x - first.x, last.y - first.y), scale = page.scales[image];
  return scale ? `${(pixels * scale).toFixed(page.unit === "in" ? 3 : 1)} ${page.unit}` : `${pixels.toFixed(0)} px (no scale)`;
}

function addFlaw(svg, first, last) {
  const [[x0, x1], [y0, y1]] = ["x", "y"].map(axis => [first[axis], last[axis]].sort((a, b) => a - b));
  const onLap = {start_mm: x0, end_mm: x1, axial_mm: -(y0 + y1) / 2, axial_span_mm: y1 - y0};
  fill("add", svg.dataset.image ? {image: svg.dataset.image, box: [x0, y0, x1, y1].map(Math.floor).join(" ")}
    : Object.fromEntries(Object.entries(onLap).map(([name, mm]) => [name, mm.toFixed(1)])));
  act("add");
}

for (const svg of document.querySelectorAll(".strip, .picture")) svg.onpointerdown = down => {
  const tool = svg.dataset.image ? document.body.dataset.tool : "mark", image = svg.querySelector("image").getBBox();
  const inside = ({x, y}) => ({x: clamp(x, image.x, image.x + image.width - 0.1), y: clamp(y, image.y, image.y + image.height - 0.1)});
  const grabbed = pointIn(svg, down), first = inside(grabbed);
  document.querySelector(".drawn")?.remove();
  const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
  path.setAttribute("class", "drawn box review");
  svg.setPointerCapture(down.pointerId);
  svg.onpointermove = event => {
    const point = pointIn(svg, event), last = inside(point), view = svg.viewBox.baseVal;
    if (tool === "move") {
      view.x = clamp(view.x + grabbed.x - point.x, 0, image.width - view.width);
      view.y = clamp(view.y + grabbed.y - point.y, 0, image.height - view.height);
      return;
    }
    path.setAttribute("d", `M${first.x},${first.y}` + (tool === "mark" ? `H${last.x}V${last.y}H${first.x}Z` : `L${last.x},${last.y}`));
    if (tool === "ruler") measured.textContent = lengthBetween(svg.dataset.image, first, last);
  };
  svg.onlostpointercapture = () => {
    if (tool !== "ruler") path.remove();
    svg.onpointermove = svg.onpointerup = null;
  };
  svg.onpointerup = event => {
    if (Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < LEAST_DRAG_PX) return;
    const last = inside(pointIn(svg, event)), pixels = ({x, y}) => `${Math.round(x)} ${Math.round(y)}`;
    if (tool === "mark") addFlaw(svg, first, last);
    if (tool === "markers") describe(svg.dataset.image, {marker1_px: pixels(first), marker2_px: pixels(last)});
  };
};

document.body.dataset.tool = "mark";
document.getElementById("viewer")?.addEventListener("input", () => {
  const [width, level] = ["width", "level"].map(id => document.getElementById(id).valueAsNumber);
  for (const channel of document.querySelectorAll("#window [type=linear]")) setAll(channel, {slope: 1 / width, intercept: 0.5 - level / width});
  document.body.dataset.tool = document.querySelector("[name=tool]:checked").value;
});
for (const button of document.querySelectorAll("[data-zoom]")) button.onclick = () => pictures.forEach(svg => zoom(svg, Number(button.dataset.zoom)));
for (const button of document.querySelectorAll("[data-film]")) button.onclick = () => describe(button.dataset.film);
// With the tool that adds flaws, the wheel scrolls the page unless Ctrl is held.
for (const svg of pictures) svg.onwheel = event => {
  if (document.body.dataset.tool === "mark" && !event.ctrlKey) return;
  event.preventDefault();
  zoom(svg, Math.exp(-event.deltaY / 300), pointIn(svg, event));
};
