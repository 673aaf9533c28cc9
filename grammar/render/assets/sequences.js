// What is known of each sequence: its name, its label and its scores.

const MIN_SURPRISE = 2; // one normal sequence in a hundred reaches it

class Sequences {
  constructor(content, labels) {
    this.columns = unpackEach(content.sequences);
    this.count = this.columns.length.length;
    this.total = content.nSequences; // those that are not on the page included
    this.names = unpackLines(content.names);
    this.labels = labels;
    this.isScored = "surprise" in this.columns;
  }

  name(sequence) {
    return this.names[sequence] ?? `Sequence ${sequence}`;
  }

  /** Every sequence of exactly this name. Names can repeat, as when a file is read twice. */
  named(name) {
    const found = [];
    for (let sequence = 0; sequence < this.count; sequence++) {
      if (this.name(sequence) === name) found.push(sequence);
    }
    return found;
  }

  /** Those of `order` whose names contain the text. An exact name leads, then one in any case. */
  search(text, order) {
    const wanted = text.trim().toLowerCase();
    if (!wanted) return order;
    const [exact, alike, others] = [[], [], []];
    for (const sequence of order) {
      const name = this.name(sequence);
      const folded = name.toLowerCase();
      if (name === text) exact.push(sequence);
      else if (folded === wanted) alike.push(sequence);
      else if (folded.includes(wanted)) others.push(sequence);
    }
    return exact.concat(alike, others);
  }

  isUnusual(sequence) {
    return this.isScored && this.columns.surprise[sequence] >= MIN_SURPRISE;
  }

  /** Every sequence has a strangest place, but only an unusual one's is marked as a fault. */
  markClass(sequence) {
    return this.isUnusual(sequence) ? "odd" : "worst";
  }

  /** The nodes that introduce a sequence. */
  caption(sequence) {
    const { length, surprise, position } = this.columns;
    const { title, names, ofSequence } = this.labels ?? {};
    const facts = [counted(length[sequence], "token")];
    if (this.labels) facts.push(`${title} ${names[ofSequence[sequence]]}`);
    if (this.isScored) facts.push(`surprise ${decimal(surprise[sequence])}`);
    if (this.isUnusual(sequence) && position[sequence] === length[sequence]) {
      facts.push("ends too soon");
    }
    const name = element("b", "", this.name(sequence));
    return [name, " ", element("span", "", facts.join(" \u00b7 "))];
  }
}

function unpackLabels({ ofSequence, support, p, ...plain }) {
  return { ...plain, ofSequence: unpack(ofSequence), support: support.map(unpack), p: unpack(p) };
}
