// A sortable table that grows a page at a time. Each row has a name, some words, then figures.
// A sort is a column's key, with a minus sign before it if it is descending.

const ROWS_PER_PAGE = 100;
const MAX_ROWS_REVEALED = 1_000;

class Table {
  /** `leadsOf(items)` gives, for each, its button and the nodes of its words. */
  constructor(parent, { leads, figures, leadsOf, onSort, onPick }) {
    Object.assign(this, { figures, leadsOf, onSort, onPick });
    this.columns = [...leads, ...figures];
    this.headers = this.columns.map((column) => this.header(column));
    this.body = element("tbody");
    this.more = button("plain more", "", () => this.grow());
    this.head = element("tr", "", ...this.headers);
    const table = element("table", "", element("thead", "", this.head), this.body);
    this.scroller = parent.appendChild(element("div", "rows", table, this.more));
    parent.querySelector(".search").append(glossary(this.columns));
    table.style.setProperty("--figures", figures.length);
    this.body.addEventListener("keydown", (event) => this.moveFocus(event));
    this.rows = new Map();
    new ResizeObserver(([{ contentRect }]) => this.fit(contentRect.width)).observe(parent);
  }

  /** Rows change height with the width, and a hidden table forgets how far it was scrolled. */
  fit(width) {
    if (width && width !== this.width) this.revealPicked();
    this.width = width;
  }

  header(column) {
    if (!column.key) return element("th", "", column.title);
    const sorter = button("", clipped(column.title, 40), () => {
      const isDescending = this.sortedBy === column ? !this.isDescending : !column.isAscending;
      this.onSort(`${isDescending ? "-" : ""}${column.key}`);
    });
    sorter.title = column.help;
    return element("th", "", sorter);
  }

  /** Gives a column that does not sort another title, or with null, its own again. */
  retitle(index, title) {
    this.headers[index].textContent = title ?? this.columns[index].title;
  }

  /** The `{column, isDescending}` of a sort, or undefined if there is no such column. */
  parse(sort) {
    const column = this.columns.find(({ key }) => key === sort.replace(/^-/, ""));
    return column && { column, isDescending: sort.startsWith("-") };
  }

  show(items, { column, isDescending }) {
    Object.assign(this, { items, sortedBy: column, isDescending });
    for (const header of this.headers) header.removeAttribute("aria-sort");
    const header = this.headers[this.columns.indexOf(column)];
    header.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    this.fill(ROWS_PER_PAGE);
    this.scroller.scrollTop = 0;
  }

  grow() {
    const firstNew = this.items[this.rows.size];
    this.fill(this.rows.size + ROWS_PER_PAGE);
    this.focus(this.rows.get(firstNew));
  }

  /** All rows are made again, since a preview depends on the others in sight. */
  fill(nRows) {
    const shown = Array.from(this.items.slice(0, nRows));
    const leads = this.leadsOf(shown);
    this.rows = new Map(shown.map((item, index) => [item, this.row(item, leads[index])]));
    this.body.replaceChildren(...this.rows.values());
    const nLeft = this.items.length - shown.length;
    this.more.hidden = nLeft === 0;
    this.more.textContent = `Show more (${number(nLeft)} left)`;
    this.mark(this.picked);
  }

  row(item, [name, words]) {
    const cells = this.figures.map((column) =>
      element("td", column.isNotable?.(column.values[item]) ? "notable" : "", column.text(item)),
    );
    name.tabIndex = -1;
    const row = element("tr", "", element("td", "", name), element("td", "words", ...words));
    row.append(...cells);
    row.addEventListener("click", ({ target }) => {
      const { isCollapsed, anchorNode } = getSelection();
      const isCopying = target !== name && !isCollapsed && row.contains(anchorNode);
      if (!isCopying) this.onPick(item);
    });
    return row;
  }

  mark(item) {
    this.rows.get(this.picked)?.removeAttribute("aria-current");
    this.picked = item;
    this.rows.get(item)?.setAttribute("aria-current", "true");
    this.setTabStop(this.rows.get(item) ?? this.body.firstChild);
  }

  /** Scrolls the table, and not the page, to the picked row, unless that is very far down. */
  revealPicked() {
    const index = this.items.indexOf(this.picked);
    if (index < 0 || index >= MAX_ROWS_REVEALED) return;
    if (index >= this.rows.size) this.fill(index + ROWS_PER_PAGE);
    const row = this.rows.get(this.picked).getBoundingClientRect();
    const top = this.head.getBoundingClientRect().bottom;
    const { bottom } = this.scroller.getBoundingClientRect();
    if (row.top < top || row.bottom > bottom) this.scroller.scrollTop += row.top - top;
  }

  /** The focus comes too, so that the keys for stepping work at once. */
  pickFirst() {
    if (!this.items.length) return;
    this.focus(this.body.firstChild);
    this.onPick(this.items[0]);
  }

  /** The table is one stop for Tab, and the arrow keys move within it. */
  setTabStop(row) {
    if (this.tabStop) this.tabStop.tabIndex = -1;
    this.tabStop = row?.querySelector("button");
    if (this.tabStop) this.tabStop.tabIndex = 0;
  }

  focus(row) {
    this.setTabStop(row);
    this.tabStop.focus({ preventScroll: true });
    // The heading sticks to the top, and would cover a row that is scrolled there.
    this.scroller.style.scrollPaddingTop = `${this.head.offsetHeight}px`;
    row.scrollIntoView({ block: "nearest" });
  }

  moveFocus(event) {
    const row = event.target.closest("tr");
    const target = {
      ArrowDown: row.nextSibling,
      ArrowUp: row.previousSibling,
      Home: this.body.firstChild,
      End: this.body.lastChild,
    }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    if (target) this.focus(target);
    else if (event.key === "ArrowDown" && !this.more.hidden) this.grow();
  }
}

function glossary(columns) {
  const entries = columns.map(({ title, help }) =>
    element("div", "", element("dt", "", `${title}: `), element("dd", "", help)),
  );
  const summary = element("summary", "", "What the columns mean");
  return element("details", "", summary, element("dl", "", ...entries));
}
