// All about what is picked: a rule's figures, pattern and neighbours, or a routine's variants.

const WORDS_PER_STEP = 1_000;
const CHARACTERS_PER_STEP = 30_000;
const LINKS_PER_STEP = 40;

class Detail {
  constructor(rules, figures, onPick) {
    Object.assign(this, { rules, onPick });
    this.figures = figures.filter(({ key }) => key !== "length"); // the title has it
  }

  /** At most one of the two is not null. */
  show(rule, routine) {
    const isPicked = rule !== null || routine !== null;
    let [name, parts] = [["Pick a routine or a rule to see where it occurs"], []];
    if (rule !== null) [name, parts] = [this.title(rule), [this.structure(rule), this.facts(rule)]];
    if (routine) [name, parts] = [this.routineTitle(routine), [this.ways(routine)]];
    // The button that has the focus may be about to go.
    if (byId("detail").contains(document.activeElement) && document.activeElement.id !== "back") {
      byId("detail").focus({ preventScroll: true });
    }
    byId("detail-name").replaceChildren(...name);
    byId("detail-body").replaceChildren(...parts);
    byId("close").hidden = !isPicked;
    byId("keys").hidden = isPicked;
    byId("detail").scrollTop = 0;
  }

  title(rule) {
    return [this.rules.chip(rule, "span"), ` ${counted(this.rules.columns.length[rule], "token")}`];
  }

  routineTitle(routine) {
    const { count, nExact, saved } = routine;
    const facts = [
      counted(count, "occurrence"),
      `${number(nExact)} with no slip`,
      `${number(saved)} bits saved`,
    ];
    return [routineChip(routine, "span"), ` ${facts.join(" \u00b7 ")}`];
  }

  ways(routine) {
    const { tokens } = this.rules;
    const list = element("dl", "structure ways");
    const add = (title, nodes) =>
      list.append(element("dt", "", title), element("dd", "words", ...nodes));
    add("Usual steps", stepNodes(tokens, routine));
    add("Variants", [
      element("i", "", "commonest first; a step may be "),
      ...spaced(SLIP_NAMES.map((text) => wordNode({ text }, text))),
    ]);
    for (const way of routine.variants) {
      add(counted(way.count, "time"), spaced(wayNodes(tokens, routine, way)));
    }
    return list;
  }

  facts(rule) {
    const facts = this.figures.map((column) => {
      const term = element("dt", "", element("b", "", column.text(rule)), " ", column.title);
      term.classList.toggle("notable", column.isNotable?.(column.values[rule]) ?? false);
      return element("div", "", term, element("dd", "", column.help));
    });
    return element("dl", "facts", ...facts);
  }

  structure(rule) {
    const [parents, twins] = [this.rules.parents(rule), this.rules.twins(rule)];
    const isNested = this.rules.body(rule).some((symbol) => symbol >= this.rules.tokens.count);
    const list = element("dl", "structure");
    const add = (id, title, node) => {
      node.id = id;
      list.append(element("dt", "", title), element("dd", "", node));
    };
    add("pattern", "Pattern", this.pattern(rule));
    if (isNested) add("body", "Body", this.body(rule));
    if (parents.length) add("parents", "Part of", this.links(parents));
    if (twins.length) add("twins", "Same as", this.links(twins));
    return list;
  }

  pattern(rule) {
    const { tokens, columns } = this.rules;
    const step = tokens.isText ? CHARACTERS_PER_STEP : WORDS_PER_STEP;
    return growing(columns.length[rule], step, (start, stop) =>
      spaced(this.wordNodes(this.rules.excerpt(rule, start, stop))),
    );
  }

  body(rule) {
    const [body, nTokens] = [this.rules.body(rule), this.rules.tokens.count];
    return growing(body.length, WORDS_PER_STEP, (start, stop) => {
      const nodes = [];
      let codes = [];
      for (const symbol of body.subarray(start, stop)) {
        if (symbol < nTokens) {
          codes.push(symbol);
        } else {
          nodes.push(...this.wordNodes(codes), this.link(symbol - nTokens));
          codes = [];
        }
      }
      return spaced([...nodes, ...this.wordNodes(codes)]);
    });
  }

  links(others) {
    return growing(others.length, LINKS_PER_STEP, (start, stop) =>
      spaced(others.slice(start, stop).map((other) => this.link(other))),
    );
  }

  link(rule) {
    const chip = this.rules.chip(rule);
    chip.addEventListener("click", () => this.onPick(rule));
    return withPreview(chip, this.rules, rule);
  }

  wordNodes(codes) {
    return this.rules.tokens.words(codes).map((word) => wordNode(word));
  }
}
