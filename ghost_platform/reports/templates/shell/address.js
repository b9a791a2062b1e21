// What the page shows is kept in its address, so that Back works and a link leads to a player or a clip.
const element = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const address = () => new URLSearchParams(location.hash.slice(1));

/** The present address with some entries changed; an empty value removes its entry. */
function addressWith(changes) {
  const entries = address();
  for (const [key, value] of Object.entries(changes)) value ? entries.set(key, value) : entries.delete(key);
  return `#${entries.toString() || "screen=overview"}`;
}

/** An element with text or other elements in it. Text stays text. */
function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
