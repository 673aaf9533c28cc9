// Scrolls through content that is taller than a browser lets an element be.
//
// Past MAX_SHEET, the scroll bar stands for the content at a smaller scale. Dragging it jumps in
// proportion, while the wheel and the keys still move pixel for pixel; the bar catches up at rest.

const MAX_SHEET = 4_000_000;
const TRUE_ENDS = 100_000; // so far from either end the scale is 1, so that both can be reached
const MAX_STEP = 3_000; // a longer move is a jump
const REST = 200; // milliseconds

class Scroller {
  constructor(box, sheet, onMove) {
    Object.assign(this, { box, sheet, onMove });
    this.top = 0; // within the content
    this.scrollTop = 0; // within the sheet
    this.height = 0;
    box.addEventListener("scroll", () => this.follow());
  }

  /** What to add to a height in the content to get its height in the sheet. */
  get shift() {
    return this.scrollTop - this.top;
  }

  resize(height) {
    this.height = height;
    this.sheet.style.height = `${Math.min(height, MAX_SHEET)}px`;
  }

  scrollTo(top) {
    const [content, sheet] = this.ranges();
    this.top = Math.max(0, Math.min(top, content));
    this.box.scrollTop = rescaled(this.top, content, sheet);
    this.scrollTop = this.box.scrollTop;
  }

  follow() {
    const step = this.box.scrollTop - this.scrollTop;
    if (step === 0) return;
    const [content, sheet] = this.ranges();
    this.scrollTop = this.box.scrollTop;
    const isStep = content > sheet && Math.abs(step) < MAX_STEP && this.isInMiddle(sheet);
    this.top = isStep ? this.top + step : rescaled(this.scrollTop, sheet, content);
    this.onMove(true);
    clearTimeout(this.timer);
    if (content > sheet) this.timer = setTimeout(() => this.catchUp(), REST);
  }

  isInMiddle(range) {
    return this.scrollTop > 0 && this.scrollTop < range - 1;
  }

  catchUp() {
    if (this.box.scrollTop !== this.scrollTop) return; // a scroll event is on its way
    this.scrollTo(this.top);
    this.onMove(false);
  }

  /** How far the content and the sheet can each be scrolled. */
  ranges() {
    const heights = [this.height, Math.min(this.height, MAX_SHEET)];
    return heights.map((height) => Math.max(height - this.box.clientHeight, 0));
  }
}

function rescaled(y, from, to) {
  if (from === to || y <= TRUE_ENDS) return y;
  if (from - y <= TRUE_ENDS) return to - (from - y);
  return Math.round(TRUE_ENDS + ((y - TRUE_ENDS) * (to - 2 * TRUE_ENDS)) / (from - 2 * TRUE_ENDS));
}
