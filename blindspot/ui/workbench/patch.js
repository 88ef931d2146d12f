// Makes an element's content like that of `wanted`, and keeps every element that is still wanted.
// A field that was replaced would lose its caret, and a button the click that it was getting.
function patch(element, wanted) {
  const spare = new Map();
  for (const node of element.children) {
    const name = identity(node);
    if (!spare.has(name)) spare.set(name, []);
    spare.get(name).push(node);
  }
  const pairs = [...wanted.childNodes].map((node) => [node.dataset && spare.get(identity(node))?.shift(), node]);
  const staying = new Set(pairs.map(([old]) => old));
  for (const node of [...element.childNodes]) if (!staying.has(node)) node.remove();
  let next = element.firstChild;
  for (const [old, node] of pairs) {
    if (old) update(old, node);
    if (old && old === next) next = next.nextSibling;
    else element.insertBefore(old ?? node.cloneNode(true), next);
  }
}

// Elements that differ in this are never taken for each other.
function identity(node) {
  const { finding, do: action, form, local } = node.dataset;
  const name = node.id || finding || action || form || local || node.getAttribute("name") || node.classList[0];
  return `${node.nodeName} ${name}`;
}

function update(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  const ours = ["hidden", "open"]; // The browser decides what is shown.
  for (const { name } of [...node.attributes]) {
    if (!ours.includes(name) && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (!ours.includes(name) && node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  patch(node, wanted);
}
