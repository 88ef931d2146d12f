// Keeps what is typed on the start page in this tab's own storage, until the server has stored it.
const ITEM = "blindspot-start";

const read = () => JSON.parse(sessionStorage.getItem(ITEM)) ?? {};

function write(copy) {
  if (Object.keys(copy).length) sessionStorage.setItem(ITEM, JSON.stringify(copy));
  else sessionStorage.removeItem(ITEM);
}

function keep(key, text) {
  const copy = read();
  delete copy[key]; // So that what was typed last comes last.
  write(copy); // If the text is too big to keep, no older one must come back in its place.
  if (text) write({ ...copy, [key]: text });
}

async function hash(text) {
  const bytes = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function dropStored(stored) {
  for (const [key, text] of Object.entries(read())) {
    if (stored[key] && stored[key] === (await hash(text)) && read()[key] === text) keep(key, "");
  }
}

// What a session of the server may lack: the copy as it stood when that session began.
const lacking = (window.blindspotLacking ??= { session: "", copy: {} });
const field = (key) => document.querySelector(`.st-key-${key} :is(input, textarea)`);

export default function ({ data, setTriggerValue }) {
  if (!lacking.session) {
    document.addEventListener("input", ({ target }) => {
      const key = data.fields.find((name) => field(name) === target);
      if (!key) return;
      delete lacking.copy[key];
      keep(key, target.value);
    });
  }
  if (lacking.session !== data.session) Object.assign(lacking, { session: data.session, copy: read() });
  dropStored(data.stored);

  // It is offered until the session answers. Text that stands in its field gets there by itself.
  function offer() {
    for (const [key, text] of Object.entries(lacking.copy)) {
      if (field(key)?.value === text) delete lacking.copy[key];
    }
    if (Object.keys(lacking.copy).length) setTriggerValue("copy", { ...lacking.copy });
    else clearInterval(lacking.timer);
  }
  clearInterval(lacking.timer);
  if (data.wanted) {
    lacking.timer = setInterval(offer, 1000);
    offer();
  }
  return () => clearInterval(lacking.timer);
}
