// @ts-check

/**
 * Makes an element. Strings become text nodes, so that nothing from a trial is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.map((child) => (typeof child === "string" ? printable(child) : child)));
  return element;
}

/**
 * Spells out control characters.
 * @param {string} text
 * @returns {string}
 */
function printable(text) {
  return text.replace(/[\0-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]/g, (c) => "\\x" + c.charCodeAt(0).toString(16).padStart(2, "0"));
}

/**
 * @param {() => void} act
 * @param {(Node | string)[]} children
 * @returns {HTMLButtonElement}
 */
function button(act, ...children) {
  const element = make("button", { type: "button" }, ...children);
  element.addEventListener("click", act);
  return element;
}

/** @type {(id: string) => HTMLElement} */
const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(label: string, ...children: (Node | string)[]) => HTMLElement} */
const labelled = (label, ...children) => make("div", { class: "labelled" }, make("b", {}, label), make("div", {}, ...children));

/** @type {(heading: string, lines: string[]) => HTMLElement[]} */
const collapsed = (heading, lines) =>
  lines.length ? [make("details", {}, make("summary", {}, `${heading} (${lines.length})`), make("pre", {}, lines.join("\n")))] : [];

/**
 * Returns the first elements, and the others behind a line that opens them.
 * @param {HTMLElement[]} elements
 * @param {number} count
 * @returns {HTMLElement[]}
 */
function firstFew(elements, count) {
  if (elements.length <= count + 1) return elements;
  return [...elements.slice(0, count), make("details", {}, make("summary", { class: "faint" }, `${elements.length - count} more`), ...elements.slice(count))];
}

/** @type {(label: string, text: string | null) => HTMLInputElement} */
const searchBox = (label, text) => make("input", { type: "search", placeholder: label, "aria-label": label, value: text ?? "" });

/**
 * Says which filters are on, if any is, with a button that turns them off.
 * @param {string} shown
 * @param {(string | false)[]} filters
 * @param {() => void} clear
 * @returns {HTMLElement[]}
 */
function filterNotice(shown, filters, clear) {
  const on = filters.filter(Boolean);
  return on.length ? [make("p", { class: "filtered", role: "status" }, make("span", {}, make("b", {}, `Showing ${shown}: `), on.join(" · ")), button(clear, "Clear"))] : [];
}

/**
 * Makes a table. On a narrow screen each row becomes a block, whose cells carry their headings.
 * @param {string[]} headings
 * @param {(Node | string)[][]} rows
 * @returns {HTMLElement}
 */
function table(headings, rows) {
  const head = make("tr", {}, ...headings.map((heading) => make("th", { scope: "col" }, heading)));
  const body = make("tbody");
  for (const row of rows) {
    const cells = row.map((cell, i) => make("td", { "data-heading": headings[i] }, ...(cell === "" ? [] : [cell])));
    body.append(make("tr", {}, ...cells));
  }
  return make("div", { class: "table" }, make("table", {}, make("thead", {}, head), body));
}

/**
 * Shows a command or a path, in a block of its own so that a triple click takes nothing else.
 * @param {string} label
 * @param {string} text
 * @returns {HTMLElement}
 */
function copyable(label, text) {
  const code = make("code", {}, text);
  const copy = button(async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Press Ctrl+C";
    }
  }, "Copy");
  copy.addEventListener("blur", () => (copy.textContent = "Copy"));
  return labelled(label, make("div", { class: "copyable" }, code, copy));
}

/**
 * Does what the table has for a key, unless that is part of one of the browser's shortcuts.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
function onKeys(event, actions) {
  if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  actions[event.key]();
}
