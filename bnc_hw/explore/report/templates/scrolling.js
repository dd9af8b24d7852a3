// Tables, trees and pictures that are larger than the screen, or than the paper.
const PAPER_WIDTH = 680; // in pixels: what A4 and Letter leave between their margins

for (const scroller of document.querySelectorAll(".scroller")) {
  const [buttons, view] = scroller.children;
  const [back, forward] = buttons.children;
  const content = view.firstElementChild;
  const head = view.querySelector("thead");
  const [corner, ...headings] = head?.rows[0].cells ?? [];
  const boxOf = (element) => element.getBoundingClientRect();
  const rowNamesWidth = () => (corner ? boxOf(corner).width : 0);
  // For each column, the scroll position at which it stands just beside the row names.
  const stops = () => headings.map((heading) => boxOf(heading).left - boxOf(headings[0]).left);

  function amount(isOutOfView) {
    const count = headings.filter((heading) => isOutOfView(boxOf(heading))).length;
    return count ? `${count} more column${count > 1 ? "s" : ""}` : "more";
  }

  // Many browsers hide their scroll bars. So buttons say how much is out of view on each side, and scroll there.
  function labelButtons() {
    const { left, right } = boxOf(view);
    const [before, after] = [view.scrollLeft > 1, boxOf(content).right > right + 1];
    // A button without text is hidden, which would drop the keyboard's focus.
    const atEnd = (button, text) => (button === document.activeElement ? text : "");
    back.textContent = before ? `← ${amount((box) => box.left < left + rowNamesWidth() - 1)}` : atEnd(back, "the start");
    forward.textContent = after ? `${amount((box) => box.right > right + 1)} →` : atEnd(forward, "the end");
    [back.ariaDisabled, forward.ariaDisabled] = [!before, !after];
    buttons.hidden = !before && !after;
    view.tabIndex = buttons.hidden ? -1 : 0; // so that the arrow keys can scroll it
    view.classList.toggle("scrolled", before);
  }

  // The padding lets the last scroll position, too, start with a whole column.
  function alignColumns() {
    const overflow = boxOf(content).width - view.clientWidth;
    const lastStop = stops().find((stop) => stop >= overflow - 1) ?? overflow;
    view.style.paddingRight = `${overflow > 1 ? Math.max(0, lastStop - overflow) : 0}px`;
    view.style.scrollPaddingLeft = `${rowNamesWidth()}px`;
  }

  function scrollPage(direction) {
    const [from, room] = [view.scrollLeft, view.clientWidth - rowNamesWidth()];
    const ahead = stops().map((stop) => direction * (stop - from)).filter((distance) => distance > 1);
    const withinPage = ahead.filter((distance) => distance <= room);
    view.scrollBy(direction * (withinPage.length ? Math.max(...withinPage) : room), 0);
  }

  // `position: sticky` would follow the box that scrolls sideways, and not the page.
  function keepHeadingsInView() {
    if (!head) return;
    const { top, height } = boxOf(content);
    const shift = Math.min(buttons.offsetHeight - top, height - head.offsetHeight);
    head.style.translate = shift > 0 ? `0 ${shift}px` : "";
  }

  back.addEventListener("click", () => scrollPage(-1));
  forward.addEventListener("click", () => scrollPage(1));
  buttons.addEventListener("focusout", () => requestAnimationFrame(labelButtons));
  view.addEventListener("scroll", labelButtons);
  addEventListener("scroll", keepHeadingsInView);
  new ResizeObserver(() => {
    alignColumns();
    labelButtons();
    keepHeadingsInView();
  }).observe(view, { box: "border-box" });
}

// On paper nothing can be opened or scrolled. So all is open, and what is too wide shrinks.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  const contents = document.querySelectorAll(".scroll > *");
  for (const details of closed) details.open = true;
  document.body.style.setProperty("--paper-width", `${PAPER_WIDTH}px`);
  document.body.classList.add("printing");
  for (const content of contents) content.style.zoom = Math.min(1, PAPER_WIDTH / content.offsetWidth);

  function restore() {
    for (const details of closed) details.open = false;
    for (const content of contents) content.style.zoom = "";
    document.body.classList.remove("printing");
  }
  addEventListener("afterprint", restore, { once: true });
});
