// Building elements. A string is always a text node, so a name from a model cannot become markup.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function is a listener: `{ click: () => ... }`.
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name.startsWith("aria-") && typeof value === "boolean")
      element.setAttribute(name, String(value));
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/** @param {Child} child @returns {Node[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child instanceof Node) return [child];
  return child === false || child == null || child === "" ? [] : [new Text(String(child))];
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces the content of `parent`. A node that is there already stays, and is not laid out again. The focus returns
 * to the control with the same `data-key`, or else stays in `parent`, so that a keyboard user keeps their place.
 * @param {HTMLElement} parent @param {...Child} children
 */
export function fill(parent, ...children) {
  const active = document.activeElement;
  const had = active instanceof HTMLElement && parent.contains(active) ? active : null;
  const wanted = new Set(nodes(children));
  for (const old of [...parent.childNodes]) if (!wanted.has(old)) old.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  if (!had || had === document.activeElement) return;
  const heir = parent.querySelector(`[data-key="${CSS.escape(had.dataset.key ?? "")}"]:not(:disabled)`);
  (heir instanceof HTMLElement ? heir : parent).focus({ preventScroll: true });
}

/** @param {string} key @param {Child} content @param {() => void} click @param {Attributes} attributes */
export function button(key, content, click, attributes = {}) {
  return h("button", { type: "button", "data-key": key, click, ...attributes }, content);
}

const SIGNS = new Map(
  Object.entries({ pass: "✓", holds: "✓", met: "✓", unknown: "?", warning: "!", accepted: "–" }),
);

/** A verdict or a severity, as a sign and a word. @param {string} word */
export function badge(word) {
  return h(
    "span",
    { class: `badge ${word}` },
    h("span", { "aria-hidden": true }, SIGNS.get(word) ?? "✕"),
    word,
  );
}

/** @param {Mark} mark */
export function tag({ tone, tag: text, hollow }) {
  return text ? h("span", { class: `tag ${tone}${hollow ? " hollow" : ""}` }, text) : null;
}

/** @param {"error" | "warning" | "plain"} kind @param {...Child} content */
export function notice(kind, ...content) {
  return h("div", { class: `notice ${kind}` }, content);
}

/** What a report leaves undecided. @param {Report} report */
export function undecided(report) {
  return report.undecided?.map((reason) => notice("warning", h("strong", {}, "Undecided. "), reason));
}

/** What a report rests on. @param {Report} report */
export function assumptions({ assumptions: all = [] }) {
  const items = all.map((text) => h("li", {}, text));
  return all.length > 0 && [h("h2", {}, "Assumed"), h("ul", { class: "faint" }, items)];
}

/** Stands for an answer that has not come, or has failed. @param {string} [error] */
export function waiting(error) {
  return error ? notice("error", error) : h("p", { class: "faint working" }, "Working…");
}
