// Where other machines reach this service.

import { get } from "./api.js";

const isLoopback = (url) => /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/.test(url.hostname);

/** The gateway's `origin`, whether that is `local` to the server's machine, and the gRPC address of `policies`. */
export async function addresses() {
  const service = await get("/v1/service");
  const url = new URL(isLoopback(location) && service.public_url ? service.public_url : location.origin);
  return { origin: url.origin, local: isLoopback(url), policies: `${url.hostname}:${service.policy_port}` };
}
