// The distinct tokens, by code, and how a stretch of them is written.

const LONG_RUN = 3;
const LONG_RUN_IN_TEXT = 10;

class Tokens {
  constructor({ kind, texts, characters }) {
    this.kind = kind;
    this.isText = kind !== "list";
    this.texts = unpackLines(texts); // with escapes for what cannot be seen
    this.count = this.texts.length;
    this.characters = characters; // for text only: as they are
  }

  /** Codes as words of `{text, code, times}`. A long run is one word, and so is plain text. */
  words(codes) {
    const words = [];
    let plain = 0;
    const addPlain = (stop) => {
      const stretch = codes.slice(plain, stop);
      if (!this.isText) for (const code of stretch) words.push({ text: this.texts[code], code });
      else if (stretch.length) words.push({ text: this.joined(stretch) });
    };
    for (let start = 0, stop = 0; start < codes.length; start = stop) {
      const code = codes[start];
      while (codes[stop] === code) stop++;
      if (stop - start < (this.isText ? LONG_RUN_IN_TEXT : LONG_RUN)) continue;
      addPlain(start);
      words.push({ text: this.texts[code], code, times: stop - start });
      plain = stop;
    }
    addPlain(codes.length);
    return words;
  }

  /** Characters or bytes as one string. Bytes that are readable as UTF-8 are left readable. */
  joined(codes) {
    const escaped = (some) => some.map((code) => this.texts[code]).join("");
    if (this.kind !== "bytes") return escaped(codes);
    const bytes = codes.map((code) => this.characters[code]).join("");
    return bytes.replace(/[\xc2-\xf4][\x80-\xbf]+|[^]/g, (piece, at) => {
      const decoded = piece.length > 1 ? fromUtf8(piece) : "";
      const isReadable = /^[^\p{C}\p{Z}\ufffd]$/u.test(decoded);
      return isReadable ? decoded : escaped(codes.slice(at, at + piece.length));
    });
  }
}

function fromUtf8(bytes) {
  return new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
}

function toUtf8(text) {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

function wordNode({ text, times }, className = "") {
  const node = element("span", `word ${className}`.trim(), text);
  if (times) node.append(element("i", "", `\u00d7${number(times)}`));
  return node;
}

/** Real spaces between the nodes let copied text keep its words apart. */
function spaced(nodes) {
  return nodes.flatMap((node) => [node, " "]);
}

function ellipsis() {
  return element("i", "", "\u2026");
}
