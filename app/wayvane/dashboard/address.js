// All that a page shows follows from its address, such as #fares/calendar?route=PEK+SHA. So links and Back work.

export function address() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const [page, view] = path.split("/");
  return { path, page, view, asked: Object.fromEntries(new URLSearchParams(query)) };
}

export const filled = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value !== "" && value != null));

export function link(values, path = address().path) {
  const query = String(new URLSearchParams(filled(values)));
  return `#${path}${query && "?"}${query}`;
}

export const reopen = () => dispatchEvent(new HashChangeEvent("hashchange"));

export function go(values) {
  if (link(values) === location.hash) reopen();
  else location.hash = link(values);
}

/** Writes the defaults that a page chose into its address, unless the user has moved on from `asked`. */
export function pin(asked, defaults) {
  if (link(asked) === link(address().asked)) history.replaceState(null, "", link(Object.assign(asked, defaults)));
}
