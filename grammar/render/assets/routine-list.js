// The list of routines, which lies above the tabs.

class RoutineList {
  constructor(routines, tokens, sequences, onPick) {
    this.rows = routines.map((routine, index) => {
      const count = counted(routine.count, "time");
      const where = sequences.total > 1 ? ` in ${counted(routine.support, "sequence")}` : "";
      const row = button("", "", () => onPick(index));
      row.append(
        routineChip(routine, "span"),
        element("span", "words", ...stepNodes(tokens, routine), element("i", "", count + where)),
      );
      return row;
    });
    byId("routines").hidden = !routines.length;
    byId("routine-count").textContent = counted(routines.length, "routine");
    byId("routine-rows").append(...this.rows);
  }

  mark(picked) {
    this.rows.forEach((row, index) => (row.ariaCurrent = index === picked ? "true" : null));
  }
}
