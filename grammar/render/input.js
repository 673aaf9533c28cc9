// The input with its rules drawn over it. Only the lines in view exist as elements.

const TOKEN_HEIGHT = 22;
const LEVEL_HEIGHT = 14;
const LINE_GAP = 12;
const HEADING_HEIGHT = 32;
const MAX_LEVELS = 10;
const OVERSCAN = 150;

/** Lays the sequences end to end, and finds where each use of a rule starts and stops. */
function unfold(sequences, ruleById) {
  const codes = [];
  const depths = [];
  const uses = [];
  const spans = sequences.map((sequence) => {
    const start = codes.length;
    const open = [];
    for (const symbol of sequence.walk) {
      while (open.length && open.at(-1).stop <= codes.length) open.pop();
      if (symbol < 0) {
        const rule = ruleById.get(~symbol);
        const at = codes.length;
        open.push({ rule, start: at, stop: at + rule.length, depth: open.length });
        uses.push(open.at(-1));
      } else {
        codes.push(symbol);
        depths.push(open.length);
      }
    }
    return { sequence, start, stop: codes.length };
  });
  return { codes, depths, uses, spans };
}

/** Every start of `pattern` within one of the spans, by Knuth, Morris and Pratt. */
function findAll(pattern, codes, spans) {
  const borders = [0];
  const advance = (matched, code) => {
    while (matched && pattern[matched] !== code) matched = borders[matched - 1];
    return matched + (pattern[matched] === code ? 1 : 0);
  };
  for (let i = 1; i < pattern.length; i++) borders.push(advance(borders[i - 1], pattern[i]));
  const starts = [];
  for (const span of spans) {
    for (let at = span.start, matched = 0; at < span.stop; at++) {
      matched = advance(matched, codes[at]);
      if (matched === pattern.length) starts.push(at + 1 - matched);
    }
  }
  return starts;
}

/** The first index whose item passes a test that, once true, stays true. */
function firstIndex(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

class InputView {
  constructor(content, ruleById, onPick) {
    Object.assign(this, unfold(content.sequences, ruleById));
    this.labels = content.tokens;
    this.onPick = onPick;
    this.scroller = byId("input");
    this.sheet = byId("sheet");
    this.sheet.classList.toggle("spaced", !content.isText);
    const pen = document.createElement("canvas").getContext("2d");
    pen.font = `13px ${getComputedStyle(this.sheet).fontFamily}`;
    const padding = content.isText ? 4 : 10;
    const letter = pen.measureText("m").width; // measuring is slow, and ASCII is all one width
    const measure = (text) =>
      /^[ -~]*$/.test(text) ? text.length * letter : pen.measureText(text).width;
    this.widths = this.labels.map((label) => Math.ceil(measure(label)) + padding);
    this.lines = [];
    this.drawn = new Map();
    this.mark(null);
    if (this.uses.some((use) => use.depth >= MAX_LEVELS)) {
      byId("too-deep").hidden = false;
      byId("too-deep").textContent = `only the outer ${MAX_LEVELS} levels are drawn`;
    }
    this.scroller.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.layOut()).observe(this.scroller);
  }

  /** Marks a rule for the next redraw. Returns the starts of its uses and its other matches. */
  mark(rule) {
    const used = this.uses.filter((use) => use.rule === rule).map((use) => use.start);
    const isUse = new Set(used);
    const pattern = used.length ? this.codes.slice(used[0], used[0] + rule.length) : [];
    const isWhole = pattern.length === rule?.length;
    const matches = isWhole ? findAll(pattern, this.codes, this.spans) : [];
    const matched = matches.filter((start) => !isUse.has(start));
    this.rule = rule;
    this.current = null;
    this.marks = new Array(this.codes.length).fill("");
    for (const [starts, name] of [[matched, "matched"], [used, "used"]]) {
      let filled = 0; // matches may overlap, and no token is to be filled twice
      for (const start of starts) {
        this.marks.fill(name, Math.max(start, filled), start + rule.length);
        filled = start + rule.length;
      }
    }
    return { used, matched };
  }

  /** Singles out the occurrence that starts at a token, and scrolls to it if it is out of view. */
  reveal(start) {
    this.current = start;
    const line = this.lines[firstIndex(this.lines, (line) => line.stop > start)];
    const { scrollTop, clientHeight } = this.scroller;
    if (line.top < scrollTop || line.top + line.height > scrollTop + clientHeight) {
      this.scroller.scrollTop = line.top - clientHeight / 3;
    }
    this.redraw();
  }

  layOut() {
    const room = this.sheet.clientWidth;
    const outer = this.uses.filter((use) => use.depth < MAX_LEVELS);
    let [top, nextUse, uses] = [0, 0, []];
    this.lines = [];
    const add = (line) => {
      this.lines.push({ ...line, top });
      top += line.height;
    };
    for (const span of this.spans) {
      add({ sequence: span.sequence, stop: span.start, height: HEADING_HEIGHT });
      for (let start = span.start, stop = start; start < span.stop; start = stop) {
        let [width, levels] = [0, 0];
        do {
          width += this.widths[this.codes[stop]];
          levels = Math.max(levels, Math.min(this.depths[stop++], MAX_LEVELS));
        } while (stop < span.stop && width + this.widths[this.codes[stop]] <= room);
        uses = uses.filter((use) => use.stop > start);
        while (outer[nextUse]?.start < stop) uses.push(outer[nextUse++]);
        const gap = start === span.start ? 2 : LINE_GAP;
        add({ start, stop, uses, levels, height: gap + levels * LEVEL_HEIGHT + TOKEN_HEIGHT });
      }
    }
    this.sheet.style.height = `${top + LINE_GAP}px`;
    this.redraw();
  }

  redraw() {
    this.sheet.replaceChildren();
    this.drawn.clear();
    this.draw();
  }

  draw() {
    const { scrollTop, clientHeight } = this.scroller;
    const first = firstIndex(this.lines, (line) => line.top + line.height > scrollTop - OVERSCAN);
    const stop = firstIndex(this.lines, (line) => line.top > scrollTop + clientHeight + OVERSCAN);
    for (const [index, node] of this.drawn) {
      if (index >= first && index < stop) continue;
      node.remove();
      this.drawn.delete(index);
    }
    for (let index = stop - 1; index >= first; index--) {
      if (this.drawn.has(index)) continue;
      const line = this.lines[index];
      const node = element("div", "line", ...(line.sequence ? heading(line) : this.parts(line)));
      Object.assign(node.style, { top: `${line.top}px`, height: `${line.height}px` });
      this.sheet.insertBefore(node, this.drawn.get(index + 1) ?? null);
      this.drawn.set(index, node);
    }
  }

  parts(line) {
    const edges = [0];
    for (let at = line.start; at < line.stop; at++) {
      edges.push(edges.at(-1) + this.widths[this.codes[at]]);
    }
    const place = (node, start, stop) => {
      const left = edges[Math.max(start, line.start) - line.start];
      const width = edges[Math.min(stop, line.stop) - line.start] - left;
      Object.assign(node.style, { left: `${left}px`, width: `${width}px` });
      return width;
    };
    const boxes = line.uses.map((use) => {
      const box = coloured(element("div", "use"), use.rule);
      const name = `R${use.rule.id}`;
      if (place(box, use.start, use.stop) >= name.length * 6 + 4) box.textContent = name;
      box.title = `${name} = ${use.rule.pattern}`;
      box.style.height = `${(line.levels - use.depth) * LEVEL_HEIGHT}px`;
      box.classList.toggle("picked", use.rule === this.rule);
      box.classList.toggle("from-above", use.start < line.start);
      box.classList.toggle("goes-on", use.stop > line.stop);
      box.addEventListener("click", () => this.onPick(use.rule, use.start));
      return box;
    });
    const tokens = this.codes.slice(line.start, line.stop).map((code, index) => {
      const at = line.start + index;
      const token = element("span", `token ${this.marks[at]}`, this.labels[code]);
      const isCurrent = at >= (this.current ?? Infinity) && at < this.current + this.rule.length;
      token.classList.toggle("uncovered", this.depths[at] === 0);
      token.classList.toggle("current", isCurrent);
      place(token, at, at + 1);
      return token;
    });
    return [...boxes, ...tokens];
  }
}

function heading({ sequence }) {
  const facts = `${counted(sequence.length, "token")}, ${number(sequence.bits)} bits`;
  return [element("div", "heading", element("b", "", sequence.name), facts)];
}
