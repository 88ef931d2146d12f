// What is typed into the forms. A field's text is kept from its first key until the server has
// stored that very text, or the person cancels.
class Forms {
  lastStored = new Map(); // By form: the reply that the history last held.

  constructor(records, documentId) {
    Object.assign(this, { records, documentId });
  }

  name(formId) { return `form:${this.documentId}:${formId}`; }
  kept(formId) { return this.records.get(this.name(formId)) ?? {}; }
  isUnsaved(formId) { return Object.keys(this.kept(formId)).length > 0; }

  keep(field, value = field.value) {
    const formId = field.form.id;
    this.records.set(this.name(formId), { ...this.kept(formId), [field.name]: value });
  }

  // Lets go of the fields that still read as they were stored, and says whether that was all.
  stored(formId, fields) {
    const left = Object.entries(this.kept(formId)).filter(([name, value]) => value !== fields[name]);
    if (left.length) this.records.set(this.name(formId), Object.fromEntries(left));
    else this.records.drop(this.name(formId));
    return !left.length;
  }

  discard(formId) {
    this.records.drop(this.name(formId));
    document.getElementById(formId)?.reset();
  }

  // A reply is stored only with its answer. Says whether this form's text has now been.
  replyWasStored(form) {
    const { stored } = form.dataset;
    if (this.lastStored.get(form.id) === stored) return false;
    this.lastStored.set(form.id, stored);
    return Boolean(stored) && this.kept(form.id).reply?.trim().split(/\s+/).join(" ") === stored;
  }

  // Shows the kept text, or else the server's. The field that has the caret is never reset.
  fill(form) {
    const kept = this.kept(form.id);
    for (const field of form.querySelectorAll("[name]")) {
      if (!(field.name in kept) && field === document.activeElement) continue;
      const value = kept[field.name] ?? valueFromServer(field);
      if (field.value !== value) field.value = value;
    }
  }
}

function valueFromServer(field) {
  return field.defaultValue ?? field.querySelector("[selected]")?.value ?? "";
}
