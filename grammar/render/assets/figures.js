// The columns of numbers, each with the words that explain it.

const SIGNIFICANCE = 0.05;
const MAX_LABEL_COLUMNS = 4;

/** Columns of `{key, title, help, values, text(index)}`, for those that have values. */
function figures(descriptions) {
  return descriptions
    .filter(({ values }) => values)
    .map(({ format = number, ...column }) => ({
      ...column,
      text: (index) => format(column.values[index]),
    }));
}

function ruleFigures({ columns }, labels) {
  return figures([
    { key: "length", title: "Length", values: columns.length, help: "Tokens in the pattern." },
    {
      key: "uses",
      title: "Uses",
      values: columns.uses,
      help: "Times that the grammar writes these tokens with this rule.",
    },
    {
      key: "matches",
      title: "Matches",
      values: columns.matches,
      help: "Times that they occur at all: used, parsed another way, or overlapping.",
    },
    {
      key: "support",
      title: "Sequences",
      values: columns.support,
      help: "Sequences with at least one match.",
    },
    {
      key: "evidence",
      title: "Evidence",
      values: columns.evidence,
      format: decimal,
      isNotable: (value) => value > 0,
      help: "Above 0, it is too frequent for chance, given which token tends to follow which.",
    },
    {
      key: "saved",
      title: "Bits saved",
      values: columns.saved,
      format: decimal,
      help: "What the grammar would grow by without this rule.",
    },
    ...(labels ? labelFigures(labels) : []),
  ]);
}

function labelFigures({ title, names, sizes, support, p }) {
  const shares = support.map((values, label) => ({
    key: `label${label}`,
    title: `${title} ${names[label]}`,
    values,
    format: (value) => `${number(value)}/${number(sizes[label])}`,
    isDetail: names.length > MAX_LABEL_COLUMNS,
    help: `Sequences with a match, of all whose ${title} is ${names[label]}.`,
  }));
  return [
    ...shares,
    {
      key: "p",
      title: "Adjusted p",
      values: p,
      format: probability,
      isAscending: true,
      isNotable: (value) => value < SIGNIFICANCE,
      help: `Under 0.05, its share differs by ${title} more than chance and length explain.`,
    },
  ];
}

function sequenceFigures({ columns, labels }) {
  return figures([
    {
      key: "label",
      title: labels?.title,
      values: labels?.ofSequence,
      format: (label) => labels.names[label],
      isAscending: true,
      help: `The sequence's ${labels?.title}, by which the groups are compared.`,
    },
    { key: "length", title: "Tokens", values: columns.length, help: "Tokens in the sequence." },
    {
      key: "bits",
      title: "Bits",
      values: columns.bits,
      help: "What it costs to write, given the other sequences.",
    },
    {
      key: "surprise",
      title: "Surprise",
      values: columns.surprise,
      format: decimal,
      isNotable: (value) => value >= MIN_SURPRISE,
      help: "How rare it is to look so odd: 2 is one normal sequence in 100, and 3 one in 1,000.",
    },
  ]);
}
