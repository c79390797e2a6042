// Calls to the REST API, as the signed-in user.

const TIMEOUT_MS = 20_000;
const REFUSALS = [400, 403, 404, 409, 413];

/** `kind` is "offline" or "signed-out", which may pass, or "refused", which will not. */
class ApiError extends Error {
  constructor(kind, message = kind) {
    super(message);
    this.kind = kind;
  }
}

// Read on every call, because signing in again in another tab changes it.
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";

/** The body that gives the class of this `name`, or none. Its id outlasts a change of name. */
export const answerWith = (name, classes) => ({
  label: name,
  class_id: classes.find((each) => each.name === name)?.id,
});

/** GET `path`, or POST `body` to it. */
export async function api(path, body) {
  let response, reply;
  try {
    response = await fetch(`/api/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: {
        "Content-Type": "application/json",
        "X-CSRFToken": csrfToken(),
        "X-Page-User": document.body.dataset.user,
      },
      body: body && JSON.stringify(body),
      keepalive: true,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    reply = response.status === 204 ? {} : await response.json();
  } catch {
    throw new ApiError("offline");
  }
  if (response.ok) return reply;
  if (response.status === 401 || reply.detail?.startsWith("CSRF")) throw new ApiError("signed-out");
  if (REFUSALS.includes(response.status)) throw new ApiError("refused", reply.detail);
  throw new ApiError("offline");
}
