// The sequences laid end to end, and every use of a rule in them. A position counts from the
// start of the first sequence, and an offset from the start of its own.

const MAX_LEVELS = 10;

class Input {
  constructor(rules, nSequences, nTokens) {
    this.rules = rules;
    this.codes = new Int32Array(nTokens);
    this.levels = new Uint8Array(nTokens); // the boxes drawn over each token
    this.starts = new Int32Array(nSequences + 1);
    // Uses come in order of start, each before its parts. A body has at least two symbols, so
    // there are fewer uses than tokens.
    this.nUses = 0;
    this.useRule = new Int32Array(nTokens);
    this.useStart = new Int32Array(nTokens);
    this.useParent = new Int32Array(nTokens);
    this.isTooDeep = false;
    for (let sequence = 0; sequence < nSequences; sequence++) this.unfold(sequence);
  }

  unfold(sequence) {
    const { symbols, offsets, tokens, count } = this.rules;
    const callers = [];
    let at = offsets[count + sequence];
    let end = offsets[count + sequence + 1];
    let position = this.starts[sequence];
    let parent = -1;
    while (at < end || callers.length) {
      if (at === end) {
        end = callers.pop();
        at = callers.pop();
        parent = this.useParent[parent];
        continue;
      }
      const symbol = symbols[at++];
      const rule = symbol - tokens.count;
      if (rule < 0) {
        const depth = callers.length / 2;
        this.isTooDeep ||= depth > MAX_LEVELS;
        this.levels[position] = Math.min(depth, MAX_LEVELS);
        this.codes[position++] = symbol;
      } else {
        parent = this.addUse(rule, position, parent);
        callers.push(at, end);
        at = offsets[rule];
        end = offsets[rule + 1];
      }
    }
    this.starts[sequence + 1] = position;
  }

  addUse(rule, start, parent) {
    this.useRule[this.nUses] = rule;
    this.useStart[this.nUses] = start;
    this.useParent[this.nUses] = parent;
    return this.nUses++;
  }

  useStop(use) {
    return this.useStart[use] + this.rules.columns.length[this.useRule[use]];
  }

  sequenceAt(position) {
    return firstIndex(0, this.starts.length, (next) => this.starts[next] > position) - 1;
  }

  /** The tokens of a sequence that are on the page. */
  codesOf(sequence) {
    return this.codes.subarray(this.starts[sequence], this.starts[sequence + 1]);
  }

  /** The uses to draw over a stretch, as `{rule, start, stop, depth}`, each before its parts. */
  usesOver(start, stop) {
    const first = firstIndex(0, this.nUses, (use) => this.useStart[use] >= start);
    const uses = [];
    for (let use = first - 1; use >= 0; use = this.useParent[use]) {
      if (this.useStop(use) > start) uses.push(use);
    }
    uses.reverse();
    for (let use = first; use < this.nUses && this.useStart[use] < stop; use++) uses.push(use);

    const drawn = new Map();
    for (const use of uses) {
      const parent = this.useParent[use];
      const depth = parent < 0 ? 0 : (drawn.get(parent)?.depth ?? MAX_LEVELS) + 1;
      if (depth >= MAX_LEVELS) continue;
      const rule = this.useRule[use];
      drawn.set(use, { rule, start: this.useStart[use], stop: this.useStop(use), depth });
    }
    return [...drawn.values()];
  }
}
