// The public API. A key is kept for this tab only.

import { filled } from "./address.js";
import { language, t } from "./language.js";

export const key = () => sessionStorage.getItem("key");
export const useKey = (text) => sessionStorage.setItem("key", text);

export const query = (values) => new URLSearchParams(Array.isArray(values) ? values : filled(values));

export async function send(path, options = {}) {
  const headers = { ...options.headers, "Accept-Language": language, ...(key() && { Authorization: `Bearer ${key().replace(/[^ -~]/g, "?")}` }) };
  const response = await fetch(path, { ...options, headers }).catch(async () => {
    throw new Error(await whyUnsent(options.body));
  });
  if (response.ok) return response;
  const { status, statusText } = response;
  const problem = await response.json().catch(() => ({ detail: `${status} ${statusText}` }));
  if (status === 401) problem.detail = key() ? t("That key is wrong.") : t("This needs a key. Enter it at the top of the page.");
  throw Object.assign(new Error(problem.detail), { status, problem });
}

async function whyUnsent(body) {
  if (!(await fetch("health").catch(() => false))) return t("Wayvane does not answer. Is the server running?");
  if (body instanceof File) return t("The file could not be sent. If it has changed since you chose it, choose it again.");
  return t("The request was cut off. Try again.");
}

export const get = async (path) => (await send(path)).json();
export const upload = (path, options, body) => send(`${path}?${query(options)}`, { method: "POST", body });

export async function post(path, fields = {}, method = "POST") {
  const options = { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(filled(fields)) };
  return (await send(path, options)).json();
}

export const stored = async (kind) => (await get(`data?kind=${kind}`))[0].entries;
export const busiest = async (kind) => (await stored(kind)).sort((a, b) => b.rows - a.rows);
export const may = async (role) => (await get("access")).roles.includes(role);

export async function example(path) {
  const { paths } = await get("openapi.json");
  return paths[path].post.requestBody.content["application/json"].examples.demo.value;
}
