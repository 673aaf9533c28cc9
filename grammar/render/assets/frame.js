// The parts around the lists and the drawing: the header, the legend, the tabs and their fields.

function showHeader({ summary, notes }, sequences, input) {
  byId("summary").textContent = summary.join(" \u00b7 ");
  byId("limits").hidden = notes.length === 0;
  byId("limits").textContent = notes.join(" ");
  byId("odd-key").hidden = !sequences.isScored;
  byId("too-deep").hidden = !input.isTooDeep;
  byId("too-deep").textContent = `only the outer ${MAX_LEVELS} levels are drawn`;
}

function showFields(state) {
  const open = state.tab === "sequences" ? "sequences" : "rules";
  for (const tab of ["rules", "sequences"]) {
    byId(tab).hidden = tab !== open;
    byId(`${tab}-tab`).ariaPressed = String(tab === open);
  }
  for (const field of ["filter", "find"]) {
    if (byId(field).value !== state[field]) byId(field).value = state[field];
  }
}

/** On a narrow screen the drawing lies below the lists. The focus goes too, so Tab goes on. */
function showDrawing() {
  if (document.documentElement.scrollHeight <= innerHeight) return;
  const main = document.querySelector("main");
  scrollBy(0, main.getBoundingClientRect().top);
  if (!main.contains(document.activeElement)) byId("input").focus({ preventScroll: true });
}
