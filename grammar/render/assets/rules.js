// The rules on the page. A rule is its index here; `id` has the number that the library gives it.

class Rules {
  constructor(content, tokens) {
    this.tokens = tokens;
    this.columns = unpackEach(content.rules);
    this.count = this.columns.id.length;
    // The rules' bodies, then the sequences'. A symbol is a code, or `tokens.count` plus a rule.
    this.symbols = unpack(content.symbols);
    this.offsets = unpack(content.offsets);
  }

  name(rule) {
    return `R${this.columns.id[rule]}`;
  }

  named(name) {
    const rule = /^R\d+$/i.test(name) ? this.columns.id.indexOf(Number(name.slice(1))) : -1;
    return rule < 0 ? null : rule;
  }

  body(rule) {
    return this.symbols.subarray(this.offsets[rule], this.offsets[rule + 1]);
  }

  /** The rules whose bodies name this one. */
  parents(rule) {
    const parents = [];
    for (let later = rule + 1; later < this.count; later++) {
      if (this.body(later).includes(this.tokens.count + rule)) parents.push(later);
    }
    return parents;
  }

  /** The other rules that spell the same tokens. `twin` has the id of the first of them all. */
  twins(rule) {
    const { twin } = this.columns;
    if (!twin) return [];
    return [...indices(this.count).filter((other) => other !== rule && twin[other] === twin[rule])];
  }

  /** The codes from `start` up to `stop` of a pattern, found without expanding the rest. */
  excerpt(rule, start, stop) {
    const { symbols, offsets } = this;
    const codes = [];
    const callers = [];
    let [at, end, position] = [offsets[rule], offsets[rule + 1], 0];
    while (position < stop && (at < end || callers.length)) {
      if (at === end) {
        end = callers.pop();
        at = callers.pop();
        continue;
      }
      const symbol = symbols[at++];
      const inner = symbol - this.tokens.count;
      if (inner < 0) {
        if (position++ >= start) codes.push(symbol);
      } else if (position + this.columns.length[inner] <= start) {
        position += this.columns.length[inner];
      } else {
        callers.push(at, end);
        at = offsets[inner];
        end = offsets[inner + 1];
      }
    }
    return codes;
  }

  chip(rule, tag = "button") {
    return coloured(element(tag, "chip", this.name(rule)), this.columns.id[rule]);
  }
}
