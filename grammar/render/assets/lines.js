// The elements of one line: a heading, or tokens with the boxes of the rules over them.

// By the marks of Occurrences.
const MARK_CLASSES = ["", "matched", "used", "missing", "extra", "swapped"];
const BOX_LETTER = 6; // pixels

class Lines {
  constructor(layout, sequences, onPick) {
    Object.assign(this, { layout, sequences, onPick });
    this.input = layout.input;
  }

  /** `shown` is `{rule, occurrences, sequence, offset, length}`: what is picked, and where. */
  node(line, shown) {
    const sequence = this.layout.sequence[line];
    const isHeading = this.layout.start[line] < 0;
    const parts = isHeading ? [this.heading(sequence, shown)] : this.parts(line, shown);
    const node = element("div", "line", ...parts);
    node.style.height = `${this.layout.top[line + 1] - this.layout.top[line]}px`;
    return node;
  }

  heading(sequence, shown) {
    const heading = element("div", "heading", ...this.sequences.caption(sequence));
    heading.classList.toggle("open", sequence === shown.sequence);
    return heading;
  }

  parts(line, shown) {
    const { layout, input } = this;
    const [sequence, start, stop] = [layout.sequence[line], layout.start[line], layout.stop(line)];
    const edges = [0];
    for (let at = start; at < stop; at++) edges.push(edges.at(-1) + layout.widths[input.codes[at]]);
    const place = (node, from, to) => {
      const left = edges[Math.max(from, start) - start];
      const width = Math.min(edges[Math.min(to, stop) - start], layout.room) - left;
      Object.assign(node.style, { left: `${left}px`, width: `${width}px` });
      return width;
    };
    const tokenHeight = layout.tokenHeight(edges.at(-1));
    const nLevels = Math.max(...input.levels.subarray(start, stop));

    const nodes = input.usesOver(start, stop).map((use) => {
      const box = this.box(use, sequence, shown);
      const name = input.rules.name(use.rule);
      if (place(box, use.start, use.stop) >= name.length * BOX_LETTER + 4) box.textContent = name;
      box.style.bottom = `${tokenHeight}px`;
      box.style.height = `${(nLevels - use.depth) * LEVEL_HEIGHT}px`;
      box.classList.toggle("from-above", use.start < start);
      box.classList.toggle("goes-on", use.stop > stop);
      return box;
    });
    const odd = this.oddPosition(sequence, shown);
    const oddClass = this.sequences.markClass(sequence);
    for (let at = start; at < stop; at++) {
      const token = this.token(at, shown);
      if (at === odd) token.classList.add(oddClass);
      token.classList.toggle("wraps", tokenHeight > TOKEN_HEIGHT);
      token.style.height = `${tokenHeight}px`;
      place(token, at, at + 1);
      nodes.push(token);
    }
    if (odd === stop && stop - input.starts[sequence] === this.sequences.columns.length[sequence]) {
      nodes.push(endMark(Math.min(edges.at(-1), layout.room), oddClass));
    }
    return nodes;
  }

  box({ rule, start }, sequence, shown) {
    const { rules, starts } = this.input;
    const box = button("use", "", () => this.onPick(rule, sequence, start - starts[sequence]));
    box.tabIndex = -1;
    box.ariaLabel = rules.name(rule);
    box.dataset.use = `${rule} ${start}`;
    box.classList.toggle("picked", rule === shown.rule);
    return withPreview(coloured(box, rules.columns.id[rule]), rules, rule);
  }

  token(at, { occurrences, sequence, offset, length }) {
    const { codes, levels, starts, rules } = this.input;
    const mark = MARK_CLASSES[occurrences?.marks[at] ?? 0];
    const token = element("span", `token ${mark}`, rules.tokens.texts[codes[at]]);
    token.classList.toggle("uncovered", levels[at] === 0);
    if (offset !== null) {
      const within = at - starts[sequence] - offset;
      token.classList.toggle("current", within >= 0 && within < length);
    }
    for (const [side, steps] of Object.entries(occurrences?.missing.get(at) ?? {})) {
      if (!steps.length) continue;
      token.classList.add(`lacks-${side}`);
      const names = steps.map((code) => rules.tokens.texts[code]);
      token.title += `Missing ${side} this: ${names.join(", ")}\n`;
    }
    return token;
  }

  /** The strangest place, if the sequence is unusual or open. */
  oddPosition(sequence, shown) {
    const { sequences, input } = this;
    const isOpen = sequence === shown.sequence && shown.offset === null;
    if (!sequences.isScored || !(isOpen || sequences.isUnusual(sequence))) return null;
    return input.starts[sequence] + sequences.columns.position[sequence];
  }
}

function endMark(left, className) {
  const mark = element("span", `end ${className}`);
  mark.title = "Its strangest place is its end";
  mark.style.left = `${left + 3}px`;
  return mark;
}
