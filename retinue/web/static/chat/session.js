// The state of one customer's chat. What they send waits in an outbox until the server has answered it.

import { ApiError, ThreadReader, newId, path, patiently } from "../common/api.js";
import { forThisTab } from "../common/storage.js";

export class Session {
  /** Each is a `message` or a `decision`, with the thread that it is for. It outlasts a reload. */
  outbox = [];
  draft = "";
  workingOn = null;
  isOffline = false;
  /** An `ApiError`. While there is one, nothing is sent. */
  failure = null;
  notice = null;
  /** Another of the customer's conversations, which has been written to since they left it. */
  elsewhere = null;
  #updated = {};
  #isSending = false;
  #exists = false;

  constructor(api, identity, onChange) {
    Object.assign(this, { api, identity, onChange });
    this.reader = new ThreadReader(api, newId());
  }

  get conversation() {
    return this.reader.conversation;
  }

  get isBusy() {
    return (this.outbox.length > 0 && !this.failure) || Boolean(this.conversation?.is_running);
  }

  /** Messages that the transcript does not have yet. */
  get unheard() {
    const [first, ...rest] = this.outbox;
    const isHeard = first?.after !== undefined && first.after !== this.#lastHeard;
    return (isHeard ? rest : this.outbox).filter((each) => each.message);
  }

  async open() {
    if (!this.api.token) return;
    const me = await patiently(() => this.api.get("me"));
    const kept = forThisTab.get("outbox");
    [this.userId, this.#updated] = [me.user_id, me.updated];
    this.outbox = kept?.userId === me.user_id ? kept.outbox : [];
    const thread = this.outbox[0]?.thread ?? me.threads[0];
    if (thread) this.reader = new ThreadReader(this.api, thread);
    this.#exists = me.threads.includes(thread);
    await patiently(() => this.#read());
    this.#flush();
  }

  /** With no `thread`, a new conversation. */
  switchTo(thread) {
    delete this.#updated[this.reader.id];
    [this.reader, this.#exists] = [new ThreadReader(this.api, thread ?? newId()), Boolean(thread)];
    Object.assign(this, { outbox: [], failure: null, notice: null, elsewhere: null });
    this.#changed();
    this.refresh().then(() => this.lookElsewhere());
  }

  async lookElsewhere() {
    const me = this.api.token && this.failure?.status !== 401 && (await this.api.get("me").catch(() => null));
    if (!me) return;
    this.elsewhere = me.threads.find((id) => id !== this.reader.id && me.updated[id] > this.#updated[id]) ?? this.elsewhere;
    this.#updated = me.updated;
    this.onChange();
  }

  say(text, label = text) {
    this.#add({ message: { id: newId(), text }, label });
  }

  decide(approval, type) {
    this.#add({ approval, decision: { type } });
  }

  retry() {
    this.failure = null;
    this.#changed();
    this.#flush();
  }

  async refresh() {
    if (this.failure?.status === 401) return;
    try {
      await this.#read();
      this.isOffline = false;
    } catch (error) {
      if (error.status === 404) return this.switchTo();
      if (error.status === 401) this.failure = error;
      this.isOffline = error.isPassing;
    }
    this.onChange();
  }

  get #lastHeard() {
    return this.conversation?.messages.findLast((entry) => entry.role === "user")?.id ?? null;
  }

  async #read() {
    if (this.#exists) await this.reader.refresh();
  }

  /** What failed before is given up, since the customer has moved on. */
  #add(item) {
    this.outbox = [...this.outbox.slice(this.failure ? 1 : 0), { ...item, thread: this.reader.id }];
    this.notice = null;
    this.retry();
  }

  #changed() {
    forThisTab.set("outbox", this.outbox.length ? { userId: this.userId, outbox: this.outbox } : null);
    this.onChange();
  }

  async #flush() {
    if (this.#isSending) return;
    this.#isSending = true;
    while (this.outbox.length && !this.failure) {
      const item = this.outbox[0];
      let failure = null;
      try {
        await patiently(() => this.#send(item), () => this.#show({ isOffline: true, draft: "" }));
      } catch (error) {
        failure = error instanceof ApiError ? error : new ApiError({ code: "failed" });
      }
      await patiently(() => this.#read()).catch(() => {});
      // A decision that was sent again finds its own work done.
      if (failure?.code === "not_waiting") [this.notice, failure] = [item.tries > 1 ? null : failure.code, null];
      if (!failure) this.outbox = this.outbox.filter((each) => each !== item);
      Object.assign(this, { failure, draft: "", workingOn: null, isOffline: false });
      this.#changed();
    }
    this.#isSending = false;
  }

  async #send(item) {
    await this.identity.ensureToken();
    this.userId ??= (await this.api.get("me")).user_id;
    if (item.message && item.after === undefined) item.after = this.#lastHeard;
    item.tries = (item.tries ?? 0) + 1;
    this.#changed();
    const address = item.message ? path`threads/${item.thread}/messages` : path`threads/${item.thread}/approvals/${item.approval}`;
    const hear = (event) => {
      this.#exists = true;
      if (event.event === "delta") this.#show({ draft: this.draft + event.text });
      if (event.event === "reset") this.#show({ draft: "" });
      if (event.event === "started" || event.event === "tool") this.#show({ workingOn: event.tool ?? event.agent });
    };
    await this.api.stream(address, item.message ?? item.decision, hear);
    this.#exists = true;
  }

  #show(changes) {
    Object.assign(this, { isOffline: false, ...changes });
    this.onChange();
  }
}
