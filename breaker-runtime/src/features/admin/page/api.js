// Requests, and the token that they carry.

const PATIENCE_MS = 5000;

/** A link may carry the token as `#token=...`, which no server ever sees. */
function takeTokenFromLink() {
  if (!location.hash.startsWith("#token=")) return;
  // Unlike `decodeURIComponent`, this takes a stray `%` as it is.
  const link = new URLSearchParams(location.hash.slice(1).replace(/[+&]/g, encodeURIComponent));
  sessionStorage.breakerToken = link.get("token").trim();
  history.replaceState(null, "", location.pathname + location.search);
}

/** An error has `status` only if the answer came from the API itself. */
async function request(method, route, parameters) {
  const url = `${location.origin}${location.pathname.replace(/\/+$/, "")}/api/${route}?${new URLSearchParams(parameters)}`;
  const token = sessionStorage.breakerToken;
  // A header can carry only visible ASCII, so a token with anything else is a wrong one.
  const headers = /^[!-~]+$/.test(token ?? "") ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(url, { method, headers, signal: AbortSignal.timeout(PATIENCE_MS) }).catch((error) => {
    throw new Error(error.name === "TimeoutError" ? "the server is not answering" : "the server cannot be reached");
  });
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  if (response.status < 500 && typeof body?.error === "string") {
    throw Object.assign(new Error(body.error), { status: response.status });
  }
  throw new Error(response.ok ? "the answer was not the API's" : `the answer was ${response.status} ${response.statusText}`.trim());
}
