// Holds the state, and keeps the lists, the drawing and the address in step with it.
//
// The state is what `Address.read` gives. `sequence` is the open sequence, and `offset` the start
// of the current occurrence in it. Either may be null, and at least one of `rule` and `routine` is.

const SAVE_DELAY = 150; // milliseconds; browsers limit how often the address may change

class Page {
  constructor() {
    const content = JSON.parse(byId("content").textContent);
    const labels = content.labels && unpackLabels(content.labels);
    const rules = new Rules(content, new Tokens(content.tokens));
    this.sequences = new Sequences(content, labels);
    this.input = new Input(rules, this.sequences.count, content.nDrawn);
    showHeader(content, this.sequences, this.input);

    this.routines = unpackRoutines(content.routines);
    this.routineList = new RoutineList(this.routines, rules.tokens, this.sequences, (routine) =>
      this.pick({ routine }),
    );
    const figures = ruleFigures(rules, labels);
    this.ruleList = new RuleList(rules, figures, {
      onSort: (sort) => this.change({ sort }),
      onPick: (rule) => this.pick({ rule }),
    });
    this.sequenceList = new SequenceList(this.sequences, this.input, {
      onSort: (order) => this.reorder(order),
      onPick: (sequence) => this.open(sequence),
    });
    this.detail = new Detail(rules, figures, (rule) => this.pick({ rule }));
    this.drawing = new Drawing(this.input, this.sequences, {
      onPick: (rule, sequence, offset) => this.pickAt(rule, sequence, offset),
      onMove: () => this.moved(),
    });
    this.address = new Address(rules, this.routines, this.sequences);
    this.trail = openTrail(() => this.load());
    this.state = {};
  }

  start() {
    connectControls(this);
    this.load();
    if (this.drawing.subject) showDrawing();
    byId("content").remove(); // it may be tens of megabytes
  }

  load() {
    const { state, anchor } = this.address.read(this.trail.fragment);
    this.render(state);
    if (!anchor && this.occurrences && this.state.offset === null) {
      // An address that was typed may name a rule or routine alone, or with a sequence.
      const near = this.occurrences.near(state.sequence, null);
      if (state.sequence === null || near.sequence === state.sequence) this.render(near);
    }
    if (anchor || !this.drawing.subject) this.drawing.restore(anchor);
    else this.drawing.reveal({ toTop: true });
    this.ruleList.table.revealPicked();
    this.sequenceList.table.revealPicked();
  }

  pick({ rule = null, routine = null }) {
    const { sequence, offset } = this.state;
    this.visit(() => {
      if (routine !== null && this.sequences.count > 1) this.render({ tab: "sequences", find: "" });
      this.render({ rule, routine, offset: null });
      this.render(this.occurrences.near(sequence, offset));
      if (this.state.offset !== null) this.drawing.reveal();
    });
    showDrawing();
  }

  pickAt(rule, sequence, offset) {
    this.visit(() => {
      this.render({ rule, routine: null, sequence, offset });
      this.drawing.reveal();
    });
  }

  open(sequence) {
    const near = this.occurrences?.near(sequence, null);
    this.visit(() => {
      this.render({ sequence, offset: near?.sequence === sequence ? near.offset : null });
      this.drawing.reveal({ toTop: true });
    });
    showDrawing();
  }

  close() {
    if (this.occurrences) this.visit(() => this.render({ rule: null, routine: null }));
  }

  step(by) {
    if (!this.occurrences?.starts.length) return;
    this.render(this.occurrences.step(this.state.sequence, this.state.offset, by));
    this.drawing.reveal();
  }

  setUsesOnly(isUsesOnly) {
    const { sequence, offset } = this.state;
    this.change({ isUsesOnly });
    if (offset === null || this.state.offset !== null) return;
    this.change(this.occurrences.near(sequence, offset));
    this.drawing.reveal();
  }

  reorder(order) {
    this.render({ order, sequence: null });
    this.drawing.restore(null);
  }

  back() {
    if (this.trail.depth) this.trail.back();
  }

  /** Makes a change that Back does not stop at. */
  change(changes) {
    this.render(changes);
    this.save();
  }

  /** Makes a change that Back undoes. */
  visit(makeChange) {
    this.save();
    const before = this.trail.fragment;
    makeChange();
    if (this.fragment() !== before) this.trail.push(this.fragment());
    this.showBack();
  }

  moved() {
    const { anchor, order } = this.drawing;
    showPlace(this.sequences, anchor ?? (order.length ? { sequence: order[0] } : null));
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), SAVE_DELAY);
  }

  save() {
    this.trail.replace(this.fragment());
  }

  fragment() {
    return this.address.write(this.state, this.drawing.anchor);
  }

  showBack() {
    const isStart = this.trail.depth === 0;
    if (isStart && document.activeElement === byId("back")) byId("detail").focus();
    byId("back").hidden = isStart;
  }

  /** Redoes only what depends on the fields that changed. */
  render(changes) {
    const old = this.state;
    const state = (this.state = { ...old, ...changes });
    const changed = (...keys) => keys.some((key) => state[key] !== old[key]);
    const { ruleList, sequenceList } = this;

    if (changed("tab", "filter", "find")) showFields(state);
    if (changed("filter", "sort")) ruleList.show(state.filter, state.sort);
    if (changed("order")) sequenceList.sort(state.order);
    if (changed("rule", "routine")) {
      document.body.classList.toggle("on-routine", state.routine !== null);
      this.detail.show(state.rule, this.routines[state.routine] ?? null);
    }
    const isFoundAgain = changed("rule", "routine", "order", "isUsesOnly");
    if (isFoundAgain) this.occurrences = this.findOccurrences();
    if (isFoundAgain || changed("find")) sequenceList.show(state.find, this.occurrences);
    const index = this.occurrences?.indexAt(state.sequence, state.offset) ?? null;
    if (index === null) state.offset = null;

    if (isFoundAgain || changed("sequence", "offset")) {
      const length = index === null ? null : this.occurrences.lengthOf(index);
      const shown = { ...state, length, occurrences: this.occurrences };
      this.routineList.mark(state.routine);
      ruleList.table.mark(state.rule);
      sequenceList.table.mark(state.sequence);
      showStep(this.sequences, shown);
      this.drawing.show(shown, sequenceList.order, this.subject());
    }
    this.showBack();
  }

  findOccurrences() {
    const { rule, routine, isUsesOnly } = this.state;
    const { order } = this.sequenceList;
    if (routine !== null) return new RoutineOccurrences(this.input, order, this.routines[routine]);
    return rule === null ? null : new RuleOccurrences(this.input, order, rule, isUsesOnly);
  }

  /** The spot to keep in view: the current occurrence, or the open sequence's fault or name. */
  subject() {
    const { sequence, offset } = this.state;
    if (sequence === null) return null;
    const { sequences } = this;
    const fault = sequences.isUnusual(sequence) ? sequences.columns.position[sequence] : -1;
    return { sequence, offset: offset ?? fault };
  }
}
