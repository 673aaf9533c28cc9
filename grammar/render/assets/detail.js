// All about the picked rule: its figures explained, its whole pattern, and the rules next to it.

const WORDS_PER_STEP = 1_000;
const CHARACTERS_PER_STEP = 30_000;
const LINKS_PER_STEP = 40;

class Detail {
  constructor(rules, figures, onPick) {
    Object.assign(this, { rules, onPick });
    this.figures = figures.filter(({ key }) => key !== "length"); // the title has it
  }

  show(rule) {
    const isPicked = rule !== null;
    const name = isPicked ? this.title(rule) : ["Pick a rule to see where it occurs"];
    const parts = isPicked ? [this.structure(rule), this.facts(rule)] : [];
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
