// The page's state as the fragment of its address. What does not make sense there is ignored.

const DEFAULT_SORT = "-saved";
const DEFAULT_ORDER = "input";
const TEXT_DEFAULTS = {
  tab: "rules",
  filter: "",
  sort: DEFAULT_SORT,
  find: "",
  order: DEFAULT_ORDER,
};

class Address {
  constructor(rules, routines, sequences) {
    Object.assign(this, { rules, routines, sequences });
    this.namesakes = { name: null, all: [] };
  }

  read(fragment) {
    const fields = new URLSearchParams(fragment);
    const whole = (key) => (/^\d{1,10}$/.test(fields.get(key)) ? Number(fields.get(key)) : null);
    const texts = Object.keys(TEXT_DEFAULTS).map((key) => [
      key,
      fields.get(key) ?? TEXT_DEFAULTS[key],
    ]);
    const named = fields.has("sequence") ? this.named(fields.get("sequence")) : [];
    const routine = this.routines[whole("routine") - 1] ? whole("routine") - 1 : null;
    const state = {
      ...Object.fromEntries(texts),
      routine,
      rule: routine === null ? this.rules.named(fields.get("rule") ?? "") : null,
      sequence: named[whole("namesake") ?? 0] ?? null,
      offset: whole("at"),
      isUsesOnly: fields.get("only") === "uses",
    };
    return { state, anchor: this.readAnchor(fields.get("view") ?? "") };
  }

  readAnchor(text) {
    if (!/^\d{1,10}_-?\d{1,10}_-?\d{1,10}$/.test(text)) return null;
    const [sequence, offset, y] = text.split("_").map(Number);
    return sequence < this.sequences.count ? { sequence, offset, y } : null;
  }

  write(state, anchor) {
    const fields = new URLSearchParams();
    if (state.routine !== null) fields.set("routine", state.routine + 1);
    if (state.rule !== null) fields.set("rule", this.rules.name(state.rule));
    if (state.sequence !== null) {
      const name = this.sequences.name(state.sequence);
      const namesake = this.named(name).indexOf(state.sequence);
      fields.set("sequence", name);
      if (namesake) fields.set("namesake", namesake);
    }
    if (state.offset !== null) fields.set("at", state.offset);
    if (state.isUsesOnly) fields.set("only", "uses");
    for (const [key, text] of Object.entries(TEXT_DEFAULTS)) {
      if (state[key] !== text) fields.set(key, state[key]);
    }
    if (anchor) fields.set("view", [anchor.sequence, anchor.offset, anchor.y].join("_"));
    return fields.toString();
  }

  /** Scrolling asks for the same name again and again, among millions. */
  named(name) {
    if (name !== this.namesakes.name) this.namesakes = { name, all: this.sequences.named(name) };
    return this.namesakes.all;
  }
}
