// Filters the table, and draws the joints that pass on a map in metres about their middle.
const PAGE = 200, METRES_PER_DEGREE = 111320;
// Where dots overlap, the worst lie on top and are the smallest, so that they do not hide the rest.
const CROWDED_RADII = {accept: 6, review: 4, incomplete: 3, reject: 2};
const [canvas, find, more, count] = ["map", "find", "more", "count"].map(id => document.getElementById(id));
const inks = {...colours, accept: colours.within_limits, incomplete: colours.unseen};
const folded = text => text.normalize("NFC").toUpperCase().trim().replace(/\s+/g, " ");
const joints = Array.from(document.querySelectorAll("#joints tbody tr"), row => (
  {row, state: row.className, terms: row.dataset.terms.split("\n").map(folded), at: row.dataset.at?.split(" ").map(Number)}
));
const placed = joints.filter(joint => joint.at).reverse();  // The worst are drawn last.
const [longitude0, latitude0] = placed[placed.length >> 1]?.at ?? [0, 0];
const eastwards = METRES_PER_DEGREE * Math.cos(latitude0 * Math.PI / 180);
for (const joint of placed) {
  joint.x = ((joint.at[0] - longitude0 + 540) % 360 - 180) * eastwards;
  joint.y = (joint.at[1] - latitude0) * METRES_PER_DEGREE;
}
const buttons = document.querySelectorAll("[data-state]");
const view = {x: 0, y: 0, scale: 1};
let state = "", picked = null, limit = PAGE;

// Whether a joint has this term as a whole, with * for anything.
function having(text) {
  const pattern = folded(text).split(/\*+/).map(part => part.replace(/[\\^$.+?()[\]{}|]/g, "\\$&")).join(".*");
  const whole = new RegExp(`^${pattern || ".*"}$`);
  return joint => joint.terms.some(term => whole.test(term));
}

// Rows beyond the limit are left off the screen, but are printed.
function filter() {
  const hasWhole = having(find.value), hasParts = find.value.split(",").map(having);
  let passed = 0;
  for (const joint of joints) {
    joint.passes = (!state || joint.state === state) && (hasWhole(joint) || hasParts.every(has => has(joint)));
    const hidden = !(picked ? joint === picked : joint.passes);
    if (joint.row.hidden !== hidden) joint.row.hidden = hidden;
    joint.row.toggleAttribute("data-beyond", !hidden && ++passed > limit);
  }
  buttons.forEach(each => each.ariaPressed = each.dataset.state === state);
  count.textContent = `${passed} of ${joints.length}`;
  more.hidden = passed <= limit;
  draw();
}

function fit() {
  const range = axis => placed.reduce(
    ([low, high], joint) => [Math.min(low, joint[axis]), Math.max(high, joint[axis])], [-30, 30]);
  const [[west, east], [south, north]] = [range("x"), range("y")];
  const scale = 0.85 * Math.min(canvas.clientWidth / (east - west), canvas.clientHeight / (north - south));
  Object.assign(view, {x: (west + east) / 2, y: (south + north) / 2, scale});
}

const onScreen = ({x, y}) =>
  [(x - view.x) * view.scale + canvas.clientWidth / 2, (view.y - y) * view.scale + canvas.clientHeight / 2];
const roundStep = least => [1, 2, 5, 10].map(n => n * 10 ** Math.floor(Math.log10(least))).find(step => step >= least);

function graticule(pen, width, height) {
  for (const [axis, perDegree, origin, side] of [["x", eastwards, longitude0, width], ["y", METRES_PER_DEGREE, latitude0, height]]) {
    const step = roundStep(110 / view.scale / perDegree), half = side / 2 / view.scale / perDegree;
    const middle = origin + view[axis] / perDegree;
    for (let line = Math.ceil((middle - half) / step); line * step < middle + half; line++) {
      const metres = (line * step - origin) * perDegree, [x, y] = onScreen({x: metres, y: metres});
      const label = `${+(line * step).toFixed(7)}°`;
      pen.fillStyle = "#dde2d8";
      pen.fillRect(...(axis === "x" ? [x, 0, 1, height] : [0, y, width, 1]));
      pen.fillStyle = "#6b7682";
      pen.fillText(label, ...(axis === "x" ? [x + 3, 12] : [3, y - 3]));
    }
  }
}

function draw() {
  const width = canvas.clientWidth, height = canvas.clientHeight, pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  if (!placed.length) return pen.fillText("No joint has a GPS position.", 16, 24);
  graticule(pen, width, height);
  const shown = placed.filter(joint => joint.passes).map(joint => [joint, ...onScreen(joint)])
    .filter(([, x, y]) => x > 0 && y > 0 && x < width && y < height);
  const crowded = shown.length > 25 && view.scale < 0.8;
  for (const [joint, x, y] of shown) {
    pen.fillStyle = inks[joint.state];
    pen.beginPath();
    pen.arc(x, y, joint === picked ? 9 : crowded ? CROWDED_RADII[joint.state] : 5, 0, 2 * Math.PI);
    pen.fill();
    pen.fillStyle = "#1d2329";
    if (shown.length <= 25 || joint === picked) pen.fillText(joint.row.cells[0].textContent, x + 10, y + 4);
  }
  const metres = roundStep(70 / view.scale), left = width - 16 - metres * view.scale;
  pen.fillStyle = "#1d2329";
  pen.fillRect(left, height - 14, metres * view.scale, 3);
  pen.fillText(metres < 1000 ? `${metres} m` : `${metres / 1000} km`, left, height - 19);
}

function zoom(event, factor) {
  event.preventDefault();
  const scale = Math.min(Math.max(view.scale * factor, 1e-5), 50), change = 1 / view.scale - 1 / scale;
  view.x += (event.offsetX - canvas.clientWidth / 2) * change;
  view.y -= (event.offsetY - canvas.clientHeight / 2) * change;
  view.scale = scale;
  draw();
}

let dragged = 0;
canvas.onwheel = event => zoom(event, Math.exp(-event.deltaY / 300));
canvas.ondblclick = event => zoom(event, event.shiftKey ? 1 / 3 : 3);
canvas.onpointerdown = () => { dragged = 0; };
canvas.onpointermove = event => {
  if (!event.buttons) return;
  dragged += Math.hypot(event.movementX, event.movementY);
  view.x -= event.movementX / view.scale;
  view.y += event.movementY / view.scale;
  draw();
};
canvas.onclick = event => {
  if (dragged > 4) return;
  let nearest = 12;
  picked = null;
  for (const joint of placed.filter(each => each.passes)) {
    const [x, y] = onScreen(joint), apart = Math.hypot(x - event.offsetX, y - event.offsetY);
    if (apart <= nearest) [picked, nearest] = [joint, apart];
  }
  filter();
};
for (const button of buttons) button.onclick = () => {
  state = button.dataset.state;
  find.oninput();
};
// The filter is kept in the address, so that it outlasts Back and a reload.
find.oninput = () => {
  [picked, limit] = [null, PAGE];
  history.replaceState(null, "", `#${new URLSearchParams({find: find.value, state})}`);
  filter();
};
onpageshow = () => {
  const kept = new URLSearchParams(location.hash.slice(1));
  [find.value, state] = [kept.get("find") ?? "", kept.get("state") ?? ""];
  filter();
};
more.onclick = () => { limit += 5 * PAGE; filter(); };
onresize = draw;
fit();
