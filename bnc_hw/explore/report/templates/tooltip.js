// One tooltip for all charts, by mouse, touch and keyboard. What it shows goes in as text, never as markup.
const REACH = { mouse: 14, pen: 14, touch: 26 }; // pixels from a mark's centre
const SAME_PLACE = 2; // marks closer than this cannot be pointed at one by one
const tip = document.getElementById("tip");
let shown = null; // the mark that the tooltip is about
let clicked = null; // the mark that the last click or tap chose

const marksOf = (chart) => [...chart.querySelectorAll(".mark")];

function centre(mark) {
  const { e: x, f: y } = mark.getScreenCTM();
  return { x, y };
}

function distance(mark, { x, y }) {
  const place = centre(mark);
  return Math.hypot(place.x - x, place.y - y);
}

// The marks in this one's place, itself among them, the topmost first.
function coinciding(mark) {
  const place = centre(mark);
  return marksOf(mark.closest(".chart")).filter((other) => distance(other, place) < SAME_PLACE).reverse();
}

// By distance, because the element under the pointer may be a neighbour that is drawn on top.
function nearest(event) {
  const chart = event.target.closest(".chart");
  let best = null;
  let least = REACH[event.pointerType] ?? REACH.mouse;
  for (const mark of chart ? marksOf(chart) : []) {
    const away = distance(mark, { x: event.clientX, y: event.clientY });
    if (away <= least) [best, least] = [mark, away];
  }
  return best;
}

// A point lights up in every chart and table at once.
function highlight(id) {
  for (const element of document.querySelectorAll("[data-id]")) {
    element.classList.toggle("lit", element.dataset.id === id);
  }
}

function show(mark) {
  shown = mark;
  highlight(mark?.dataset.id);
  tip.hidden = !mark || centre(mark).y < 0 || centre(mark).y > innerHeight;
  if (tip.hidden) return;
  const stack = coinciding(mark);
  tip.textContent = mark.getAttribute("aria-label");
  if (stack.length > 1) {
    tip.textContent += `\n${stack.indexOf(mark) + 1} of ${stack.length} points here: click or tap for the next`;
  }
  placeTip(mark);
}

// Beside the mark if there is room, or else above or below it.
function placeTip(mark) {
  const GAP = 16;
  const { x, y } = centre(mark);
  const chart = mark.closest(".chart").getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = tip;
  const [top, bottom] = [Math.max(chart.top, 0), Math.min(chart.bottom, innerHeight)];
  const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
  let left = x + GAP + width <= chart.right ? x + GAP : x - GAP - width;
  let upper = clamp(y + GAP, top, bottom - height);
  if (left < chart.left) {
    left = clamp(x - width / 2, chart.left, chart.right - width);
    upper = bottom - y > y - top ? y + GAP : y - GAP - height;
  }
  tip.style.left = `${left + scrollX}px`;
  tip.style.top = `${upper + scrollY}px`;
}

// A finger has no hover: its tap alone counts.
document.addEventListener("pointermove", (event) => {
  if (event.pointerType === "touch") return;
  const mark = nearest(event);
  const chosenByClick = mark && shown && mark !== shown && shown === clicked && coinciding(mark).includes(shown);
  if (mark !== shown && !chosenByClick) show(mark);
  if (!mark) highlight(event.target.closest("tr")?.dataset.id);
});

// Another click or tap on the same place steps through the marks there.
document.addEventListener("pointerup", (event) => {
  const mark = nearest(event);
  const stack = mark ? coinciding(mark) : [];
  clicked = stack.includes(shown) ? stack[(stack.indexOf(shown) + 1) % stack.length] : mark;
  show(clicked);
});

// Or the topmost mark would take the focus, and with it the tooltip.
document.addEventListener("mousedown", (event) => event.target.closest(".plot") && event.preventDefault());
document.documentElement.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && show(null));

// A chart is one stop for Tab. Within it, the arrow keys go through all marks from left to right.
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return show(null);
  const mark = event.target.closest(".mark");
  if (!mark || event.altKey || event.ctrlKey || event.metaKey) return;
  const marks = marksOf(mark.closest(".chart")).sort((a, b) => centre(a).x - centre(b).x);
  const at = marks.indexOf(mark);
  const goals = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: marks.length - 1 };
  if (!(event.key in goals)) return;
  event.preventDefault();
  const next = marks[goals[event.key]] ?? mark;
  mark.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
  show(next);
});
document.addEventListener("focusin", (event) => show(event.target.closest(".mark")));
document.addEventListener("focusout", () => show(null));

// It follows its mark, and is hidden while that is off the screen.
for (const change of ["scroll", "resize"]) addEventListener(change, () => shown && show(shown));
