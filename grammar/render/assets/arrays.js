// Typed arrays, which hold millions of entries where objects would be too slow.

const ARRAY_TYPES = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

function unpack({ dtype, base64 }) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new ARRAY_TYPES[dtype](bytes.buffer);
}

function unpackEach(columns) {
  return Object.fromEntries(Object.entries(columns).map(([key, data]) => [key, unpack(data)]));
}

function unpackLines(text) {
  return text ? text.slice(0, -1).split("\n") : [];
}

function indices(length) {
  const all = new Int32Array(length);
  for (let i = 0; i < length; i++) all[i] = i;
  return all;
}

/** Where each index stands in `order`. */
function inverse(order) {
  const ranks = new Int32Array(order.length);
  for (let rank = 0; rank < order.length; rank++) ranks[order[rank]] = rank;
  return ranks;
}

/** The indices of `order`, sorted by their values. Ties keep their order. */
function sortedBy(order, values, isDescending) {
  const sign = isDescending ? -1 : 1;
  return order.slice().sort((a, b) => sign * ((values[a] > values[b]) - (values[a] < values[b])));
}

/** The first index from `low` up to `high` that passes a test which, once true, stays true. */
function firstIndex(low, high, passes) {
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
