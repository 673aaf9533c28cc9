// The list of sequences, with its search by name. Its order is also the drawing's.

const CONTEXT = 2; // tokens shown before the strangest
const CONTEXT_IN_TEXT = 16;
const CONTEXT_WIDTH = 60; // characters of each token

class SequenceList {
  constructor(sequences, input, { onSort, onPick }) {
    this.sequences = sequences;
    this.input = input;
    const leads = [
      { key: DEFAULT_ORDER, title: "Sequence", isAscending: true, help: "Sorts in input order." },
      sequences.isScored
        ? { title: "Where it goes wrong", help: "Its strangest token: red from a surprise of 2." }
        : { title: "Beginning", help: "Its first tokens." },
    ];
    this.table = new Table(byId("sequences"), {
      leads,
      figures: sequenceFigures(sequences),
      leadsOf: (shown) => shown.map((sequence) => this.leadsOf(sequence)),
      onSort,
      onPick,
    });
  }

  sort(order) {
    this.sorting = this.table.parse(order) ?? this.table.parse(DEFAULT_ORDER);
    const { column, isDescending } = this.sorting;
    const all = indices(this.sequences.count);
    if (column.values) this.order = sortedBy(all, column.values, isDescending);
    else this.order = isDescending ? all.reverse() : all;
  }

  /** It lists those that have the picked rule or routine. A name is looked for among them all. */
  show(query, occurrences) {
    const { count, total } = this.sequences;
    const having = query.trim() ? null : occurrences?.having();
    const found = having
      ? this.order.filter((sequence) => having[sequence])
      : this.sequences.search(query, this.order);
    this.ways = having && occurrences.routine ? occurrences : null;
    this.table.retitle(1, this.ways ? `Its way through ${this.ways.routine.name}` : null);
    this.table.show(found, this.sorting);
    byId("sequences-tab").textContent = `Sequences${having ? ` with ${occurrences.name}` : ""}`;
    const parts = [counted(count, "sequence")];
    if (having || query.trim()) parts[0] = `${number(found.length)} of ${parts[0]}`;
    if (having) parts[0] += ` ${found.length === 1 ? "has" : "have"} ${occurrences.name}`;
    if (count < total) parts.push(`${number(total - count)} more are not on the page`);
    byId("sequence-count").textContent = parts.join(". ");
  }

  leadsOf(sequence) {
    const name = element("button", "name", this.sequences.name(sequence));
    if (this.ways) return [name, spaced(this.ways.firstIn(sequence))];
    return [name, spaced(this.sequences.isScored ? this.fault(sequence) : this.start(sequence))];
  }

  start(sequence) {
    const codes = this.input.codesOf(sequence);
    const shown = codes.subarray(0, 2 * this.context());
    return [...this.nodesOf(shown), ...(shown.length < codes.length ? [ellipsis()] : [])];
  }

  fault(sequence) {
    const { position, length } = this.sequences.columns;
    const [codes, at] = [this.input.codesOf(sequence), position[sequence]];
    if (at >= codes.length && codes.length < length[sequence]) {
      return [element("i", "", "past the end of the page")];
    }
    const from = Math.max(at - this.context(), 0);
    const [last = element("i", "", "the end")] = this.nodesOf(codes.subarray(at, at + 1));
    last.classList.add(this.sequences.markClass(sequence));
    return [...(from ? [ellipsis()] : []), ...this.nodesOf(codes.subarray(from, at)), last];
  }

  context() {
    return this.input.rules.tokens.isText ? CONTEXT_IN_TEXT : CONTEXT;
  }

  nodesOf(codes) {
    const words = this.input.rules.tokens.words([...codes]);
    return words.map((word) => wordNode({ ...word, text: clipped(word.text, CONTEXT_WIDTH) }));
  }
}
