// Patterns cut to fit a row. Those that would look alike also show where they differ.

const PREVIEW_WIDTH = 180; // characters
const PREVIEW_TOKENS = 1_000;
const MAX_COMPARED = 100_000;
const MAX_MARKS = 3;
const GLIMPSE_IN_TEXT = 16;

/** The words that a pattern begins with, and whether there is more of it. */
function opening(rules, rule) {
  const words = [];
  let room = PREVIEW_WIDTH;
  for (const word of rules.tokens.words(rules.excerpt(rule, 0, PREVIEW_TOKENS))) {
    if (room <= 0) return { words, isCut: true };
    if (rules.tokens.isText && word.text.length > room) {
      return { words: [...words, { text: word.text.slice(0, room) }], isCut: true };
    }
    words.push({ ...word, text: clipped(word.text, PREVIEW_WIDTH) });
    room -= word.text.length + 3;
  }
  return { words, isCut: rules.columns.length[rule] > PREVIEW_TOKENS };
}

function openingText(rules, rule) {
  const { words, isCut } = opening(rules, rule);
  const texts = words.map(({ text, times }) => (times ? `${text}\u00d7${times}` : text));
  return texts.join(" ") + (isCut ? " \u2026" : "");
}

/** For each of the rules, the nodes of its preview. Tokens among `wanted` are highlighted. */
function previews(rules, shown, wanted) {
  const nodesOf = (words) =>
    words.map((word) => wordNode(word, wanted.has(word.code) ? "hit" : ""));
  const places = new Map(shown.map((rule) => [rule, []]));
  for (const alike of grouped(shown, (rule) => openingText(rules, rule))) {
    if (alike.length === 1 || !opening(rules, alike[0]).isCut) continue;
    const spelt = alike.map((rule) => ({ rule, codes: rules.excerpt(rule, 0, MAX_COMPARED) }));
    addPartings(spelt, 0, MAX_MARKS, places);
  }
  return shown.map((rule) => {
    const { words, isCut } = opening(rules, rule);
    const nodes = [...nodesOf(words), ...(isCut ? [ellipsis()] : [])];
    for (const place of places.get(rule)) {
      const codes = rules.excerpt(rule, place, place + (rules.tokens.isText ? GLIMPSE_IN_TEXT : 1));
      nodes.push(element("i", "", `[${number(place)}]`), ...nodesOf(rules.tokens.words(codes)));
    }
    return spaced(nodes);
  });
}

/** Notes the first offset at which a group disagrees, then does so for each side. */
function addPartings(group, from, nLeft, places) {
  const [{ codes: first }] = group;
  let at = from;
  while (at < first.length && group.every(({ codes }) => codes[at] === first[at])) at++;
  const longer = group.filter(({ codes }) => at < codes.length);
  for (const { rule } of longer) places.get(rule).push(at);
  for (const side of grouped(longer, ({ codes }) => codes[at])) {
    if (side.length > 1 && nLeft > 1) addPartings(side, at + 1, nLeft - 1, places);
  }
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups.values();
}

/** Gives a node the rule's preview as its tooltip, once that is wanted. */
function withPreview(node, rules, rule) {
  const explain = () => (node.title = `${rules.name(rule)} = ${openingText(rules, rule)}`);
  for (const type of ["pointerenter", "focus"]) node.addEventListener(type, explain);
  return node;
}
