// The gateway's REST routes. The token lies in this origin's storage and travels in a header, never in a cookie.

const TOKEN = "scenemime-token";
const TIMEOUT_MS = 60_000;

export const token = () => localStorage.getItem(TOKEN);
export const authorization = () => ({ Authorization: `Bearer ${token()}` });
export const signOut = () => localStorage.removeItem(TOKEN);

/** A request that did not succeed. Its status is 0 if no reply came. */
export class Problem extends Error {
  constructor(status, body = "") {
    super(detail(body) ?? (status ? `the server answered with status ${status}` : "the server cannot be reached"));
    this.status = status;
  }

  /** Whether the same request may work later. */
  get passing() {
    return [0, 408, 502, 503, 504].includes(this.status);
  }
}

function detail(body) {
  try {
    return JSON.parse(body).detail;
  } catch {
    return undefined;
  }
}

/** The reply's headers and JSON. Throws a Problem. */
export async function request(method, path, { body, headers, timeout = TIMEOUT_MS } = {}) {
  const options = {
    method,
    headers: { ...(token() && authorization()), ...(body && { "Content-Type": "application/json" }), ...headers },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(timeout),
  };
  let reply, text;
  try {
    reply = await fetch(path, options);
    text = await reply.text();
  } catch {
    throw new Problem(0);
  }
  if (!reply.ok) throw new Problem(reply.status, text);
  return { headers: reply.headers, json: text ? JSON.parse(text) : null };
}

export const get = async (path) => (await request("GET", path, { timeout: 15_000 })).json;
export const post = async (path, body, headers) => (await request("POST", path, { body, headers })).json;
export const put = async (path, body) => (await request("PUT", path, { body })).json;
export const remove = (path) => request("DELETE", path);

/** Keep the token, given itself or an invitation's code. */
export async function signIn(code) {
  localStorage.setItem(TOKEN, (await post("/v1/sign-in", { code })).token);
}

/** An address of a job's file, or of all of them as a zip, that needs no header. */
export const linkTo = async (job, path = "") => (await post(`/v1/jobs/${job}/links`, { path })).url;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
