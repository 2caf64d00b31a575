// Addresses are relative, so that the pages work wherever the application is mounted.

const ANSWER_SECONDS = 20;
const SILENCE_SECONDS = 30;

export class ApiError extends Error {
  /** A status of 0 is a lost connection. */
  constructor({ status = 0, code = "offline", detail = "" } = {}) {
    super(detail);
    Object.assign(this, { status, code });
  }

  /** The same request may well work in a moment. A proxy answers 502 to 504 while a server restarts. */
  get isPassing() {
    return this.status === 0 || (this.status >= 502 && this.code !== "model");
  }
}

export const newId = () =>
  [...crypto.getRandomValues(new Uint8Array(12))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

async function online(work) {
  try {
    return await work;
  } catch {
    throw new ApiError();
  }
}

export class Api {
  token = null;
  /** Called on a 401. It returns whether it has set a new token. */
  renew = async () => false;

  async get(address) {
    return online((await this.#request(address, { signal: AbortSignal.timeout(ANSWER_SECONDS * 1000) })).json());
  }

  async post(address, body = {}) {
    const response = await this.#request(address, { method: "POST", body: JSON.stringify(body) });
    return response.status === 204 ? null : online(response.json());
  }

  /** `null` if it is still as it was at `version`. */
  async getIfChanged(address, version) {
    const headers = version ? { "If-None-Match": version } : {};
    const response = await this.#request(address, { headers, signal: AbortSignal.timeout(ANSWER_SECONDS * 1000) });
    return response.status === 304 ? null : { version: response.headers.get("ETag"), body: await online(response.json()) };
  }

  /** Hand a turn's events to `hear`, and return the last. EventSource can send neither a body nor a header. */
  async stream(address, body, hear) {
    const request = { method: "POST", body: JSON.stringify(body), headers: { Accept: "text/event-stream" } };
    const reader = (await this.#request(address, request)).body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ""; ; ) {
      const watchdog = setTimeout(() => reader.cancel(), SILENCE_SECONDS * 1000);
      const { value, done } = await online(reader.read()).finally(() => clearTimeout(watchdog));
      if (done) throw new ApiError();
      const lines = (rest + value).split("\n");
      rest = lines.pop();
      for (const line of lines.filter((each) => each.startsWith("data:"))) {
        const event = JSON.parse(line.slice(5));
        if (event.event === "error") throw new ApiError(event);
        if (event.event === "done") return event;
        hear(event);
      }
    }
  }

  async #request(address, options, mayRenew = true) {
    const headers = { ...options.headers };
    if (this.token) headers.Authorization = `Bearer ${this.token}`;
    if (options.body) headers["Content-Type"] = "application/json";
    const response = await online(fetch(`api/${address}`, { ...options, headers, cache: "no-store" }));
    if (response.ok || response.status === 304) return response;
    if (response.status === 401 && mayRenew && (await this.renew())) return this.#request(address, options, false);
    const error = new ApiError({ code: "failed", ...(await response.json().catch(() => ({}))), status: response.status });
    if (error.status === 401) console.error(`Retinue: ${error.message}`); // For whoever sets up the site.
    throw error;
  }
}

/** Go on until it works, or fails for a reason that waiting will not mend. */
export async function patiently(work, onWait = () => {}) {
  for (let seconds = 0.5; ; seconds = Math.min(seconds * 2, 5)) {
    try {
      return await work();
    } catch (error) {
      if (!error.isPassing) throw error;
      onWait();
      await sleep(seconds * (0.5 + Math.random()));
    }
  }
}

/** Run `work` now and then every `seconds()`, less often in a hidden tab. Returns what stops it. */
export function poll(seconds, work) {
  let timer, isStopped = false, isBusy = false;
  const run = async () => {
    if (isBusy || isStopped) return;
    clearTimeout(timer);
    isBusy = true;
    try {
      await work();
    } finally {
      isBusy = false;
      timer = setTimeout(run, 1000 * seconds() * (document.hidden ? 5 : 1));
    }
  };
  document.addEventListener("visibilitychange", run);
  run();
  return () => {
    isStopped = true;
    document.removeEventListener("visibilitychange", run);
  };
}

/** A thread as the server last gave it. An answer that a newer one has overtaken is dropped. */
export class ThreadReader {
  conversation = null;
  #version = null;
  #last = 200;
  #asked = 0;
  #answered = 0;

  constructor(api, id) {
    Object.assign(this, { api, id });
  }

  /** Returns whether it has changed. */
  async refresh() {
    const number = ++this.#asked;
    const answer = await this.api.getIfChanged(path`threads/${this.id}?last=${this.#last}`, this.#version);
    if (!answer || number < this.#answered) return false;
    [this.conversation, this.#version, this.#answered] = [answer.body, answer.version, number];
    return true;
  }

  showEarlier() {
    this.#last *= 2;
  }
}
