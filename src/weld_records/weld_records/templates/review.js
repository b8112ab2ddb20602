// Keys and dialogs. Every decision is posted to the server, which draws the next page.
// A press that repeats the last one is a double press if it comes this soon after that one, or after the page appears.
const DOUBLE_PRESS_MS = 700, UNSEEN_MS = 300, SAME_SPOT_PX = 16;
const [inspector, note, error, changed] = ["name", "note", "error", "changed"].map(id => document.getElementById(id));
const dialogOf = action => document.querySelector(`dialog#${action}`);
const shownAt = Date.now();
let busy = false, mayUnsign = false;

// Each tab has its own name. A new one starts with the last that was typed.
inspector.value = sessionStorage.inspector ??= localStorage.inspector ?? "";
inspector.oninput = () => { sessionStorage.inspector = localStorage.inspector = inspector.value; };
for (const input of [inspector, note]) input.onkeydown = event => { if (["Enter", "Escape"].includes(event.key)) input.blur(); };
if (!inspector.value) inspector.focus();
document.getElementById("queue").href = sessionStorage.queue ?? "/";
onpageshow = event => { if (event.persisted) location.reload(); };

async function post(action, form) {
  if (busy) return;
  const body = new FormData(form), output = form?.querySelector("output") ?? error;
  if (!form) body.set("note", note.value);
  const typed = [...body];
  for (const [name, value] of Object.entries({action, name: inspector.value, of: page.of, basis: page.basis})) body.set(name, value);
  if (action !== "repair") page.items.forEach(key => body.append("item", key));
  if (mayUnsign) body.set("unsign", page.signature);
  busy = true;
  try {
    const response = await fetch(`/joint/${page.joint}/${["sign", "join"].includes(action) ? action : "decide"}`, {method: "POST", body});
    if (response.ok) return location.replace((await response.json()).next);
    if (response.status === 409) {
      sessionStorage.unsaved = JSON.stringify({action, typed, items: page.items, changes: (await response.json()).changes});
      return location.replace(`/joint/${page.joint}?${new URLSearchParams(page.here)}`);
    }
    output.textContent = `Not saved: ${await response.text()}`;
  } catch {
    output.textContent = "Not saved: weld review does not answer.";
  }
  busy = false;
}

// The joint had changed, so the page was drawn again: say how, and bring back what was typed.
function resume({action, typed, items, changes}) {
  changed.textContent = ["Not saved, because the joint has changed:", ...changes.map(change => `• ${change}.`)].join("\n");
  changed.hidden = false;
  const form = dialogOf(action)?.querySelector("form"), given = new URLSearchParams(typed);
  note.value = given.get("note") ?? "";
  if (!form || page.signature || `${items}` !== `${page.items}`) return;
  open(action);
  for (const field of form.querySelectorAll("[name]")) {
    if (["checkbox", "radio"].includes(field.type)) field.checked = given.has(field.name, field.value);
    else field.value = given.get(field.name) ?? field.value;
  }
  form.oninput?.();
  form.querySelector("output").textContent = changed.textContent;
}

function open(action) {
  const dialog = dialogOf(action), fields = dialog.querySelector("form").elements;
  if (fields.note) fields.note.value ||= note.value;
  if (action === "sign") {
    document.getElementById("signer").textContent = inspector.value.trim();
    fields.certificate.value = page.certificates[inspector.value.trim()] ?? "";
  }
  dialog.querySelector("output").textContent = "";
  dialog.querySelector("form").oninput?.();
  dialog.showModal();
}

function act(action) {
  if (action === "next") return location.assign(`/next/${page.joint}`);
  if (action === "marks") return document.body.classList.toggle("plain");
  if (!inspector.value.trim()) {
    error.textContent = "Enter your name first.";
    return inspector.focus();
  }
  if (page.signature && !mayUnsign) {
    dialogOf("unsign").dataset.then = action;
    return open("unsign");
  }
  return dialogOf(action) ? open(action) : post(action);
}

// The second half of a double press would land on the next finding, which nobody has seen yet.
function isDoublePress(action, {clientX: x, clientY: y, detail: clicks}) {
  const last = JSON.parse(sessionStorage.press ?? "{}"), now = Date.now();
  const isRepeat = last.action === action || (clicks > 0 && Math.hypot(last.x - x, last.y - y) < SAME_SPOT_PX);
  if (isRepeat && last.at <= shownAt && (now - last.at < DOUBLE_PRESS_MS || now - shownAt < UNSEEN_MS)) return true;
  sessionStorage.press = JSON.stringify({action, at: now, ...(clicks > 0 ? {x, y} : {})});
  return false;
}

for (const button of document.querySelectorAll("[data-action]")) button.onclick = event => {
  if (busy) return;
  const {action} = button.dataset;
  const isAtOnce = !dialogOf(action) && !["next", "marks"].includes(action);
  if (isAtOnce && isDoublePress(action, event)) error.textContent = "A double press counts once. Press again if you mean it.";
  else act(action);
};
for (const form of document.querySelectorAll("dialog form")) {
  const dialog = form.parentElement;
  form.onsubmit = event => {
    event.preventDefault();
    if (dialog.id !== "unsign") return post(dialog.id, form);
    dialog.close();
    mayUnsign = true;
    act(dialog.dataset.then);
  };
  form.onkeydown = event => {
    if (event.key === "Enter" && event.target.tagName === "SELECT") { event.preventDefault(); form.requestSubmit(); }
  };
  // Who cancels is asked again the next time.
  if (dialog.id !== "unsign") dialog.onclose = () => { mayUnsign = false; };
}

const order = document.getElementById("order");
if (order) order.form.oninput = () => {
  const [start, end] = ["start_mm", "end_mm"].map(name => parseFloat(order.form.elements[name].value.replace(",", ".")));
  order.hidden = !(end < start);
};

document.onkeydown = event => {
  // A key that is held down must not settle one finding after another.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || busy) return;
  if ([inspector, note].includes(event.target) || document.querySelector("dialog[open]")) return;
  if (event.key.startsWith("Arrow") && event.target.tagName === "INPUT") return;
  const links = [...document.querySelectorAll("nav a")], key = event.key.toLowerCase();
  const step = {j: 1, arrowright: 1, k: -1, arrowleft: -1}[key];
  const target = step ? links[links.findIndex(link => link.ariaCurrent) + step]
    : [...document.querySelectorAll("[data-key]")].find(each => each.dataset.key === key);
  if (target) { event.preventDefault(); target.click(); }
};
document.querySelector("nav [aria-current]")?.scrollIntoView({block: "nearest", inline: "nearest"});

if (sessionStorage.unsaved) resume(JSON.parse(sessionStorage.unsaved));
sessionStorage.removeItem("unsaved");
