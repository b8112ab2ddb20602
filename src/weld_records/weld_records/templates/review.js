// Keys, dialogs and dragging. Every decision is posted to the server, which draws the next page.
const inspector = document.getElementById("name"), error = document.getElementById("error");
inspector.value = localStorage.inspector ?? "";
inspector.oninput = () => { localStorage.inspector = inspector.value; };
inspector.onkeydown = event => { if (["Enter", "Escape"].includes(event.key)) inspector.blur(); };
if (!inspector.value) inspector.focus();
let busy = false;

async function post(action, form) {
  if (busy) return;
  const body = new FormData(form), output = form?.querySelector("output") ?? error;
  for (const [name, value] of Object.entries({action, name: inspector.value, of: page.of, item: page.item, basis: page.basis})) {
    body.set(name, value);
  }
  busy = true;
  try {
    const response = await fetch(`/joint/${page.joint}/${action === "sign" ? "sign" : "decide"}`, {method: "POST", body});
    if (response.ok) return location.replace((await response.json()).next);
    output.textContent = `Not saved: ${await response.text()}`;
  } catch {
    output.textContent = "Not saved: weld review does not answer.";
  }
  busy = false;
}

function act(action) {
  if (action === "next") return location.assign(`/next/${page.joint}`);
  if (action === "marks") return document.body.classList.toggle("plain");
  if (!inspector.value.trim()) {
    error.textContent = "Enter your name first.";
    return inspector.focus();
  }
  const dialog = document.querySelector(`dialog#${action}`);
  if (!dialog) return post(action);
  if (action === "sign" && inspector.value.trim() === page.signed.name) {
    dialog.querySelector("[name=certificate]").value ||= page.signed.certificate;
  }
  dialog.showModal();
}

for (const button of document.querySelectorAll("[data-action]")) button.onclick = () => act(button.dataset.action);
for (const form of document.querySelectorAll("dialog form")) {
  form.onsubmit = event => { event.preventDefault(); post(form.parentElement.id, form); };
  form.onkeydown = event => {
    if (event.key === "Enter" && event.target.tagName === "SELECT") { event.preventDefault(); form.requestSubmit(); }
  };
}

document.onkeydown = event => {
  // A key that is held down must not settle one finding after another.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || busy) return;
  if (event.target === inspector || document.querySelector("dialog[open]")) return;
  const links = [...document.querySelectorAll("nav a")], key = event.key.toLowerCase();
  const step = {j: 1, arrowright: 1, k: -1, arrowleft: -1}[key];
  const target = step ? links[links.findIndex(link => link.ariaCurrent) + step]
    : [...document.querySelectorAll("[data-key]")].find(each => each.dataset.key === key);
  if (target) { event.preventDefault(); target.click(); }
};
document.querySelector("nav [aria-current]")?.scrollIntoView({block: "nearest", inline: "nearest"});

for (const svg of document.querySelectorAll(".strip, .picture")) svg.onpointerdown = down => {
  const point = event => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  const image = svg.querySelector("image").getBBox(), first = point(down);
  const frame = svg.appendChild(document.createElementNS(svg.namespaceURI, "rect"));
  const inside = (ends, low, size) => ends.map(end => Math.min(Math.max(end, low), low + size - 0.1)).sort((a, b) => a - b);
  const boxTo = last => [inside([first.x, last.x], image.x, image.width), inside([first.y, last.y], image.y, image.height)];
  frame.setAttribute("class", "box review");
  svg.setPointerCapture(down.pointerId);
  svg.onpointermove = event => {
    const [[x, right], [y, bottom]] = boxTo(point(event));
    for (const [name, value] of Object.entries({x, y, width: right - x, height: bottom - y})) frame.setAttribute(name, value);
  };
  svg.onlostpointercapture = () => { frame.remove(); svg.onpointermove = svg.onpointerup = null; };
  svg.onpointerup = event => {
    if (Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < 5) return;
    const [[x0, x1], [y0, y1]] = boxTo(point(event)), fields = document.querySelector("#add form").elements;
    const values = svg.dataset.image ? {image: svg.dataset.image, box: [x0, y0, x1, y1].map(Math.floor).join(" ")}
      : {start_mm: x0, end_mm: x1, axial_mm: -(y0 + y1) / 2, axial_span_mm: y1 - y0};
    for (const [name, value] of Object.entries(values)) fields[name].value = value.toFixed?.(1) ?? value;
    act("add");
  };
};
