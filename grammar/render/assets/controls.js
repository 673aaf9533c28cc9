// What each fixed button, field and key asks of the page.

function connectControls(page) {
  const on = (id, type, action) => byId(id).addEventListener(type, action);
  const onKeys = (id, actions) => on(id, "keydown", (event) => runKey(event, actions));
  on("rules-tab", "click", () => page.change({ tab: "rules" }));
  on("sequences-tab", "click", () => page.change({ tab: "sequences" }));
  on("filter", "input", ({ target }) => page.change({ filter: target.value }));
  on("find", "input", ({ target }) => page.change({ find: target.value }));
  onKeys("filter", { Enter: () => page.ruleList.table.pickFirst() });
  onKeys("find", { Enter: () => page.sequenceList.table.pickFirst() });
  on("uses-only", "change", ({ target }) => page.setUsesOnly(target.checked));
  on("previous", "click", () => page.step(-1));
  on("next", "click", () => page.step(1));
  on("back", "click", () => page.back());
  on("close", "click", () => page.close());
  onKeys("input", {
    ArrowLeft: () => page.drawing.focusBox(-1),
    ArrowRight: () => page.drawing.focusBox(1),
  });

  const search = (tab, field) => {
    page.change({ tab });
    byId(field).focus();
    byId(field).select();
  };
  document.addEventListener("keydown", (event) => {
    if (event.target.type === "search") return;
    runKey(event, {
      "/": () => search("rules", "filter"),
      g: () => search("sequences", "find"),
      n: () => page.step(1),
      p: () => page.step(-1),
      Escape: () => page.close(),
    });
  });
}

function runKey(event, actions) {
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}
