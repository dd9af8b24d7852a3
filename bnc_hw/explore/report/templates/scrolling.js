// Many browsers hide their scroll bars. So buttons say how much is out of view on each side, and scroll there.
for (const scroller of document.querySelectorAll(".scroller")) {
  const [buttons, view] = scroller.children;
  const [back, forward] = buttons.children;
  const [corner, ...headings] = view.querySelector("thead tr")?.children ?? [];
  const rowNamesWidth = () => corner?.offsetWidth ?? 0;

  function amount(isOutOfView) {
    const count = headings.filter((heading) => isOutOfView(heading.getBoundingClientRect())).length;
    return count ? `${count} more column${count > 1 ? "s" : ""}` : "more";
  }

  function update() {
    const { left, right } = view.getBoundingClientRect();
    const [before, after] = [view.scrollLeft > 1, view.scrollWidth - view.clientWidth - view.scrollLeft > 1];
    back.textContent = before ? `← ${amount((box) => box.left < left + rowNamesWidth() - 1)}` : "";
    forward.textContent = after ? `${amount((box) => box.right > right + 1)} →` : "";
    buttons.hidden = !before && !after;
    view.tabIndex = buttons.hidden ? -1 : 0; // so that the arrow keys can scroll it
    view.classList.toggle("scrolled", before);
  }

  const scrollPages = (pages) => view.scrollBy(0.8 * pages * (view.clientWidth - rowNamesWidth()), 0);
  back.addEventListener("click", () => scrollPages(-1));
  forward.addEventListener("click", () => scrollPages(1));
  view.addEventListener("scroll", update);
  new ResizeObserver(update).observe(view);
}
