// A table that the API fills a page at a time.

import { get } from "./api.js";
import { byId, fillRows } from "./dom.js";
import { action } from "./feedback.js";

/** Returns `load(parameters, whenEmpty)`. The page needs a button with the id "more". */
export function pagedTable(body, path, toRow) {
  const more = byId("more");
  let latest;

  async function fetchPage(listing) {
    const page = await get(path, { ...listing.parameters, cursor: listing.cursor });
    // An answer to an earlier search must not replace a later one.
    if (listing !== latest) return;
    listing.rows.push(...page.items.map(toRow));
    listing.cursor = page.next_cursor;
    fillRows(body, listing.rows, listing.whenEmpty);
    more.hidden = !page.next_cursor;
  }

  more.addEventListener(
    "click",
    action(() => fetchPage(latest)),
  );
  return (parameters, whenEmpty) => {
    latest = { parameters, whenEmpty, rows: [] };
    return fetchPage(latest);
  };
}

/** Call `load(values)` now and as the form changes, and keep its values in the address. */
export function followFilters(form, load, delayMs = 200) {
  for (const [name, value] of new URLSearchParams(location.search)) {
    if (form.elements[name]) form.elements[name].value = value;
  }
  const apply = () => {
    const given = [...new FormData(form)].filter(([, value]) => value.trim());
    // What is searched for names patients, so it stays out of the browser's history.
    const query = new URLSearchParams(given.filter(([name]) => name !== "q"));
    history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
    return load(Object.fromEntries(given));
  };
  let timer;
  form.addEventListener("input", ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(apply, target.type === "search" ? delayMs : 0);
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  apply();
  return apply;
}
