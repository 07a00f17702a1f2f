
let picture = null;  // a file's name and content; without one, the run's own sample is asked about
let asked = {text: byId("question").textContent, pins: {}};
let requests = 0;

async function ask(text, pins) {
  const number = ++requests;
  try {
    const reply = await fetch("ask", {
      method: "POST",
      headers: {"Content-Type": "application/json"},
      body: JSON.stringify({picture, text, pins}),
    });
    const {item, error} = await reply.json();
    if (number !== requests) return;  // A later question is on its way.
    byId("fault").value = error ?? "";
    if (error) return;
    asked = {text, pins};
    document.querySelector("ul").innerHTML = item;
    choose(document.querySelector("li"));
  } catch {
    byId("fault").value = "The server does not answer. Is acmn serve still running?";
  }
}

function take(file) {
  const reader = new FileReader();
  reader.onload = () => {
    picture = {name: file.name, content: reader.result.split(",")[1] ?? ""};
    if (byId("text").value.trim()) ask(byId("text").value, {});
    byId("text").focus();
  };
  if (file) reader.readAsDataURL(file);
}

byId("text").value = asked.text;
byId("file").onchange = () => take(byId("file").files[0]);
byId("unpin").onclick = () => current && ask(asked.text, {});
byId("live").onsubmit = event => {
  event.preventDefault();
  ask(byId("text").value, {});
};
document.ondragover = event => event.preventDefault();
document.ondrop = event => {
  event.preventDefault();
  byId("file").files = event.dataTransfer.files;
  take(event.dataTransfer.files[0]);
};
view.addEventListener("click", event => {
  if (!event.target.matches(".area")) return;
  const {left, top, width, height} = event.target.getBoundingClientRect();
  const share = value => Math.min(1, Math.max(0, value));
  const place = [share((event.clientX - left) / width), share((event.clientY - top) / height)];
  ask(asked.text, {...asked.pins, [event.target.closest(".node").dataset.node]: place});
}, {capture: true});
