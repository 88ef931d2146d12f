// What the browser keeps for the workbench. Each record names its review, so that it can be dropped
// when its document is deleted (tidy.js).
class Records {
  unwritten = new Map(); // What the browser had no room for.

  // `page` gives the latest data from the server.
  constructor(storage, page) {
    Object.assign(this, { storage, page });
  }

  key(name) { return this.page().prefix + name; }

  get(name) {
    return this.unwritten.get(name) ?? JSON.parse(this.storage.getItem(this.key(name)))?.value;
  }

  set(name, value) {
    const { review, inHistory } = this.page();
    try {
      this.storage.setItem(this.key(name), JSON.stringify({ review, inHistory, value }));
      this.unwritten.delete(name);
    } catch {
      this.unwritten.set(name, value);
    }
  }

  drop(name) {
    this.unwritten.delete(name);
    this.storage.removeItem(this.key(name));
  }

  // Every record, as [name, record].
  all() {
    const prefix = this.key("");
    const keys = Object.keys(this.storage).filter((key) => key.startsWith(prefix));
    return keys.sort().map((key) => [key.slice(prefix.length), JSON.parse(this.storage.getItem(key))]);
  }

  // An example enters the history when it is first triaged, and from then on it can be deleted.
  // It then opens as it was shipped, under the same id, with nothing of what was typed.
  followHistory() {
    for (const [name, { review, inHistory, value }] of this.all()) {
      if (review !== this.page().review || inHistory === this.page().inHistory) continue;
      if (inHistory) this.drop(name);
      else this.set(name, value);
    }
  }
}
