// The fragments that Back returns to.

/** The browser's own history. Each entry knows how many of this page's lie before it. */
class BrowserTrail {
  constructor(onReturn) {
    addEventListener("popstate", onReturn);
  }

  get fragment() {
    return location.hash.slice(1);
  }

  get depth() {
    return history.state?.depth ?? 0;
  }

  push(fragment) {
    history.pushState({ depth: this.depth + 1 }, "", `#${fragment}`);
  }

  replace(fragment) {
    if (fragment !== this.fragment) history.replaceState(history.state, "", `#${fragment}`);
  }

  back() {
    history.back();
  }
}

/** In a notebook's frame there is no address, and the browser's history is the notebook's. */
class PrivateTrail {
  constructor(onReturn) {
    this.onReturn = onReturn;
    this.fragments = [location.hash.slice(1)];
  }

  get fragment() {
    return this.fragments.at(-1);
  }

  get depth() {
    return this.fragments.length - 1;
  }

  push(fragment) {
    this.fragments.push(fragment);
  }

  replace(fragment) {
    this.fragments[this.depth] = fragment;
  }

  back() {
    this.fragments.pop();
    this.onReturn();
  }
}

function openTrail(onReturn) {
  return window.self === window.top ? new BrowserTrail(onReturn) : new PrivateTrail(onReturn);
}
