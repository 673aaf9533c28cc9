// Which rules contain what was typed. Bodies name only earlier rules, so one pass finds them all.

const GAP = "\uffff"; // no query has this, since it is not a character

/** Gives `{passes(rule), codes, phrase}`: the test, the tokens to highlight, and what is asked. */
function ruleFilter(rules, query) {
  const filter = rules.tokens.isText ? textFilter(rules, query) : tokenFilter(rules, query);
  const named = rules.named(query.trim());
  if (named === null || indices(rules.count).some(filter.passes)) return filter;
  return { passes: (rule) => rule === named, codes: new Set(), phrase: null };
}

/** Terms are separated by commas, unless a token has the comma in it. A rule needs them all. */
function tokenFilter(rules, query) {
  const { texts } = rules.tokens;
  const isOneTerm = !query.includes(",") || codesMeant(texts, query.trim()).length > 0;
  const terms = (isOneTerm ? [query] : query.split(",")).map((term) => term.trim()).filter(Boolean);
  const meant = terms.map((term) => codesMeant(texts, term));
  const having = meant.map((codes) => symbolsHaving(rules, codes));
  const phrases = meant.map((codes, index) =>
    anyOf((codes.length ? codes.map((code) => texts[code]) : [terms[index]]).map(cited)),
  );
  return {
    passes: (rule) => having.every((flags) => flags[texts.length + rule]),
    codes: new Set(meant.flat()),
    phrase: phrases.join(", and "),
  };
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

/** A match lies inside one part of a body or across parts, so of each part only its ends matter. */
function textFilter(rules, query) {
  const { kind, characters, count } = rules.tokens;
  const wanted = unescaped(kind === "bytes" ? toUtf8(query) : query);
  const ends = [...characters];
  const flags = new Uint8Array(count + rules.count);
  const reach = wanted.length;
  for (let rule = 0; rule < rules.count; rule++) {
    let text = "";
    for (const symbol of rules.body(rule)) {
      text += ends[symbol];
      flags[count + rule] |= flags[symbol];
    }
    flags[count + rule] |= text.includes(wanted);
    ends.push(text.length > 2 * reach ? text.slice(0, reach) + GAP + text.slice(-reach) : text);
  }
  return { passes: (rule) => flags[count + rule], codes: new Set(), phrase: cited(query) };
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
