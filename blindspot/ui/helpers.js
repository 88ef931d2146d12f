if (!window.blindspotHelpers) {
  window.blindspotHelpers = true;

  // Streamlit sends a text area only when it loses focus, so a reload would drop what was typed.
  let pause;
  const typed = (event) => {
    if (event.target.tagName !== "TEXTAREA" || event.target.closest("[data-testid=stForm], .wb")) return;
    clearTimeout(pause);
    if (event.isComposing) return;
    const keys = { key: "Enter", ctrlKey: true, metaKey: true, bubbles: true };
    pause = setTimeout(() => event.target.dispatchEvent(new KeyboardEvent("keydown", keys)), 400);
  };
  document.addEventListener("input", typed);
  document.addEventListener("compositionend", typed); // An IME ends a word with no further input.

  // Streamlit adds an entry to the browser's history for each part of the address that it changes,
  // so Back would stop at addresses that nobody saw. One click or key may add one entry.
  const push = history.pushState.bind(history);
  let mayAdd = false;
  for (const name of ["click", "keydown"]) document.addEventListener(name, () => (mayAdd = true), true);
  history.pushState = (...entry) => {
    if (mayAdd) push(...entry);
    else history.replaceState(...entry);
    mayAdd = false;
  };
}
