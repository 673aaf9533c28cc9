// The bar over the drawing: the sequence in view, and which occurrence is singled out.

const MAX_NAME_IN_STEP = 40; // characters

function showPlace(sequences, spot) {
  byId("place").replaceChildren(...(spot ? sequences.caption(spot.sequence) : []));
}

/** It names the sequence, since the reader may scroll away to another. */
function showStep(sequences, { occurrences, sequence, offset, isUsesOnly }) {
  byId("stepper").hidden = !occurrences;
  byId("uses-only").checked = isUsesOnly;
  byId("step").textContent = "";
  if (!occurrences) return;
  const { starts, nouns } = occurrences;
  const index = occurrences.indexAt(sequence, offset);
  const [one, many] = nouns;
  let text = `${number(starts.length)} ${starts.length === 1 ? one.toLowerCase() : many}`;
  if (!starts.length) text = "Not used in the part of the input that is drawn";
  if (index !== null) {
    text = `${one} ${number(index + 1)} of ${number(starts.length)}, at position ${number(offset)}`;
    if (sequences.count > 1) text += ` in ${clipped(sequences.name(sequence), MAX_NAME_IN_STEP)}`;
    if (occurrences.remark(index)) text += `, ${occurrences.remark(index)}`;
  }
  byId("step").textContent = text;
  byId("previous").disabled = byId("next").disabled = !starts.length;
}
