// Numbers and lists in words.

const NUMBER_FORMATS = [0, 1].map(
  (digits) =>
    new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }),
);

function number(value) {
  return NUMBER_FORMATS[0].format(value);
}

function decimal(value) {
  return NUMBER_FORMATS[1].format(value);
}

function probability(value) {
  if (value === 0 || value === 1) return String(value);
  return value < 0.001 ? value.toExponential(1) : value.toPrecision(2);
}

function counted(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** "a, b or c", or "a, b, c or 5 others". */
function anyOf(texts, most = 3) {
  const rest = texts.length > most ? [counted(texts.length - most, "other")] : [];
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format([
    ...texts.slice(0, most),
    ...rest,
  ]);
}

/** Long texts often differ only at one end, so the middle goes. */
function clipped(text, width) {
  if (text.length <= width) return text;
  return `${text.slice(0, width / 2)}\u2026${text.slice(-width / 2)}`;
}
