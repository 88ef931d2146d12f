// Lists the browser's records for browser_storage.py, and drops those that it finds spent.
const reported = new WeakMap();

export default function ({ parentElement, data, setStateValue }) {
  const spent = new Map(data.spent.map((one) => [one.name, one]));
  const left = [];
  for (const storage of [localStorage, sessionStorage]) {
    const records = new Records(storage, () => data);
    for (const [name, { review, inHistory, value }] of records.all()) {
      if (review === data.showing) continue;
      const text = name.startsWith("edit:") ? value.text : null;
      // An edit that has grown since the server saw it is asked about again.
      if (spent.get(name)?.review === review && spent.get(name).text === text) records.drop(name);
      else left.push({ name, review, inHistory, text });
    }
  }
  // Each report runs the script again, so there is none without news.
  if (left.length && JSON.stringify(left) !== reported.get(parentElement)) {
    reported.set(parentElement, JSON.stringify(left));
    setStateValue("records", left);
  }
}
