"use strict";

const sentences = [...document.querySelectorAll("#source span")];
const [overlay, marks, announcer] = ["overlay", "marks", "status"].map((id) => document.getElementById(id));
// A sentence's place on the chart, in words.
const end = (index) => (index < 0 ? 0 : Number(sentences[index].dataset.end));

let lit = [];
let visited = null;

// A control is a sentence of the summary, or an aspect's name on the chart.
const sourcesOf = (control) => control.dataset.sources.split(" ").map(Number);

function light(control) {
  const indices = control ? sourcesOf(control) : [];
  lit.forEach((element) => element.classList.remove("lit"));
  lit = control ? [control, ...indices.map((index) => sentences[index])] : [];
  lit.forEach((element) => element.classList.add("lit"));
  // Hundreds of marks would hide the curves, which say the same.
  const marked = indices.length <= 50 ? indices : [];
  marks?.setAttribute("d", marked.map((index) => `M${end(index - 1)} 0H${end(index)}V1H${end(index - 1)}Z`).join(""));
}

function visit(sentence, message = "") {
  visited?.classList.remove("visited");
  visited = sentence;
  announcer.textContent = message;
  sentence?.classList.add("visited");
  sentence?.scrollIntoView();
}

function visitNext(control) {
  const sources = sourcesOf(control).map((index) => sentences[index]);
  const turn = (sources.indexOf(visited) + 1) % sources.length;
  const name = sources[turn].closest("article").querySelector("h2").textContent;
  control.focus({ preventScroll: true });
  light(control);
  visit(sources[turn], `${turn + 1} of ${sources.length} · ${name}`);
}

const controls = [...document.querySelectorAll("[data-sources]:not(:disabled)")];
for (const control of controls) {
  control.addEventListener("mouseenter", () => light(control));
  control.addEventListener("mouseleave", () => light(controls.find((each) => each === document.activeElement)));
  control.addEventListener("focus", () => light(control));
  control.addEventListener("blur", () => {
    light(null);
    visit(null);
  });
  control.addEventListener("click", () => visitNext(control));
  control.addEventListener("keydown", (event) => {
    if (event.key === "Escape") control.blur();
    if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      visitNext(control);
    }
  });
}

overlay?.addEventListener("click", (event) => {
  const { left, width } = overlay.getBoundingClientRect();
  const word = ((event.clientX - left) / width) * end(sentences.length - 1);
  visit(sentences.find((_, index) => end(index) >= word));
});
