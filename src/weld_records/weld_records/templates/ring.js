// Wraps the unrolled strips round a pipe that can be turned. Angles run clockwise from the datum, looking along +y.
const SLICES_A_TURN = 180, RADIANS_A_PIXEL = 0.008;
const canvas = document.querySelector("#ring canvas"), pen = canvas.getContext("2d");
const strips = [...document.querySelectorAll(".strip image")].map(strip => ({
  start: strip.x.baseVal.value, length: strip.width.baseVal.value,
  image: Object.assign(new Image(), {src: strip.href.baseVal, onload: draw}),
}));
const radius = ring.around / (2 * Math.PI);
let yaw = 1.0, spin = Math.PI / 2 - (ring.findings[0]?.start_mm ?? 0) / radius;

// A place on the pipe, in millimetres from the middle of the canvas.
function project(tape, y, lift = 0) {
  const angle = tape / radius + spin;
  return [(radius + lift) * Math.sin(angle) * Math.cos(yaw) + y * Math.sin(yaw), -(radius + lift) * Math.cos(angle)];
}
const facesUs = tape => Math.sin(tape / radius + spin) * Math.sin(yaw) > 0;

function patch(start, stop, y0, y1, colour) {
  pen.beginPath();
  for (const [tape, y] of [[start, y0], [stop, y0], [stop, y1], [start, y1]]) pen.lineTo(...project(tape, y));
  pen.fillStyle = colour;
  pen.fill();
}

function* slices(start, length) {
  const count = Math.ceil(length / ring.around * SLICES_A_TURN);
  for (let index = 0; index < count; index++) yield [start + index * length / count, start + (index + 1) * length / count];
}

function drawSteel({start, length, image}) {
  for (const [from, to] of slices(start, length)) {
    if (!facesUs((from + to) / 2) || !image.naturalWidth) continue;
    const [x, y] = project(from, ring.half), [nextX, nextY] = project(to, ring.half), [lowX] = project(from, -ring.half);
    const perMm = image.width / length;
    pen.save();
    pen.transform(nextX - x, nextY - y, lowX - x, 0, x, y);
    pen.drawImage(image, (from - start) * perMm, 0, 1.2 * (to - from) * perMm, image.height, 0, 0, 1.2, 1);
    pen.restore();
  }
}

function draw() {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight], scale = Math.min(width, height) / (2.3 * radius + ring.half);
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(width / 2, height / 2);
  pen.scale(scale, scale);
  for (const [from, to] of slices(0, ring.around)) {
    if (!facesUs((from + to) / 2)) patch(from, to + (to - from) / 2, -ring.half, ring.half, "#8a949e");
  }
  strips.forEach(drawSteel);
  for (const {start_mm, end_mm, status = "unseen", axial_mm = 0, axial_span_mm = 2 * ring.half - 2} of [...ring.unseen, ...ring.findings]) {
    for (const [from, to] of slices(start_mm, (end_mm - start_mm + ring.around) % ring.around || ring.around)) {
      if (facesUs(from)) patch(from, to, axial_mm - axial_span_mm / 2 - 1, axial_mm + axial_span_mm / 2 + 1, `${ring.colours[status]}99`);
    }
  }
  Object.assign(pen, {font: `700 ${14 / scale}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle", fillStyle: "#1d2329"});
  const label = (text, tape, side) => facesUs(tape) && pen.fillText(text, ...project(tape, side * (ring.half + 22 / scale)));
  label(ring.datum, 0, -1);
  ring.findings.forEach((finding, index) => label(index + 1, finding.angle_deg / 360 * ring.around, 1));
}

canvas.onpointermove = event => {
  if (!event.buttons) return;
  yaw += event.movementX * RADIANS_A_PIXEL;
  spin += Math.sign(Math.sin(yaw)) * event.movementY * RADIANS_A_PIXEL;
  draw();
};
onresize = draw;
