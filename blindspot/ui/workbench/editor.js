// The draft's text, which the browser owns. A page from the server never replaces it: an action's
// outcome brings small changes, and those are made around whatever was typed in the meantime.
const TYPED = -1;

class Editor {
  // All tabs on a review share one edit, so that none overwrites what another has kept.
  constructor(field, records, data, onShared) {
    Object.assign(this, { field, records, name: `edit:${data.review}` });
    const { text, base } = records.get(this.name) ?? data.edit;
    field.value = this.text = text;
    this.base = base;
    this.tabs = new BroadcastChannel(records.key(this.name));
    this.tabs.onmessage = ({ data: edit }) => {
      if (field.value !== edit.text) field.value = edit.text;
      this.base = edit.base;
      this.follow();
      onShared();
    };
  }

  get edit() { return { text: this.text, base: this.base }; }

  matches(edit) { return edit.text === this.text && edit.base === this.base; }

  // From now on, `origins` says where each character stood in `sent`, or that it was TYPED since.
  compareWith(sent) {
    this.origins = Array.from({ length: sent.length }, (_, at) => at);
    this.text = sent;
    this.follow();
  }

  // Takes in one change to the field, as one range that was replaced.
  follow() {
    const [was, now] = [this.text, this.field.value];
    this.text = now;
    if (!this.origins || was === now) return;
    const most = Math.min(was.length, now.length);
    let [head, tail] = [0, 0];
    while (head < most && was[head] === now[head]) head++;
    while (head + tail < most && was.at(-1 - tail) === now.at(-1 - tail)) tail++;
    const typed = Array(now.length - head - tail).fill(TYPED);
    this.origins = this.origins.slice(0, head).concat(typed, this.origins.slice(was.length - tail));
  }

  typed() {
    this.follow();
    this.keep();
  }

  // Makes an outcome's changes. Words typed inside a replaced range come to stand after it.
  apply({ splices, base }) {
    const { origins, field, text } = this;
    this.origins = null;
    if (base === null) return;
    for (const [start, end, words] of splices.toReversed()) {
      const first = origins.findIndex((origin) => origin >= start);
      const from = first < 0 ? origins.length : first;
      const to = Math.max(from, origins.findLastIndex((origin) => origin >= start && origin < end) + 1);
      const typed = text.slice(from, to).split("").filter((_, at) => origins[from + at] === TYPED).join("");
      const caretWasInside = field.selectionStart > from && field.selectionStart <= to;
      field.setRangeText(words + typed, from, to, caretWasInside ? "end" : "preserve");
    }
    this.base = base;
    this.typed();
  }

  keep() {
    this.records.set(this.name, this.edit);
    this.tabs.postMessage(this.edit);
  }

  // The copy goes once the server says that the history or the file holds this very text.
  dropIfStored({ edit, editIsStored }) {
    if (editIsStored && this.records.get(this.name)?.text === edit.text) this.records.drop(this.name);
  }

  close() { this.tabs.close(); }
}
