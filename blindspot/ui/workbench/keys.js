// The workbench's keyboard shortcuts.
function onKey(workbench, event) {
  if (event.isComposing || event.altKey || workbench.root.inert || document.querySelector("[role=dialog]")) return;
  const { key, target } = event;
  const typing = target.matches("input, textarea, select");
  const row = workbench.finding(workbench.state.chosen);
  if (!workbench.one(".stage").hidden) {
    if (!onStageKey(workbench, event)) return;
  } else if (event.ctrlKey || event.metaKey) {
    if (key !== "Enter" || !target.form) return;
    target.form.requestSubmit();
  } else if (key === "Escape") {
    workbench.one(".menu").open = false;
    if (workbench.state.form) workbench.open("");
    else if (typing) (row?.querySelector(".row") ?? workbench.one(".row"))?.focus();
    else workbench.choose("");
  } else if (typing) return;
  else if (key === "/") workbench.one("#wb-search")?.focus();
  else if ("jk".includes(key) || (["ArrowDown", "ArrowUp"].includes(key) && target.closest(".list"))) {
    const rows = workbench.shown();
    const at = rows.indexOf(row ?? target.closest("[data-finding]"));
    const next = rows[Math.max(at + (["j", "ArrowDown"].includes(key) ? 1 : -1), 0)];
    if (next) workbench.choose(next.dataset.finding);
    next?.querySelector(".row").focus({ preventScroll: true });
  } else {
    const button = workbench.all("[data-key]").find((one) => one.dataset.key === key && one.offsetParent);
    if (!button && key !== "r") return; // Streamlit would take "r" as a wish to rerun.
    button?.click();
  }
  event.preventDefault();
  event.stopPropagation();
}
