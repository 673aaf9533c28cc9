// The list of rules, with its filter and count.

const MAX_SUGGESTED_TOKENS = 500;
const SORTED_TOKENS = 32; // patterns are sorted by their first so many

class RuleList {
  constructor(rules, figures, { onSort, onPick }) {
    this.rules = rules;
    this.ranked = inverse(rules.columns.rank);
    const leads = [
      { key: "id", title: "Rule", isAscending: true, help: "A rule names only earlier rules." },
      { key: "pattern", title: "Pattern", isAscending: true, help: "What the rule stands for." },
    ];
    this.table = new Table(byId("rules"), {
      leads,
      figures: figures.filter(({ isDetail }) => !isDetail),
      leadsOf: (shown) => this.leadsOf(shown),
      onSort,
      onPick,
    });

    const { isText, texts } = rules.tokens;
    byId("filter").placeholder = isText
      ? "Filter by text that a rule contains"
      : "Filter by tokens or phrases, with commas between";
    if (!isText && texts.length <= MAX_SUGGESTED_TOKENS) {
      byId("known-tokens").append(...texts.map((text) => new Option("", text)));
    }
  }

  show(query, sort) {
    const parsed = this.table.parse(sort) ?? this.table.parse(DEFAULT_SORT);
    if (sort !== this.sort) {
      this.sort = sort;
      this.order = sortedBy(this.ranked, this.valuesOf(parsed.column), parsed.isDescending);
    }
    const isBlank = !(this.rules.tokens.isText ? query : query.trim());
    this.filter = isBlank ? null : ruleFilter(this.rules, query);
    const found = this.filter ? this.order.filter(this.filter.passes) : this.order;
    this.table.show(found, parsed);
    byId("rule-count").textContent = this.countText(found.length);
  }

  valuesOf({ key, values }) {
    const { rules } = this;
    if (key !== "pattern") return values ?? rules.columns[key];
    return Array.from(indices(rules.count), (rule) => {
      const codes = rules.excerpt(rule, 0, SORTED_TOKENS);
      return codes.map((code) => rules.tokens.texts[code]).join("\0");
    });
  }

  countText(nFound) {
    const all = counted(this.rules.count, "rule");
    if (!this.rules.count) return "There are no rules.";
    if (!this.filter) return all;
    const share = `${number(nFound)} of ${all}`;
    if (!this.filter.phrase) return share;
    return `${share} ${nFound === 1 ? "contains" : "contain"} ${this.filter.phrase}`;
  }

  leadsOf(shown) {
    const words = previews(this.rules, shown, this.filter?.codes ?? new Set());
    return shown.map((rule, index) => [this.rules.chip(rule), [...words[index], this.note(rule)]]);
  }

  note(rule) {
    const { id, twin } = this.rules.columns;
    return twin && twin[rule] !== id[rule] ? element("i", "", `same as R${twin[rule]}`) : "";
  }
}
