// Which rules contain what was typed. Bodies name only earlier rules, so one pass finds them all.

const GAP = "\uffff"; // no query has this, since it is not a character
const QUOTED = /b?'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"/g;
const IN_A_WORD = `[\\p{L}\\p{N}${GAP}]`;

/** Gives `{passes(rule), codes, phrase}`: the test, the tokens to highlight, and what is asked.
 *
 * It takes the first way of reading the query that finds anything.
 */
function ruleFilter(rules, query) {
  const readings = rules.tokens.isText
    ? [() => textFilter(rules, query), () => textFilter(rules, unquoted(query))]
    : [() => termFilter(rules, query.trim()), () => termsFilter(rules, query)];
  const filter = firstFinding(rules, readings);
  const named = rules.named(query.trim());
  if (named === null || indices(rules.count).some(filter.passes)) return filter;
  return { passes: (rule) => rule === named, codes: new Set(), phrase: null };
}

function firstFinding(rules, readings) {
  let filter;
  for (const read of readings) {
    filter = read();
    if (filter.isToken || indices(rules.count).some(filter.passes)) break;
  }
  return filter;
}

/** Terms between commas, of which a rule needs all. */
function termsFilter(rules, query) {
  const terms = query.match(new RegExp(`(?:${QUOTED.source}|[^,])+`, "g")) ?? [];
  const filters = terms.filter((term) => term.trim()).map((term) => termFilter(rules, term.trim()));
  return {
    passes: (rule) => filters.every(({ passes }) => passes(rule)),
    codes: new Set(filters.flatMap(({ codes }) => [...codes])),
    phrase: filters.map(({ phrase }) => phrase).join(", and "),
  };
}

/** A token, or several in a row, as the page writes them or as the terminal does. */
function termFilter(rules, term) {
  const readings = [...new Set([term, unquoted(term)])].flatMap((text) => [
    () => tokenFilter(rules, text),
    () => phraseFilter(rules, text, true),
    () => phraseFilter(rules, text, false),
  ]);
  return firstFinding(rules, readings);
}

function tokenFilter(rules, term) {
  const { texts } = rules.tokens;
  const codes = codesMeant(texts, term);
  const having = symbolsHaving(rules, codes);
  return {
    passes: (rule) => having[texts.length + rule],
    codes: new Set(codes),
    phrase: anyOf(codes.map((code) => cited(texts[code]))),
    isToken: codes.length > 0,
  };
}

/** With `isWhole`, it may not begin or end inside a word, so that "1 2" does not find "1 20". */
function phraseFilter(rules, term, isWhole) {
  const folded = (text) => `${text.toLowerCase().replace(/\s+/g, " ")} `;
  const [wanted, pieces] = [folded(term), rules.tokens.texts.map(folded)];
  const literal = wanted.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const bounded = `(?<!${IN_A_WORD})${literal}(?!${IN_A_WORD})`;
  const pattern = new RegExp(isWhole ? bounded : literal, "u");
  const isNamed = (code) => ` ${wanted}`.includes(` ${pieces[code]}`);
  return {
    passes: stretchTest(rules, pieces, wanted.length, (text) => pattern.test(text)),
    codes: new Set(indices(pieces.length).filter(isNamed)),
    phrase: cited(term),
  };
}

/** A query that is all in the terminal's quotes, without them. */
function unquoted(query) {
  if (query.replace(QUOTED, "").trim()) return query;
  const inside = (text) => text.slice(text.search(/['"]/) + 1, -1).replace(/\\(['\\])/g, "$1");
  return (query.match(QUOTED) ?? []).map(inside).join(" ") || query;
}

/** A whole token means only itself, so that 1 does not find 10. Otherwise a part is enough. */
function codesMeant(texts, term) {
  const folded = term.toLowerCase();
  const tests = [
    (text) => text === term,
    (text) => text.toLowerCase() === folded,
    (text) => text.toLowerCase().includes(folded),
  ];
  for (const test of tests) {
    const codes = indices(texts.length).filter((code) => test(texts[code]));
    if (codes.length) return [...codes];
  }
  return [];
}

function symbolsHaving({ tokens, count, symbols, offsets }, codes) {
  const flags = new Uint8Array(tokens.count + count);
  for (const code of codes) flags[code] = 1;
  for (let rule = 0; rule < count; rule++) {
    for (let at = offsets[rule]; at < offsets[rule + 1]; at++) {
      flags[tokens.count + rule] |= flags[symbols[at]];
    }
  }
  return flags;
}

function textFilter(rules, query) {
  const { kind, characters } = rules.tokens;
  const wanted = unescaped(kind === "bytes" ? toUtf8(query) : query);
  const passes = stretchTest(rules, characters, wanted.length, (text) => text.includes(wanted));
  return { passes, codes: new Set(), phrase: cited(query) };
}

/** Whether a rule, written with a piece of text for each token, has a match of at most `reach`.
 *
 * A match lies inside one part of a body or across parts, so of each part only its ends matter.
 */
function stretchTest(rules, pieces, reach, hasMatch) {
  const ends = [...pieces];
  const flags = new Uint8Array(pieces.length + rules.count);
  for (let rule = 0; rule < rules.count; rule++) {
    let text = "";
    for (const symbol of rules.body(rule)) {
      text += ends[symbol];
      flags[pieces.length + rule] |= flags[symbol];
    }
    flags[pieces.length + rule] |= hasMatch(text);
    ends.push(text.length > 2 * reach ? text.slice(0, reach) + GAP + text.slice(-reach) : text);
  }
  return (rule) => flags[pieces.length + rule];
}

/** Reads the escapes that the page itself shows. */
function unescaped(text) {
  const simple = { n: "\n", r: "\r", t: "\t", "\\": "\\" };
  return text.replace(
    /\\([nrt\\]|x[\da-f]{2}|u[\da-f]{4})/g,
    (_, code) => simple[code] ?? String.fromCharCode(parseInt(code.slice(1), 16)),
  );
}

function cited(text) {
  return `\u201c${clipped(text, 60)}\u201d`;
}
