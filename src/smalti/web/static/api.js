// The server's HTTP API.

import { t } from "./language.js";

export class ApiError extends Error {
  /** `status` is 0 where the server could not be reached. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function send(method, path, { query = {}, body, signal } = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const isJson = body !== undefined && !(body instanceof Blob);
  let response;
  try {
    response = await fetch(`/api${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`, {
      method,
      signal,
      body: isJson ? JSON.stringify(body) : body,
      headers: isJson ? { "Content-Type": "application/json" } : {},
    });
  } catch (error) {
    throw signal?.aborted ? error : new ApiError(t("unreachable"), 0);
  }
  if (response.status === 401) location.reload();
  if (response.ok) return response;
  const described = await response.json().catch(() => null);
  throw new ApiError(described?.error?.message ?? response.statusText, response.status);
}

async function ask(method, path, options) {
  const response = await send(method, path, options);
  return response.status === 204 ? null : response.json();
}

export const api = {
  get: (path, query) => ask("GET", path, { query }),
  post: (path, body, query) => ask("POST", path, { body, query }),
  put: (path, body, query) => ask("PUT", path, { body, query }),
  delete: (path, query) => ask("DELETE", path, { query }),
};

export const runPath = (runId) => `/runs/${encodeURIComponent(runId)}`;

/** Calls `onEvent` with each of a run's events from its first, and returns when the run rests. */
export async function followRun(runId, signal, onOpen, onEvent) {
  const response = await send("GET", `${runPath(runId)}/events`, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const broken = (error) => Promise.reject(signal.aborted ? error : new ApiError(t("unreachable"), 0));
  onOpen();
  for (let unread = "", piece; !(piece = await reader.read().catch(broken)).done; ) {
    const lines = (unread + piece.value).split("\n");
    unread = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) onEvent(JSON.parse(line.slice(6)));
  }
}
