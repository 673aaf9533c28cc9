// Makes elements. Strings become text nodes, so nothing of the user's is ever read as markup.

function byId(id) {
  return document.getElementById(id);
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function button(className, text, onClick) {
  const node = element("button", className, text);
  node.addEventListener("click", onClick);
  return node;
}

/** Steps of the golden angle keep the hues of neighbouring rules apart. */
function coloured(node, id) {
  node.style.setProperty("--hue", (160 + id * 137.508) % 360);
  return node;
}

/** Shows `total` things, `step` at a time. `render(start, stop)` makes the nodes for some. */
function growing(total, step, render) {
  const node = element("div", "words");
  let nShown = 0;
  const more = button("plain", "", () => {
    grow();
    if (more.hidden) node.closest("[tabindex]").focus({ preventScroll: true });
  });
  function grow() {
    const stop = Math.min(nShown + step, total);
    more.before(...render(nShown, stop));
    nShown = stop;
    more.hidden = nShown === total;
    more.textContent = more.hidden ? "" : `Show more (${number(total - nShown)} left)`;
  }
  node.append(more);
  grow();
  return node;
}
