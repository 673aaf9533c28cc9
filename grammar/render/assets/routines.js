// The routines, and where they occur. A way through one is `{codes, slips}`, with a code for each
// run of one token. A slip is `[kind, step, index among those codes]`.

const SLIP_NAMES = ["missing", "extra", "swapped"]; // by kind
const [MISSING, SWAPPED] = [0, 2];
const FIRST_SLIP_MARK = 3; // in `marks`, to which its kind is added

function unpackRoutines(routines) {
  return routines.map(({ spans, slips, ...plain }, index) => ({
    ...plain,
    name: `#${index + 1}`,
    spans: unpackEach(spans),
    slips: unpackEach(slips),
  }));
}

class RoutineOccurrences extends Occurrences {
  constructor(input, order, routine) {
    super(input, order);
    Object.assign(this, { routine, name: `routine ${routine.name}` });
    this.nouns = ["Occurrence", "occurrences"];
    const { sequence, start } = routine.spans;
    const ranks = Int32Array.from(sequence, (each) => this.ranks[each]);
    this.rows = sortedBy(indices(start.length), ranks, false);
    this.starts = this.rows.map((row) => input.starts[sequence[row]] + start[row]);
    for (let index = 0; index < this.rows.length; index++) this.mark(index);
  }

  lengthOf(index) {
    const { start, stop } = this.routine.spans;
    return stop[this.rows[index]] - start[this.rows[index]];
  }

  /** The way of an occurrence, with the `edges` of its runs. */
  way(index) {
    const { codes } = this.input;
    const [start, stop] = [this.starts[index], this.starts[index] + this.lengthOf(index)];
    const edges = [start];
    for (let at = start + 1; at < stop; at++) if (codes[at] !== codes[at - 1]) edges.push(at);
    const { row, kind, step, index: within } = this.routine.slips;
    const slips = [];
    let slip = firstIndex(0, row.length, (each) => row[each] >= this.rows[index]);
    for (; row[slip] === this.rows[index]; slip++) {
      slips.push([kind[slip], step[slip], within[slip]]);
    }
    return { codes: edges.map((at) => codes[at]), slips, edges: [...edges, stop] };
  }

  mark(index) {
    const { codes, slips, edges } = this.way(index);
    this.marks.fill(USED, edges[0], edges.at(-1));
    for (const [kind, step, run] of slips) {
      if (kind === MISSING) {
        const [at, side] = run < codes.length ? [edges[run], "before"] : [edges[run] - 1, "after"];
        if (!this.missing.has(at)) this.missing.set(at, { before: [], after: [] });
        this.missing.get(at)[side].push(this.routine.steps[step]);
      } else {
        const nRuns = kind === SWAPPED ? 2 : 1;
        this.marks.fill(FIRST_SLIP_MARK + kind, edges[run], edges[run + nRuns]);
      }
    }
  }

  remark(index) {
    const { slips } = this.way(index);
    return slips.length ? `with ${counted(slips.length, "slip")}` : "with no slip";
  }

  /** The nodes of a sequence's first occurrence. */
  firstIn(sequence) {
    const index = this.indexFrom(sequence, 0);
    const n = this.indexFrom(sequence, Infinity) - index;
    const nodes = wayNodes(this.input.rules.tokens, this.routine, this.way(index));
    return n > 1 ? [...nodes, element("i", "", `and ${number(n - 1)} more`)] : nodes;
  }
}

/** A word for each token of a way and each step that it lacks. Slips differ in more than colour. */
function wayNodes({ texts }, { steps }, { codes, slips }) {
  const word = (code) => wordNode({ text: clipped(texts[code], PREVIEW_WIDTH) });
  const nodes = codes.map(word);
  const marked = (node, kind) => {
    node.classList.add(SLIP_NAMES[kind]);
    node.title = SLIP_NAMES[kind];
    return node;
  };
  for (const [kind, step, run] of slips.toReversed()) {
    if (kind === MISSING) nodes.splice(run, 0, word(steps[step]));
    marked(nodes[run], kind);
    if (kind === SWAPPED) marked(nodes[run + 1], kind);
  }
  return nodes;
}

function stepNodes(tokens, routine) {
  return spaced(wayNodes(tokens, routine, { codes: routine.steps, slips: [] }));
}

function routineChip({ name }, tag = "button") {
  return element(tag, "chip routine", name);
}
