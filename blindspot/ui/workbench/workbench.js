// The workbench in the browser: choosing, filtering and keys. Every other action goes to the
// server, which answers with the HTML of the whole.
const mounted = new WeakMap();

export default function ({ parentElement, data, setTriggerValue }) {
  const unmount = () => {
    mounted.get(parentElement)?.close();
    mounted.delete(parentElement);
  };
  const shown = mounted.get(parentElement)?.data;
  if (shown?.review !== data.review || (shown.inHistory && !data.inHistory)) {
    unmount();
    mounted.set(parentElement, new Workbench(parentElement, data));
  }
  mounted.get(parentElement).receive(data, (action) => setTriggerValue("action", action));
  return unmount;
}

// `spared` is a finding that stays in a view which it has left, until another is chosen.
const FILTERS = { view: "all", search: "", facet: "", cell: "", spared: "" };

class Workbench {
  drawn = {};
  copies = new Map(); // By an action's key: who waits for the report that it brings.
  follow = true; // The next page brings the chosen finding into view.

  constructor(parent, data) {
    this.data = data;
    this.root = parent.appendChild(Object.assign(document.createElement("div"), { className: "wb" }));
    this.root.innerHTML = data.html;
    this.typed = new Records(localStorage, () => this.data);
    this.ofTab = new Records(sessionStorage, () => this.data);
    this.followHistory();
    this.forms = new Forms(this.typed, data.document);
    this.editor = new Editor(this.one("#wb-editor"), this.typed, data, () => this.refreshSoon());
    this.outbox = new Outbox(this.ofTab, `outbox:${data.review}`, {
      post: (action) => this.post(action),
      context: () => {
        this.editor.compareWith(this.editor.text);
        return { review: data.review, edit: this.editor.edit, logged: this.data.logged };
      },
      onLate: (late) => (this.one(".waiting").hidden = !late),
    });
    if (this.outbox.first?.edit) this.editor.compareWith(this.outbox.first.edit.text);
    this.restoreChoices();
    this.listen();
  }

  followHistory() {
    for (const records of [this.typed, this.ofTab]) records.followHistory();
  }

  // What this tab has chosen outlives a reload. The search is kept apart, as typed text is.
  restoreChoices() {
    const { document: id, review } = this.data;
    const kept = JSON.parse(sessionStorage.getItem(`blindspot-view:${id}`));
    const search = this.ofTab.get(`search:${review}`) ?? "";
    this.state = { ...FILTERS, chosen: "", form: "", mode: "read", screen: "", seen: [], ...kept, search };
    // Another revision opens on its whole list: a filter left from the last would hide what is new.
    if (this.state.review !== review) {
      Object.assign(this.state, FILTERS, { review }, this.state.form ? {} : { chosen: "" });
    }
    if (this.data.finding) Object.assign(this.state, FILTERS, { chosen: this.data.finding });
  }

  listen() {
    this.stop = new AbortController();
    const on = (target, name, handler) =>
      target.addEventListener(name, handler, { signal: this.stop.signal, capture: true });
    on(document, "click", (event) => this.click(event));
    on(document, "keydown", (event) => onKey(this, event));
    on(this.root, "input", (event) => this.input(event.target));
    on(this.root, "submit", (event) => {
      event.preventDefault();
      this.submit(event.target, event.submitter?.value);
    });
    on(this.root, "focusout", (event) => this.saveTerms(event.target.form));
    on(window, "storage", () => this.fillForms());
    on(window, "beforeunload", (event) => this.typed.unwritten.size && event.preventDefault());
    // The page holds still while a word is being converted or a button is down.
    const release = () => setTimeout(() => {
      if (!this.held || this.stop.signal.aborted) return;
      this.held = false;
      if (this.behind) this.update();
    });
    on(this.root, "compositionstart", () => (this.held = true));
    on(this.root, "pointerdown", (event) => (this.held ||= !event.button && Boolean(event.target.closest("button"))));
    for (const name of ["compositionend", "pointerup", "pointercancel"]) on(document, name, release);
    listenToStage(this, on);
    this.poll = setInterval(() => this.data.busy && this.refresh(), 900);
  }

  close() {
    this.stop.abort();
    clearInterval(this.poll);
    clearTimeout(this.pause);
    this.outbox.pause();
    this.editor.close();
    this.root.remove();
  }

  one(selector) { return this.root.querySelector(selector); }
  all(selector) { return [...this.root.querySelectorAll(selector)]; }
  finding(id) { return this.all("[data-finding]").find((row) => row.dataset.finding === id); }
  shown() { return this.all("[data-finding]:not([hidden])"); }

  set(changes) {
    Object.assign(this.state, changes);
    const { search, ...choices } = this.state;
    sessionStorage.setItem(`blindspot-view:${this.data.document}`, JSON.stringify(choices));
    if (search) this.ofTab.set(`search:${this.data.review}`, search);
    else this.ofTab.drop(`search:${this.data.review}`);
    arrange(this);
  }

  receive(data, post) {
    const [before, first] = [this.data, !this.post];
    Object.assign(this, { data, post });
    if (data.inHistory !== before.inHistory) this.followHistory();
    if (data.session !== before.session) this.outbox.pause(); // A new server: send it again now.
    this.root.inert = false;
    this.update();
    if (!first) return;
    for (const form of this.all(".terms")) this.saveTerms(form);
    if (!this.editor.matches(data.edit) || (data.superseded && !data.editIsStored)) this.refresh();
  }

  update() {
    this.behind = this.held;
    if (this.held) return;
    const action = this.outbox.settle(this.data.outcome);
    if (action) this.conclude(action, this.data.outcome);
    this.editor.dropIfStored(this.data);
    this.draw();
    this.outbox.resume();
    if (this.outbox.first) return;
    const { leave } = this;
    this.leave = null;
    if (leave) leave();
    else if (!this.editor.matches(this.data.edit)) this.refreshSoon();
  }

  conclude(action, outcome) {
    this.editor.apply(outcome);
    this.copies.get(action.key)?.(outcome);
    this.copies.delete(action.key);
    if (outcome.said && (outcome.failed || !action.quiet)) this.toast(outcome.said, outcome.failed);
    if (outcome.failed) return;
    if (action.form && this.forms.stored(action.form, action.fields) && this.state.form === action.form) {
      this.closeForm(action.form);
    }
    if (outcome.form) this.state.form = outcome.form;
    if (outcome.go) this.leave = () => this.go(outcome.go);
    if (action.do === "accept") this.state.spared = action.id; // Its terms are still to be filled in.
    if (action.do === "restore") Object.assign(this.state, FILTERS, { chosen: action.id });
    this.follow ||= !action.quiet && ["accept", "terms", "apply", "restore", "undo"].includes(action.do);
  }

  // The browser changes the address itself. Every run of the script reads the address that the
  // browser sends, so a change made by the server is lost if another run overtakes it.
  // `from` is the way back, should the server stop before the run ends.
  go(review) {
    const url = new URL(location);
    url.searchParams.set("review", review);
    url.searchParams.delete("finding");
    url.searchParams.set("from", this.data.review);
    this.root.inert = review !== this.data.review;
    history.pushState({}, "", url);
    dispatchEvent(new PopStateEvent("popstate"));
  }

  draw() {
    const page = document.createElement("template");
    page.innerHTML = this.data.html;
    const focus = this.root.contains(document.activeElement) && document.activeElement;
    for (const part of page.content.querySelectorAll("[data-slot]")) {
      const name = part.dataset.slot;
      if (this.drawn[name] !== part.innerHTML) patch(this.one(`[data-slot=${name}]`), part);
      this.drawn[name] = part.innerHTML;
    }
    this.marks = this.data.marks; // Of the notices that are now on the page.
    this.fillForms();
    if (focus && !focus.offsetParent) this.finding(this.state.chosen)?.querySelector(".row").focus({ preventScroll: true });
    else if (focus && focus !== document.activeElement) focus.focus({ preventScroll: true });
    if (focus.id === "wb-editor") this.follow = false; // A late answer must not move the caret.
    if (this.follow && this.state.chosen) reveal(this);
    if (this.follow) this.one(".chosen .terms")?.scrollIntoView({ block: "nearest" });
    this.follow = false;
    for (const news of this.all("[data-news]")) {
      if (this.isNews(news.dataset.news)) news.scrollIntoView({ block: "nearest" });
    }
  }

  isNews(token) {
    return !this.state.seen.includes(token) && this.state.seen.push(token);
  }

  fillForms() {
    for (const form of this.all("form")) {
      if (this.forms.replyWasStored(form)) this.closeForm(form.id);
      this.forms.fill(form);
    }
    // A proposed sign fills an empty field. Beside a person's own words it is only offered.
    for (const offer of this.all("[data-proposal]")) {
      if (this.isNews(offer.dataset.token) && !offer.closest("form").warning_sign.value) this.useProposal(offer);
    }
    if (!this.outbox.first) for (const menu of this.all("select[data-do]")) menu.value = valueFromServer(menu);
    this.set({});
  }

  useProposal(inside) {
    const form = inside.closest("form");
    form.warning_sign.value = inside.closest("[data-proposal]").dataset.proposal;
    this.forms.keep(form.warning_sign);
    this.saveTerms(form);
  }

  closeForm(id) {
    this.forms.discard(id);
    if (this.state.form === id) this.state.form = "";
  }

  cancel(button) {
    this.closeForm(button.form.id);
    this.open("");
  }

  choose(id) {
    if (this.finding(id)?.hidden) this.set(FILTERS);
    this.set({ chosen: id, spared: "" });
    if (id) reveal(this);
  }

  // Brings the server the text, and fetches the page. Any waiting action does both already.
  refresh() {
    if (!this.outbox.first && !this.root.inert) this.outbox.add({ do: "refresh" });
  }

  refreshSoon() {
    clearTimeout(this.pause);
    this.pause = setTimeout(() => this.editor.matches(this.data.edit) || this.refresh(), 400);
  }

  toast(text, failed) {
    const toast = this.one(".toast");
    if (!toast) return;
    Object.assign(toast, { textContent: text, hidden: false, className: `toast ${failed ? "bad" : ""}` });
    clearTimeout(this.fading);
    if (!failed) this.fading = setTimeout(() => (toast.hidden = true), 4000);
  }

  input(field) {
    if (field.id === "wb-editor") {
      this.editor.typed();
      this.editor.dropIfStored(this.data);
      this.refreshSoon();
    } else if (field.form) this.forms.keep(field);
    else if (field.dataset.do) this.act(field.dataset.do, this.state.chosen, field.value);
    this.set({ "wb-search": { search: field.value }, "wb-facet": { facet: field.value } }[field.id]);
  }

  submit(form, value = "", quiet = false) {
    const fields = Object.fromEntries(new FormData(form));
    if (form.look_again?.validity.badInput) { // Half a date leaves the stored one as it is.
      fields.look_again = form.look_again.defaultValue;
    }
    this.outbox.add({
      do: form.dataset.do,
      id: form.closest("[data-finding]")?.dataset.finding ?? "",
      value,
      fields,
      form: "stays" in form.dataset ? "" : form.id,
      quiet,
      marks: this.marks,
    });
  }

  // A risk's terms look saved as they stand, so they are saved as the person moves on.
  saveTerms(form) {
    if (form?.matches(".terms") && this.forms.isUnsaved(form.id)) this.submit(form, "", true);
  }

  click(event) {
    const link = event.target.closest("[data-testid=stPageLink-NavLink]");
    if (link && this.outbox.first && this.one(".waiting").hidden) { // Waiting actions arrive first.
      event.preventDefault();
      event.stopPropagation();
      this.leave = () => link.click();
    }
    const menu = this.one(".menu");
    if (menu && !event.target.closest(".menu summary")) menu.open = false;
    if (!this.root.contains(event.target)) return;
    this.one(".toast").hidden = true;
    const target = event.target.closest("button, mark");
    if (!target) return;
    const { do: name, value = "", view, cell, mode, form, pin, ids, local } = target.dataset;
    const id = target.closest("[data-id]")?.dataset.id ?? target.closest("[data-finding]")?.dataset.finding ?? "";
    if (name === "apply" && this.outbox.actions.some((one) => one.do === name && one.id === id)) return;
    if (name) this.act(name, id, value);
    else if (local) this[local](target);
    else if (view) this.set({ view, cell: "", spared: "" });
    else if (cell) this.set(cell === this.state.cell ? { cell: "", view: "all" } : { cell, view: "open", spared: "" });
    else if (mode) this.switchTo(mode);
    else if (form !== undefined) this.open(form);
    else if (target.matches(".row")) this.choose(id === this.state.chosen ? "" : id);
    else if (pin || ids) {
      const under = (pin ?? ids).split(" ");
      this.choose(under[(under.indexOf(this.state.chosen) + 1) % under.length]);
      this.finding(this.state.chosen).querySelector(".row").focus({ preventScroll: true });
    }
  }

  act(name, id, value) {
    if (name === "review_again") this.set({ mode: "read" });
    const fields = name === "dialog" ? { shown: this.shown().map((row) => row.dataset.finding).join(" ") } : {};
    this.outbox.add({ do: name, id, value, fields, marks: this.marks });
  }

  switchTo(mode) {
    this.set({ mode });
    if (mode === "edit") this.one("#wb-editor").focus();
    reveal(this);
  }

  open(id) {
    this.set({ form: id === this.state.form ? "" : id });
    const form = this.state.form && document.getElementById(id);
    if (!form) return this.finding(this.state.chosen)?.querySelector(".row").focus();
    form.elements[0].focus();
    form.scrollIntoView({ block: "nearest" });
  }

  present(button) { onStageClick(this, button); }

  clear() { this.set(FILTERS); }

  // The clipboard is claimed during the click, as Safari demands, and filled when the report comes.
  async copy(button) {
    const answer = new Promise((resolve) => this.copies.set(this.outbox.add({ do: "copy" }), resolve));
    const report = answer.then(({ copy, failed }) => (failed ? Promise.reject() : new Blob([copy], { type: "text/plain" })));
    try {
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": report })]);
      this.toast(button.dataset.said);
    } catch { // The browser refuses the clipboard, so the text is shown to copy by hand.
      if (!(await answer).failed) this.act("dialog", "", "share");
    }
  }

  download() { saveFile(this.data.name, this.one("#wb-editor").value); }
}
