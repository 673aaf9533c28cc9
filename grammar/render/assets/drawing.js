// The input with its rules drawn over it. Only the lines in view exist as elements.
//
// A spot is `{sequence, offset}`, with an offset of -1 for the heading. The anchor is a spot and
// the `y` of its line within the view. Unlike a scroll position, it holds at any width.

const OVERSCAN = 150;

class Drawing {
  constructor(input, sequences, { onPick, onMove }) {
    this.onMove = onMove;
    this.box = byId("input");
    this.sheet = byId("sheet");
    this.sheet.classList.toggle("spaced", !input.rules.tokens.isText);
    const { fontSize, fontFamily } = getComputedStyle(this.sheet);
    this.layout = new Layout(input, `${fontSize} ${fontFamily}`);
    this.lines = new Lines(this.layout, sequences, onPick);
    this.scroller = new Scroller(this.box, this.sheet, (isUsers) => this.scrolled(isUsers));
    this.drawn = new Map();
    this.anchor = null;
    this.subject = null; // the spot that was last asked for
    new ResizeObserver(() => this.fit()).observe(this.box);
  }

  /** Sets what `Lines` marks, the order of the sequences, and the spot that matters most. */
  show(shown, order, subject) {
    Object.assign(this, { shown, subject });
    if (order !== this.order) {
      this.order = order;
      this.arrange();
    }
    this.clear();
    this.draw();
  }

  arrange() {
    this.layout.arrange(this.order, this.sheet.clientWidth);
    this.scroller.resize(this.layout.height);
  }

  fit() {
    if (this.sheet.clientWidth !== this.layout.room) {
      this.arrange();
      this.clear();
    }
    this.restore(this.anchor);
  }

  /** Goes back to an anchor, or without one, to the top. */
  restore(anchor) {
    let top = 0;
    if (anchor) {
      const line = this.layout.lineOf(anchor);
      const height = this.layout.top[line + 1] - this.layout.top[line];
      const lowest = Math.max(this.box.clientHeight - height, 0);
      const highest = Math.min(TOKEN_HEIGHT / 2 - height, 0);
      top = this.layout.top[line] - Math.max(highest, Math.min(anchor.y, lowest));
    }
    this.anchor = anchor;
    this.scroller.scrollTo(top);
    this.draw();
    this.onMove();
  }

  /** Brings all lines of the subject into view, with its sequence's heading if there is room.
   *
   * Where even they do not fit, the boxes over the first line give way to the tokens below.
   */
  reveal({ toTop = false } = {}) {
    const { top, heading } = this.layout;
    const { sequence, offset } = this.subject;
    const line = this.layout.lineOf(this.subject);
    const last = this.layout.lineOf({ sequence, offset: offset + (this.shown.length ?? 1) - 1 });
    const fromHeading = top[line] - top[heading[sequence]];
    const spare = this.box.clientHeight - (top[last + 1] - top[line]) - LINE_GAP;
    const { levels, starts } = this.layout.input;
    const boxes = offset < 0 ? 0 : LEVEL_HEIGHT * (levels[starts[sequence] + offset] ?? 0);
    let y = top[line] - this.scroller.top;
    if (toTop || !this.isInView(line) || !this.isInView(last)) {
      y = fromHeading <= spare ? fromHeading : Math.max(Math.min(spare / 2, spare), -boxes);
    }
    this.restore({ sequence, offset, y: Math.round(y) });
  }

  isInView(line) {
    const { top } = this.layout;
    return top[line] >= this.scroller.top && top[line + 1] <= this.bottom();
  }

  bottom() {
    return this.scroller.top + this.box.clientHeight;
  }

  scrolled(isUsers) {
    this.draw();
    if (isUsers) this.hold();
  }

  /** Anchors the view where it is: to the subject if that is in it, or else to its first line. */
  hold() {
    if (!this.layout.count) return;
    const isKept = this.subject && this.isInView(this.layout.lineOf(this.subject));
    const topmost = this.layout.lineAt(this.scroller.top + TOKEN_HEIGHT / 2);
    const spot = isKept ? this.subject : this.layout.spotOf(topmost);
    const y = this.layout.top[this.layout.lineOf(spot)] - this.scroller.top;
    this.anchor = { ...spot, y: Math.round(y) };
    this.onMove();
  }

  clear() {
    for (const line of this.drawn.keys()) this.remove(line);
  }

  remove(line) {
    const node = this.drawn.get(line);
    if (node.contains(document.activeElement)) {
      this.lastFocused = document.activeElement.dataset.use;
      this.box.focus({ preventScroll: true });
    }
    node.remove();
    this.drawn.delete(line);
  }

  draw() {
    if (!this.layout.count) return;
    const first = this.layout.lineAt(this.scroller.top - OVERSCAN);
    const last = this.layout.lineAt(this.bottom() + OVERSCAN);
    for (const line of this.drawn.keys()) if (line < first || line > last) this.remove(line);
    for (let line = last; line >= first; line--) {
      if (!this.drawn.has(line)) {
        const node = this.lines.node(line, this.shown);
        this.drawn.set(line, this.sheet.insertBefore(node, this.drawn.get(line + 1) ?? null));
      }
      this.drawn.get(line).style.top = `${this.layout.top[line] + this.scroller.shift}px`;
    }
  }

  /** Moves the focus to the next box, or with `by` of -1, the previous one. */
  focusBox(by) {
    const boxes = [...this.sheet.querySelectorAll(".use")];
    const { top } = this.box.getBoundingClientRect();
    let from = boxes.indexOf(document.activeElement);
    if (from < 0) from = boxes.findIndex((box) => box.dataset.use === this.lastFocused);
    const firstInView = boxes.find((box) => box.getBoundingClientRect().top >= top);
    const target = from < 0 ? firstInView : boxes[from + by];
    target?.focus({ preventScroll: true });
    target?.scrollIntoView({ block: "nearest" });
  }
}
