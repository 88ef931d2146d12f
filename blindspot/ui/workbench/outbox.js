// The actions that the server has not answered yet. Only the first is ever on its way, so they
// arrive in order. It is sent until its outcome comes, also after a reload or a restart, and
// delivery.py knows a repeat by its key.
const FIRST_WAIT = 1500;
const LONGEST_WAIT = 30_000;

class Outbox {
  // `context` gives what goes with an action when it first leaves. `onLate` hears of a long wait.
  constructor(records, name, { post, context, onLate }) {
    Object.assign(this, { records, name, post, context, onLate });
    this.actions = records.get(name) ?? [];
  }

  get first() { return this.actions[0]; }

  add(action) {
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.actions.push({ ...action, key });
    this.store();
    this.resume();
    return key;
  }

  // Sends the first action, unless it is on its way.
  resume() {
    if (this.first && !this.timer) this.send();
  }

  // A repeat makes Streamlit start the page again, so each waits twice as long as the last.
  // At a fixed pace, a slow server would never finish one.
  send(wait = FIRST_WAIT) {
    this.pause();
    if (!this.first.edit) Object.assign(this.first, this.context());
    this.store();
    this.post({ ...this.first });
    this.onLate(wait > 2 * FIRST_WAIT);
    this.timer = setTimeout(() => this.send(Math.min(2 * wait, LONGEST_WAIT)), wait);
  }

  pause() {
    clearTimeout(this.timer);
    this.timer = null;
  }

  // Takes out the action that this outcome answers, if it is still waiting.
  settle(outcome) {
    if (!this.first || this.first.key !== outcome?.key) return null;
    const action = this.actions.shift();
    this.pause();
    this.onLate(false);
    // An action that leaves the page is not made again by the second half of a double click.
    if (outcome.go) this.actions = this.actions.filter((other) => other.do !== action.do);
    this.store();
    return action;
  }

  store() {
    if (this.first) this.records.set(this.name, this.actions);
    else this.records.drop(this.name);
  }
}
