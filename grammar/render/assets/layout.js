// Breaks the input into lines and finds how far down each lies. It makes no elements.

const TOKEN_HEIGHT = 22;
const LEVEL_HEIGHT = 14;
const LINE_GAP = 10;
const HEADING_HEIGHT = 36;

class Layout {
  constructor(input, font) {
    this.input = input;
    Object.assign(this, measureTokens(input.rules.tokens, font));
    // Each sequence has a line for its heading, then lines of at least one token.
    const most = input.codes.length + input.starts.length;
    this.sequence = new Int32Array(most);
    this.start = new Int32Array(most); // -1 for a heading
    this.top = new Float64Array(most);
    this.heading = new Int32Array(input.starts.length); // each sequence's first line
    this.lastLine = new Int32Array(input.starts.length);
    this.count = 0;
  }

  get height() {
    return this.top[this.count] + LINE_GAP;
  }

  arrange(order, room) {
    const { codes, levels, starts } = this.input;
    const { widths } = this;
    this.room = room;
    this.count = 0;
    for (const sequence of order) {
      const end = starts[sequence + 1];
      this.heading[sequence] = this.count;
      this.add(sequence, -1, HEADING_HEIGHT);
      for (let at = starts[sequence]; at < end; ) {
        const start = at;
        let width = 0;
        let nLevels = 0;
        do {
          width += widths[codes[at]];
          nLevels = Math.max(nLevels, levels[at++]);
        } while (at < end && width + widths[codes[at]] <= room);
        const gap = start === starts[sequence] ? 2 : LINE_GAP;
        this.add(sequence, start, gap + nLevels * LEVEL_HEIGHT + this.tokenHeight(width));
      }
      this.lastLine[sequence] = this.count - 1;
    }
  }

  add(sequence, start, height) {
    this.sequence[this.count] = sequence;
    this.start[this.count] = start;
    this.top[this.count + 1] = this.top[this.count] + height;
    this.count++;
  }

  /** A token that is wider than the page has a line to itself, and wraps. */
  tokenHeight(width) {
    if (width <= this.room) return TOKEN_HEIGHT;
    return TOKEN_HEIGHT * Math.ceil(width / Math.max(this.room - 3 * this.letter, this.letter));
  }

  stop(line) {
    const sequence = this.sequence[line];
    return line < this.lastLine[sequence] ? this.start[line + 1] : this.input.starts[sequence + 1];
  }

  /** The line that reaches below a height. */
  lineAt(y) {
    return firstIndex(0, this.count - 1, (line) => this.top[line + 1] > y);
  }

  /** The line of a token, or with an offset of -1, of its sequence's heading. */
  lineOf({ sequence, offset }) {
    if (offset < 0) return this.heading[sequence];
    const position = this.input.starts[sequence] + offset;
    const isPast = (line) => this.start[line] > position;
    return firstIndex(this.heading[sequence] + 1, this.lastLine[sequence] + 1, isPast) - 1;
  }

  spotOf(line) {
    const [sequence, start] = [this.sequence[line], this.start[line]];
    return { sequence, offset: start < 0 ? -1 : start - this.input.starts[sequence] };
  }
}

/** Measuring is slow, so each character is measured once, and ASCII is all one width. */
function measureTokens({ texts, isText }, font) {
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = font;
  const letter = pen.measureText("m").width;
  const known = new Map();
  const measure = (text) => {
    if (/^[ -~]*$/.test(text)) return text.length * letter;
    let width = 0;
    for (const character of text) {
      if (!known.has(character)) known.set(character, pen.measureText(character).width);
      width += known.get(character);
    }
    return width;
  };
  const padding = isText ? 4 : 10;
  const widths = indices(texts.length).map((code) => Math.ceil(measure(texts[code])) + padding);
  return { letter, widths };
}
