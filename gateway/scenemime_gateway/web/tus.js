// Sends one file by tus 1.0, and goes on by itself after a lost connection.

import { Problem, authorization, get, pause, request } from "./api.js";
import { checkReadable } from "./files.js";

const TUS = { "Tus-Resumable": "1.0.0" };
const CHUNK_BYTES = 32 << 20;
const STALL_MS = 20_000;
/** The server reads a whole file before it answers for the last of it. */
const CHECK_MS = 330_000;
const RETRY_MS = 2000;

const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));

/**
 * With a `key` that the server knows, that upload goes on. `report` hears of its `id`, the bytes `received`, and
 * the `trouble` that it is waiting out. Throws if the file is refused; returns early if `signal` aborts.
 */
export async function upload(file, metadata, key, report, signal) {
  const pairs = Object.entries(metadata).map(([name, value]) => `${name} ${base64(value)}`);
  const headers = { ...TUS, "Upload-Length": file.size, "Upload-Metadata": pairs.join(), "Idempotency-Key": key };
  let id;
  while (!signal.aborted) {
    try {
      id ??= (await request("POST", "/v1/uploads", { headers })).json.id;
      report({ id });
      return await sendRest(`/v1/uploads/${id}`, file, report, signal);
    } catch (error) {
      if (signal.aborted) return;
      if (id && [410, 422].includes(error.status)) throw new Error((await get(`/v1/uploads/${id}`)).error);
      if (id && error.status === 404) throw new Error(`${file.name}: its upload has been removed`);
      if (!(error.passing || (id && error.status === 409))) throw error;
      await checkReadable(file);
      report({ trouble: error.message });
      await pause(RETRY_MS);
    }
  }
}

async function sendRest(url, file, report, signal) {
  let offset = Number((await request("HEAD", url, { headers: TUS })).headers.get("Upload-Offset"));
  report({ received: offset, trouble: null });
  while (offset < file.size && !signal.aborted) offset = await sendChunk(url, file, offset, report, signal);
}

/** By XMLHttpRequest, since `fetch` tells nothing of a body's progress. Resolves to the new offset. */
function sendChunk(url, file, offset, report, signal) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    const abort = () => sending.abort();
    let watchdog;
    const allow = (ms) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(abort, ms);
    };
    sending.open("PATCH", url);
    const headers = { "Upload-Offset": offset, "Content-Type": "application/offset+octet-stream" };
    for (const pair of Object.entries({ ...authorization(), ...TUS, ...headers })) sending.setRequestHeader(...pair);
    sending.upload.onprogress = ({ loaded }) => {
      allow(offset + loaded === file.size ? CHECK_MS : STALL_MS);
      report({ received: offset + loaded });
    };
    sending.onloadend = () => {
      clearTimeout(watchdog);
      signal.removeEventListener("abort", abort);
      if (sending.status === 204) resolve(Number(sending.getResponseHeader("Upload-Offset")));
      else reject(new Problem(sending.status, sending.responseText));
    };
    signal.addEventListener("abort", abort);
    allow(STALL_MS);
    sending.send(file.slice(offset, offset + CHUNK_BYTES));
  });
}
