// The public API. A key is kept for this tab only.

export const useKey = (key) => sessionStorage.setItem("key", key);

export async function send(path, options = {}) {
  const key = sessionStorage.getItem("key");
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("Wayvane does not answer. Is the server running?");
  });
  if (response.ok) return response;
  const { status, statusText } = response;
  const problem = await response.json().catch(() => ({ detail: `${status} ${statusText}` }));
  const detail = status === 401 ? "This needs a key. Enter it at the top of the page." : problem.detail;
  throw Object.assign(new Error(detail), { status });
}

export const get = async (path) => (await send(path)).json();

export async function post(path, fields = {}) {
  const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== ""));
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(given) };
  return (await send(path, options)).json();
}

export const stored = async (kind) => (await get(`data?kind=${kind}`))[0].entries;

export async function example(path) {
  const { paths } = await get("openapi.json");
  return paths[path].post.requestBody.content["application/json"].examples.demo.value;
}
