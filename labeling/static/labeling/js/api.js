// Calls to the REST API, as the signed-in user.

const TIMEOUT_MS = 20_000;

/** `kind` is "offline" or "signed-out", which may pass, or "refused", which will not. */
export class ApiError extends Error {
  constructor(kind, message = kind) {
    super(message);
    this.kind = kind;
  }
}

// Read on every call, because signing in again in another tab changes it.
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";

/** GET `path`, or POST `body` to it. */
export async function api(path, body) {
  let response, reply;
  try {
    response = await fetch(`/api/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
      body: body && JSON.stringify(body),
      keepalive: true,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    reply = await response.json();
  } catch {
    throw new ApiError("offline");
  }
  if (response.ok) return reply;
  if ([401, 403].includes(response.status)) throw new ApiError("signed-out");
  if ([400, 404, 409, 413].includes(response.status)) throw new ApiError("refused", reply.detail);
  throw new ApiError("offline");
}
