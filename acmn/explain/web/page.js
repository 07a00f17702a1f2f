const byId = id => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const view = byId("view");
const FILTERS = ["search", "type"];
const SWITCHES = ["wrong", "masks", "unpruned"];
// In pixels for each of the drawing's points.
const LARGEST_FIT = 1.6;
const READABLE = 0.8;
const ZOOM_STEP = 1.3;
const PNG_SCALE = 200 / 72;
const MAX_PNG_SIDE = 16000;

let current = null;  // the list's item that is shown
let step = null;  // null shows the whole tree
let zoom = null;  // null fits the view

function figureOf(item) {
  return item.querySelector("template").content.querySelector("svg").cloneNode(true);
}

// Puts into `place` the part of the figure that these groups make up.
function showPart(place, selector) {
  const figure = figureOf(current);
  for (const group of all(":scope > g, :scope > rect, :scope > title", figure)) {
    if (!group.matches(selector)) group.remove();
  }
  place.replaceChildren(figure);
  const box = figure.getBBox();
  // The crosses' entry in the key is hidden now, and needs its room later.
  const height = place === view ? figure.viewBox.baseVal.height - box.y : box.height;
  const width = place === view ? figure.viewBox.baseVal.width - box.x : box.width;
  figure.setAttribute("viewBox", [box.x - 4, box.y - 4, width + 8, height + 8].join(" "));
  figure.setAttribute("preserveAspectRatio", "xMinYMin");
  figure.setAttribute("width", (width + 8) * 1.2);
  figure.setAttribute("height", (height + 8) * 1.2);
}

function show(item) {
  current = item;
  zoom = null;
  for (const other of all("li")) {
    other.toggleAttribute("aria-current", other === item);
    other.firstChild.tabIndex = other === item ? 0 : -1;
  }
  byId("question").textContent = item.querySelector("span").textContent;
  byId("parse").textContent = item.querySelector("template").content.querySelector("pre").textContent;
  byId("sheet").replaceChildren(figureOf(item));
  showPart(byId("summary"), ".image, .answers");
  showPart(view, ".node, .mask, .key");
  item.scrollIntoView({block: "nearest"});
  resize();
}

function fittedZoom() {
  const box = view.firstChild.viewBox.baseVal;
  return Math.min(LARGEST_FIT, (view.offsetWidth - 2) / box.width, (view.offsetHeight - 2) / box.height);
}

function resize() {
  const figure = view.firstChild;
  if (!figure) return;
  const scale = zoom ?? fittedZoom();
  figure.setAttribute("width", figure.viewBox.baseVal.width * scale);
  figure.setAttribute("height", figure.viewBox.baseVal.height * scale);
  view.querySelector(".now > rect")?.scrollIntoView({block: "nearest", inline: "nearest"});
}

function zoomBy(factor) {
  zoom = Math.min(6, Math.max(0.05, (zoom ?? fittedZoom()) * factor));
  resize();
}

function goTo(wanted) {
  const last = all(".node", view).length;
  step = wanted === null || !last ? null : Math.min(Math.max(wanted, 1), last);
  for (const group of all("main [data-step]")) {
    group.classList.toggle("later", step !== null && group.dataset.step > step);
    group.classList.toggle("now", group.matches(".node") && group.dataset.step == step);
  }
  const node = view.querySelector(".now")?.dataset.node;
  byId("step").value = step === null ? "" : `Step ${step} of ${last}: card ${node}`;
  if (step !== null && zoom === null && fittedZoom() < READABLE) zoom = READABLE;
  resize();
}

function move(by) {
  goTo(step === null ? (by > 0 ? 1 : all(".node", view).length) : step + by);
  remember();
}

// Only the list changes, so a stray letter loses nothing.
function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const type = byId("type").value;
  for (const item of all("li")) {
    const text = item.firstChild.textContent.toLowerCase();
    item.hidden = !words.every(word => text.includes(word))
      || (type !== "" && !all("data", item).some(data => data.value === type))
      || (byId("wrong").checked && item.dataset.outcome !== "wrong");
  }
  const shown = all("li:not([hidden])");
  byId("count").value = `${shown.length} of ${all("li").length}`;
  const stop = shown.includes(current) ? current : shown[0];
  for (const item of all("li")) item.firstChild.tabIndex = item === stop ? 0 : -1;
}

function choose(item) {
  const isNew = item !== current;
  byId("fold").setAttribute("aria-expanded", false);
  show(item);
  goTo(null);
  remember(isNew);
}

// The address holds all that is chosen. Only another example is a new entry in the history.
function remember(isNew = false) {
  const state = new URLSearchParams({example: all("li").indexOf(current)});
  if (step !== null) state.set("step", step);
  for (const id of FILTERS) if (byId(id).value) state.set(id, byId(id).value);
  for (const id of SWITCHES) {
    if (byId(id).checked !== byId(id).defaultChecked) state.set(id, Number(byId(id).checked));
  }
  history[isNew ? "pushState" : "replaceState"](null, "", `#${state}`);
}

function recall() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const id of FILTERS) byId(id).value = state.get(id) ?? "";
  for (const id of SWITCHES) byId(id).checked = state.has(id) ? state.get(id) === "1" : byId(id).defaultChecked;
  const item = all("li")[Number(state.get("example"))] ?? all("li")[0];
  if (!item) return;
  show(item);
  filter();
  goTo(parseInt(state.get("step")) || null);
}

function figureText() {
  const figure = figureOf(current);
  if (!byId("masks").checked) for (const group of all(".mask", figure)) group.remove();
  return new XMLSerializer().serializeToString(figure);
}

function download(blob, suffix) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = `tree.${suffix}`;
  link.click();
}

async function downloadPng() {
  const {width, height} = figureOf(current).viewBox.baseVal;
  const scale = Math.min(PNG_SCALE, MAX_PNG_SIDE / Math.max(width, height));
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(figureText())}`;
  await image.decode();
  const canvas = new OffscreenCanvas(width * scale, height * scale);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  download(await canvas.convertToBlob(), "png");
}

// Each needs an example to act on.
const ACTIONS = {
  first: () => { goTo(1); remember(); },
  back: () => move(-1),
  next: () => move(1),
  smaller: () => zoomBy(1 / ZOOM_STEP),
  larger: () => zoomBy(ZOOM_STEP),
  fit: () => { zoom = null; goTo(null); remember(); },
  svg: () => download(new Blob([figureText()], {type: "image/svg+xml"}), "svg"),
  png: downloadPng,
};
for (const [id, action] of Object.entries(ACTIONS)) byId(id).onclick = () => current && action();
for (const id of [...FILTERS, ...SWITCHES]) byId(id).oninput = () => { filter(); remember(); };
byId("search").onkeydown = event => {
  const first = document.querySelector("li:not([hidden])");
  if (event.key === "Enter" && first) choose(first);
};
byId("fold").onclick = () => byId("fold").setAttribute("aria-expanded", byId("fold").ariaExpanded !== "true");
document.querySelector("ul").onclick = event => event.target.closest("li") && choose(event.target.closest("li"));
view.onclick = event => {
  const card = event.target.closest(".node");
  if (card) {
    goTo(Number(card.dataset.step));
    remember();
  }
};
document.onkeydown = event => {
  const isTyping = event.target.matches("input:not([type=checkbox]), select");
  if (!current || isTyping || event.altKey || event.ctrlKey || event.metaKey) return;
  const along = {ArrowLeft: -1, ArrowRight: 1}[event.key];
  const down = {ArrowUp: -1, ArrowDown: 1}[event.key];
  const shown = all("li:not([hidden])");
  const next = down && event.target.closest("li") && shown[shown.indexOf(event.target.closest("li")) + down];
  if (along) move(along);
  if (next) {
    choose(next);
    next.firstChild.focus();
  }
  if (along || next) event.preventDefault();
};
window.onpopstate = recall;
new ResizeObserver(resize).observe(view);
recall();
