// The stage over the workbench. `state.screen` names what it shows: "" for nothing, "page" for the
// brief's one page, or one of Present's screens.
const SMALLEST_TYPE = 12;

function screensOf(workbench) {
  return workbench.all(".stage .screen").map((one) => one.dataset.screen);
}

function arrangeStage(workbench) {
  const [stage, screens] = [workbench.one(".stage"), screensOf(workbench)];
  let wanted = screens.length ? workbench.state.screen : "";
  if (wanted && wanted !== "page" && !screens.includes(wanted)) wanted = screens.at(-1);
  stage.hidden = !wanted;
  for (const behind of workbench.all(":scope > :not(.stage, .toast)")) behind.inert = Boolean(wanted);
  if (!wanted) return;
  for (const one of workbench.all(".stage [data-screen]")) one.hidden = one.dataset.screen !== wanted;
  workbench.one(".stage nav").hidden = wanted === "page";
  workbench.one(".stage .place").textContent = `${screens.indexOf(wanted) + 1} / ${screens.length}`;
  const screen = workbench.one(".stage .screen:not([hidden])");
  if (screen) fitType(screen);
}

// Gives a screen the largest type in which all of it is in sight.
function fitType(screen) {
  let size = Math.max(Math.min(innerWidth / 52, innerHeight / 29), SMALLEST_TYPE);
  do screen.style.fontSize = `${size}px`;
  while (screen.scrollHeight > screen.clientHeight && (size *= 0.96) >= SMALLEST_TYPE);
}

function showScreen(workbench, name) {
  const screens = screensOf(workbench);
  const step = { back: -1, next: 1 }[name];
  const wasClosed = !workbench.state.screen;
  const shown = workbench.one(".stage .screen:not([hidden])")?.dataset.screen;
  workbench.set({ screen: step ? screens[screens.indexOf(shown) + step] ?? shown : name });
  if (!name) workbench.one("[data-key=p]")?.focus();
  else if (wasClosed || !step) workbench.one(".stage").focus();
}

function onStageClick(workbench, button) {
  const { to, file, text } = button.dataset;
  const sheet = workbench.one(".stage iframe");
  if (file) saveFile(file, text ?? sheet.srcdoc);
  else if (to === "print") sheet.contentWindow.print();
  else showScreen(workbench, to);
}

// Says whether it used the key.
function onStageKey(workbench, event) {
  const steps = { ArrowRight: "next", PageDown: "next", ArrowLeft: "back", PageUp: "back" };
  if (!event.target.closest("button")) steps[" "] = "next";
  if (event.ctrlKey || event.metaKey) return false;
  if (["Escape", "p", "b"].includes(event.key)) showScreen(workbench, "");
  else if (event.key in steps && workbench.state.screen !== "page") showScreen(workbench, steps[event.key]);
  else return event.key === "r"; // Streamlit would take "r" as a wish to rerun.
  return true;
}

function listenToStage(workbench, on) {
  on(window, "resize", () => arrangeStage(workbench));
  // Keys that are pressed in the page's frame do not reach this document.
  on(workbench.root, "load", ({ target }) => {
    if (target.contentDocument) on(target.contentDocument, "keydown", (event) => onStageKey(workbench, event));
  });
}

function saveFile(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
