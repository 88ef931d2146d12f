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

let offering;

export default function ({ data, setTriggerValue }) {
  if (!window.blindspotBackup) {
    window.blindspotBackup = true;
    document.addEventListener("input", ({ target }) => {
      const key = data.fields.find((name) => target.closest(`.st-key-${name}`));
      if (key) keep(key, target.value);
    });
  }
  dropStored(data.stored);

  // A new session is offered the copy until it answers. What is typed from now on reaches it
  // in the usual way.
  clearInterval(offering);
  if (data.wanted && Object.keys(read()).length) {
    const offer = () => setTriggerValue("copy", read());
    offering = setInterval(offer, 1000);
    offer();
  }
  return () => clearInterval(offering);
}
