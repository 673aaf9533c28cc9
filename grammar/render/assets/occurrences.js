// Where the picked rule or routine occurs, in the order in which the sequences are drawn.

const MATCHED = 1;
const USED = 2;

/** A subclass gives `starts`, the positions in that order, and `marks`, with one for each token. */
class Occurrences {
  constructor(input, order) {
    this.input = input;
    this.ranks = inverse(order);
    this.marks = new Uint8Array(input.codes.length);
    this.missing = new Map(); // by position, as `{before, after}`: the steps that a routine lacks
  }

  /** For each sequence, whether it has an occurrence. */
  having() {
    const flags = new Uint8Array(this.ranks.length);
    for (const start of this.starts) flags[this.input.sequenceAt(start)] = 1;
    return flags;
  }

  /** The `{sequence, offset}` of an occurrence. Past the last come the first again. */
  at(index) {
    const start = this.starts.at(index % this.starts.length);
    const sequence = this.input.sequenceAt(start);
    return { sequence, offset: start - this.input.starts[sequence] };
  }

  /** The index of the first occurrence at a place or after it. */
  indexFrom(sequence, offset) {
    return firstIndex(0, this.starts.length, (index) => {
      const other = this.at(index);
      if (other.sequence === sequence) return other.offset >= offset;
      return this.ranks[other.sequence] > this.ranks[sequence];
    });
  }

  /** The index of the occurrence at a place, or null. */
  indexAt(sequence, offset) {
    if (sequence === null || offset === null) return null;
    const index = this.indexFrom(sequence, offset);
    const isThere = index < this.starts.length && this.at(index).sequence === sequence;
    return isThere && this.at(index).offset === offset ? index : null;
  }

  /** An occurrence in the same sequence if there is one, and otherwise the first use. */
  near(sequence, offset) {
    if (!this.starts.length) return { sequence, offset: null };
    if (sequence !== null) {
      const index = this.indexFrom(sequence, offset ?? 0);
      const found = [this.at(index), this.at(index - 1)].find((at) => at.sequence === sequence);
      if (found) return found;
    }
    return this.at(this.firstToShow ?? 0);
  }

  /** The next occurrence from a place, or with `by` of -1, the previous one. */
  step(sequence, offset, by) {
    const index = sequence === null ? 0 : this.indexFrom(sequence, offset ?? 0);
    const isBetween = this.indexAt(sequence, offset) === null;
    return this.at(index + (isBetween && by > 0 ? 0 : by));
  }
}

class RuleOccurrences extends Occurrences {
  constructor(input, order, rule, isUsesOnly) {
    super(input, order);
    this.name = input.rules.name(rule);
    this.nouns = isUsesOnly ? ["Use", "uses"] : ["Match", "matches"];
    this.length = input.rules.columns.length[rule];
    this.isUse = new Uint8Array(input.codes.length);
    for (let use = 0; use < input.nUses; use++) {
      if (input.useRule[use] === rule) this.isUse[input.useStart[use]] = 1;
    }
    const fits = this.length <= input.codes.length;
    const matches = fits ? findAll(input.rules.excerpt(rule, 0, this.length), input, order) : [];
    const uses = matches.filter((start) => this.isUse[start]);
    this.starts = isUsesOnly ? uses : matches;
    this.firstToShow = uses.length ? this.starts.indexOf(uses[0]) : 0;
    this.mark(matches, MATCHED);
    this.mark(uses, USED);
  }

  mark(starts, mark) {
    let previous = Infinity;
    for (const start of starts) {
      // Matches may overlap, and filling each in full would take quadratic time.
      const from = previous < start ? Math.max(start, previous + this.length) : start;
      this.marks.fill(mark, from, start + this.length);
      previous = start;
    }
  }

  lengthOf() {
    return this.length;
  }

  remark(index) {
    return this.isUse[this.starts[index]] ? "" : "parsed another way";
  }
}

/** Every start of `pattern` within a sequence, by Knuth, Morris and Pratt. */
function findAll(pattern, { codes, starts }, order) {
  const borders = [0];
  const advance = (matched, code) => {
    while (matched && pattern[matched] !== code) matched = borders[matched - 1];
    return matched + (pattern[matched] === code ? 1 : 0);
  };
  for (let i = 1; i < pattern.length; i++) borders.push(advance(borders[i - 1], pattern[i]));
  const found = [];
  for (const sequence of order) {
    for (let at = starts[sequence], matched = 0; at < starts[sequence + 1]; at++) {
      matched = advance(matched, codes[at]);
      if (matched === pattern.length) found.push(at + 1 - matched);
    }
  }
  return found;
}
