// The table of rules, which grows a page at a time.

const ROWS_PER_PAGE = 100;
const COLUMNS = [
  { key: "id", title: "Rule", help: "A rule names only earlier rules", ascending: true },
  { key: "pattern", title: "Pattern", help: "The tokens that it stands for", ascending: true },
  { key: "length", title: "Length", help: "Tokens in the pattern" },
  { key: "count", title: "Uses", help: "Times that the parse of the input uses it" },
  { key: "support", title: "Seqs", help: "Sequences that contain the pattern anywhere" },
  { key: "saved", title: "Bits saved", help: "What the description would grow by without it" },
];

function byRank(a, b) {
  return b.saved - a.saved || b.count * b.length - a.count * a.length || a.id - b.id;
}

class RuleTable {
  constructor(content, onPick) {
    this.rules = [...content.rules];
    this.onPick = onPick;
    this.columns = COLUMNS.filter(({ key }) => key !== "support" || content.hasManySequences);
    this.body = document.querySelector("tbody");
    this.rows = new Map();
    this.headers = new Map();
    for (const column of this.columns) {
      const button = element("button", "", column.title);
      button.title = column.help;
      button.addEventListener("click", () => this.sort(column));
      this.headers.set(column, element("th", "", button));
    }
    document.querySelector("thead tr").append(...this.headers.values());
    byId("more").addEventListener("click", () => this.addPage());
    byId("no-rules").hidden = this.rules.length > 0;
    this.sort(this.columns.at(-1));
  }

  sort(column) {
    this.ascending = column === this.sortedBy ? !this.ascending : Boolean(column.ascending);
    this.sortedBy = column;
    const [key, sign] = [column.key, this.ascending ? 1 : -1];
    this.rules.sort((a, b) => sign * ((a[key] > b[key]) - (a[key] < b[key])) || byRank(a, b));
    for (const header of this.headers.values()) header.removeAttribute("aria-sort");
    this.headers.get(column).setAttribute("aria-sort", this.ascending ? "ascending" : "descending");
    this.body.replaceChildren();
    this.rows.clear();
    this.addPage();
    byId("rules").scrollTop = 0;
  }

  mark(rule) {
    this.rows.get(this.picked)?.classList.remove("picked");
    this.picked = rule;
    this.rows.get(rule)?.classList.add("picked");
  }

  addPage() {
    for (const rule of this.rules.slice(this.rows.size, this.rows.size + ROWS_PER_PAGE)) {
      const cells = this.columns.map(({ key }) => element("td", "", cell(rule, key)));
      const row = element("tr", rule === this.picked ? "picked" : "", ...cells);
      row.addEventListener("click", () => this.onPick(rule));
      this.rows.set(rule, this.body.appendChild(row));
    }
    const left = this.rules.length - this.rows.size;
    byId("more").hidden = left === 0;
    byId("more").textContent = `Show more (${number(left)} left)`;
  }
}

function cell(rule, key) {
  if (key === "id") return coloured(element("button", "chip", `R${rule.id}`), rule);
  if (key === "pattern") return element("span", "", rule.pattern);
  return number(rule[key], key === "saved" ? 1 : 0);
}
