// Builds elements. A string is always text: nothing in the app parses HTML, and the page's policy forbids it.

const PROPERTIES = ["value", "checked", "selected"];

/** `h("a.row", {href, onclick}, ...children)`. A false, null or undefined attribute or child is left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.className = classes.filter(Boolean).join(" ");
  fill(element, rest);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (PROPERTIES.includes(name)) element[name] = value;
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => isGiven(child) && child !== ""));
  return element;
}

function isGiven(value) {
  return value !== false && value !== null && value !== undefined;
}
