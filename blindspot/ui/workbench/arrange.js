// What the workbench shows of its page: the filters, the chosen finding and the open form.

// Brings the page in line with the state. It needs no server.
function arrange(workbench) {
  const { view, search, facet, cell, chosen, spared, form, mode } = workbench.state;
  const words = search.normalize("NFKC").toLowerCase().split(/\s+/).filter(Boolean);
  const facets = [facet, ...cell.split(" ")].filter(Boolean);
  let total = 0;
  for (const row of workbench.all(".list [data-in]")) {
    const { in: where, finding, words: text = "", facets: own = "" } = row.dataset;
    const isSpared = where === "accepted" && finding === spared && finding === chosen;
    const inView = view === "all" ? where !== "aside" : where === view || isSpared;
    const fits = words.every((word) => text.includes(word)) && facets.every((one) => own.split(" ").includes(one));
    row.hidden = !inView || Boolean(finding && !fits);
    if (!finding) continue;
    total += inView;
    row.classList.toggle("chosen", finding === chosen);
    row.querySelector(".detail").hidden = finding !== chosen;
    row.querySelector(".row").ariaExpanded = finding === chosen;
  }
  const count = workbench.one(".filtered span");
  count.textContent = count.dataset.text.replace("{shown}", workbench.shown().length).replace("{total}", total);
  count.parentElement.hidden = !words.length && !facets.length;
  for (const [name, value] of Object.entries({ view, cell, mode })) {
    for (const button of workbench.all(`[data-${name}]`)) button.ariaPressed = button.dataset[name] === value;
  }
  for (const [id, value] of [["#wb-search", search], ["#wb-facet", facet]]) {
    if (workbench.one(id) && workbench.one(id).value !== value) workbench.one(id).value = value;
  }
  for (const one of workbench.all("form:not(.terms)")) one.hidden = one.id !== form;
  for (const mark of workbench.all("mark")) mark.classList.toggle("chosen", mark.dataset.ids.split(" ").includes(chosen));
  const again = workbench.one("[data-edited]");
  again.hidden = !(again.dataset.edited || !workbench.editor.matches(workbench.data.edit) || mode === "edit");
  workbench.one(".again").hidden = again.hidden;
  for (const terms of workbench.all(".terms")) {
    terms.querySelector(".unsaved").hidden = !workbench.forms.isUnsaved(terms.id) && terms.checkValidity();
    const offer = terms.querySelector("[data-proposal]");
    if (offer) offer.hidden = offer.dataset.proposal === terms.warning_sign.value;
  }
  workbench.one(".full").hidden = !workbench.typed.unwritten.size;
  arrangeStage(workbench);
  workbench.root.dataset.editing = mode === "edit";
}

// The chosen finding and its passage, each in its own pane.
function reveal(workbench) {
  const row = workbench.finding(workbench.state.chosen);
  row?.scrollIntoView({ block: "nearest" });
  row?.querySelector(".row").scrollIntoView({ block: "nearest" });
  const [pane, editor, mark] = [".document", "#wb-editor", "mark.chosen"].map((one) => workbench.one(one));
  if (mark) pane.scrollTop += mark.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 3;
  const quote = row?.dataset.quote;
  const at = quote ? editor.value.indexOf(quote) : -1;
  if (at < 0 || workbench.state.mode !== "edit") return;
  const ruler = editor.parentElement.appendChild(editor.cloneNode());
  ruler.style.cssText = `position: absolute; height: 0; width: ${editor.offsetWidth}px`;
  ruler.value = editor.value.slice(0, at);
  editor.setSelectionRange(at + quote.length, at + quote.length); // Selected, one key would erase it.
  editor.scrollTop = ruler.scrollHeight - editor.clientHeight / 3;
  ruler.remove();
}
