// Makes elements, and spells figures. Text only ever goes in as text nodes, so names stay text.
"use strict";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function button(text, action, label = text) {
  const element = html("button", { type: "button", "aria-label": label }, text);
  element.addEventListener("click", action);
  return element;
}

function spellTime(microseconds) {
  const [value, unit] =
    microseconds < 999.5
      ? [microseconds, "us"]
      : microseconds < 999500
        ? [microseconds / 1e3, "ms"]
        : [microseconds / 1e6, "s"];
  return `${value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${unit}`;
}

function spellBytes(bytes) {
  if (bytes < 1024) return `${Math.round(bytes)} B`;
  return bytes < 2 ** 20
    ? `${(bytes / 1024).toFixed(1)} KiB`
    : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

const spellShare = (share) => `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
const spellCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const spellFormat = (format) => (format === "ND" ? "row-major" : format);

/** The variable of page.css that fills whatever is stored in `format`. */
const colourOf = (format) =>
  ["ND", "NC1HWC0", "FRACTAL_NZ", "FRACTAL_Z"].includes(format) ? `--${format}` : "--blocked";
