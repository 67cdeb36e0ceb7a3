// The server's HTTP API.

import { parse } from "./json.js";
import { t } from "./language.js";
import { saidAsError } from "./messages.js";

export class ApiError extends Error {
  /** `status` is 0 where the server could not be reached. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function urlOf(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => ![undefined, null, ""].includes(value));
  return `/api${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

function refusal(status, body) {
  if (status === 401) location.reload();
  let message = `HTTP ${status}`;
  try {
    message = parse(body).error.message;
  } catch {
    // A proxy's own page.
  }
  return new ApiError(saidAsError(message, status === 404 ? "not_there" : status < 500 ? "not_taken" : "went_wrong"), status);
}

async function send(method, url, { body, signal } = {}) {
  let response;
  try {
    const headers = body === undefined ? {} : { "Content-Type": "application/json" };
    response = await fetch(url, { method, signal, headers, body: JSON.stringify(body) });
  } catch (error) {
    throw signal?.aborted ? error : new ApiError(t("unreachable"), 0);
  }
  if (response.ok) return response;
  throw refusal(response.status, await response.text());
}

async function ask(method, path, query, body) {
  const response = await send(method, urlOf(path, query), { body });
  return response.status === 204 ? null : parse(await response.text());
}

export const api = {
  get: (path, query) => ask("GET", path, query),
  post: (path, body, query) => ask("POST", path, query, body),
  put: (path, body, query) => ask("PUT", path, query, body),
  patch: (path, body) => ask("PATCH", path, {}, body),
  delete: (path, query) => ask("DELETE", path, query),
};

export const runPath = (runId) => `/runs/${encodeURIComponent(runId)}`;

/** It asks first, or a refusal would be saved as the file. */
export async function download(url) {
  await (await send("GET", url)).body.pipeTo(new WritableStream());
  Object.assign(document.createElement("a"), { href: url, download: "" }).click();
}

/** `fetch` cannot tell how much has been sent. */
export function upload(file, folder, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onerror = () => reject(new ApiError(t("unreachable"), 0));
    request.onload = () => (request.status === 201 ? resolve(parse(request.response)) : reject(refusal(request.status, request.response)));
    request.open("POST", urlOf("/files", { name: file.name, folder }));
    request.send(file);
  });
}

/** Calls `onEvent` with each of a run's events from its first, and returns when the run rests. */
export async function followRun(runId, signal, onOpen, onEvent) {
  const response = await send("GET", urlOf(`${runPath(runId)}/events`), { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const broken = (error) => Promise.reject(signal.aborted ? error : new ApiError(t("unreachable"), 0));
  onOpen();
  for (let unread = "", piece; !(piece = await reader.read().catch(broken)).done; ) {
    const lines = (unread + piece.value).split("\n");
    unread = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) onEvent(parse(line.slice(6)));
  }
}

/** Calls `step` again and again while the page is seen, until it gives true or the page is left. */
export async function poll(signal, milliseconds, step) {
  const passOver = (error) => (error instanceof ApiError ? false : Promise.reject(error));
  do {
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
  } while (!signal.aborted && (document.hidden || !(await step().catch(passOver))));
}
