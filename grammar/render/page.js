// Joins the table to the input. It follows input.js and rules.js in one module.

function byId(id) {
  return document.getElementById(id);
}

/** Strings become text nodes, so no token is ever read as markup. */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** Steps of the golden angle keep the hues of neighbouring rules apart. */
function coloured(node, rule) {
  node.style.setProperty("--hue", (160 + rule.id * 137.508) % 360);
  return node;
}

const NUMBER_FORMATS = [0, 1].map(
  (digits) =>
    new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }),
);

function number(value, digits = 0) {
  return NUMBER_FORMATS[digits].format(value);
}

function counted(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

const content = JSON.parse(byId("content").textContent);
const table = new RuleTable(content, pick);
const input = new InputView(content, new Map(content.rules.map((rule) => [rule.id, rule])), pick);
let picked = null;

/** Picking the same rule again, or at the same place again, lets go of it. */
function pick(rule, start) {
  const isSamePlace = start === undefined || start === picked?.starts[picked.index];
  if (rule === picked?.rule && isSamePlace) rule = null;
  table.mark(rule);
  const { used, matched } = input.mark(rule);
  const starts = [...used, ...matched].sort((a, b) => a - b);
  picked = rule && { rule, starts, nUsed: used.length, index: starts.indexOf(start ?? used[0]) };
  step(0);
}

function step(by) {
  const total = picked?.starts.length ?? 0;
  byId("previous").disabled = byId("next").disabled = total === 0;
  if (total === 0) input.redraw();
  if (!picked) {
    byId("picked-text").replaceChildren("Pick a rule, in the table or below, to mark it.");
    return;
  }
  const { rule, starts, nUsed } = picked;
  let place = "Not used in the part of the input that is drawn";
  if (total) {
    picked.index = (picked.index + by + total) % total;
    input.reveal(starts[picked.index]);
    place = `Occurrence ${number(picked.index + 1)} of ${number(total)}`;
    if (total > nUsed) place += `, of which ${number(total - nUsed)} parsed another way`;
  }
  const production = element("code", "", `R${rule.id} -> ${rule.body}`);
  byId("picked-text").replaceChildren(production, element("span", "", place));
}

byId("summary").textContent = content.summary.join(" \u00b7 ");
byId("limits").hidden = content.limits.length === 0;
byId("limits").textContent =
  `To stay quick, this page shows only ${new Intl.ListFormat("en").format(content.limits)}. ` +
  "The table counts all of the input.";
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
document.addEventListener("keydown", (event) => event.key === "Escape" && pick(null));
step(0);
