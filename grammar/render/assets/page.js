// Holds the state, and keeps the lists, the drawing and the address in step with it.
//
// The state is what `Address.read` gives. `sequence` is the open sequence, and `offset` the start
// of the picked rule's current occurrence in it. Either may be null, as may `rule`.

const SAVE_DELAY = 150; // milliseconds; browsers limit how often the address may change

class Page {
  constructor() {
    const content = JSON.parse(byId("content").textContent);
    const labels = content.labels && unpackLabels(content.labels);
    const rules = new Rules(content, new Tokens(content.tokens));
    this.sequences = new Sequences(content, labels);
    this.input = new Input(rules, this.sequences.count, content.nDrawn);
    showHeader(content, this.sequences, this.input);

    const figures = ruleFigures(rules, labels);
    this.ruleList = new RuleList(rules, figures, {
      onSort: (sort) => this.change({ sort }),
      onPick: (rule) => this.pick(rule),
    });
    this.sequenceList = new SequenceList(this.sequences, this.input, {
      onSort: (order) => this.reorder(order),
      onPick: (sequence) => this.open(sequence),
    });
    this.detail = new Detail(rules, figures, (rule) => this.pick(rule));
    this.drawing = new Drawing(this.input, this.sequences, {
      onPick: (rule, sequence, offset) => this.pickAt(rule, sequence, offset),
      onMove: () => this.moved(),
    });
    this.address = new Address(rules, this.sequences);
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
      // An address that was typed may name a rule alone, or a rule and a sequence.
      const near = this.occurrences.near(state.sequence, null);
      if (state.sequence === null || near.sequence === state.sequence) this.render(near);
    }
    if (anchor || !this.drawing.subject) this.drawing.restore(anchor);
    else this.drawing.reveal({ toTop: true });
    this.ruleList.table.revealPicked();
    this.sequenceList.table.revealPicked();
  }

  pick(rule) {
    const { sequence, offset } = this.state;
    this.visit(() => {
      this.render({ rule, offset: null });
      this.render(this.occurrences.near(sequence, offset));
      if (this.state.offset !== null) this.drawing.reveal();
    });
    showDrawing();
  }

  pickAt(rule, sequence, offset) {
    this.visit(() => {
      this.render({ rule, sequence, offset });
      this.drawing.reveal();
    });
  }

  open(sequence) {
    this.visit(() => {
      this.render({ sequence, offset: null });
      this.drawing.reveal({ toTop: true });
    });
    showDrawing();
  }

  close() {
    if (this.state.rule !== null) this.visit(() => this.render({ rule: null }));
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
    if (changed("order", "find")) sequenceList.show(state.find);
    if (changed("rule")) this.detail.show(state.rule);
    if (changed("rule", "order", "isUsesOnly")) {
      const { rule, isUsesOnly } = state;
      this.occurrences =
        rule === null ? null : new Occurrences(this.input, rule, sequenceList.order, isUsesOnly);
    }
    const index = this.occurrences?.indexAt(state.sequence, state.offset) ?? null;
    if (index === null) state.offset = null;

    if (changed("rule", "order", "isUsesOnly", "sequence", "offset")) {
      const shown = { ...state, occurrences: this.occurrences };
      ruleList.table.mark(state.rule);
      sequenceList.table.mark(state.sequence);
      showStep(this.sequences, shown);
      this.drawing.show(shown, sequenceList.order, this.subject());
    }
    this.showBack();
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
