import { composer } from "../common/composer.js";
import { h, icon, iconButton, initial, keepingAtEnd, reconcile, setText } from "../common/dom.js";
import { otherLanguage, switchLanguage } from "../common/language.js";
import { bubble, description, entryElement, say as common, withPickedLabels } from "../common/transcript.js";
import { isFramed, tellSite } from "./identity.js";
import { activities, failures, say } from "./words.js";

const AS_CUSTOMER = { user: say.you, isOwn: (role) => role === "user" };

export class View {
  constructor(site, session) {
    Object.assign(this, { site, session });
    const name = (document.title = site.name || say.title);
    this.composer = composer({ label: say.message, button: say.send, send: (text) => this.#typed(text) });
    this.subtitle = h("p");
    this.anew = iconButton("plus", say.newConversation, () => this.#act(() => session.switchTo()));
    this.earlier = h("button.link", { onclick: () => (session.reader.showEarlier(), session.refresh()) }, common.earlier);
    this.welcome = this.#welcome();
    // A screen reader reads each entry once, as it joins the log. What is still being written stays outside it.
    this.log = h(".entries", { role: "log", "aria-label": say.conversation });
    this.unsettled = h(".entries", { "aria-hidden": "true" });
    this.activity = h("span", { role: "status" });
    this.busy = h(".activity", {}, h("span.dots", { "aria-hidden": "true" }, h("i"), h("i"), h("i")), this.activity);
    this.banners = h(".banners", { role: "status" });
    this.scroller = h(".scroller", { tabindex: 0, role: "region", "aria-label": name }, this.welcome, this.earlier, this.log, this.unsettled, this.busy);
    const language = h("button.icon-button.language", { lang: otherLanguage.code, onclick: switchLanguage }, otherLanguage.name);
    const header = h(
      "header",
      {},
      h("span.logo", { "aria-hidden": "true" }, site.name ? initial(name) : icon("chat")),
      h(".titles", {}, h("h1", {}, name), this.subtitle),
      !isFramed && language,
      this.anew,
      isFramed && iconButton("close", say.close, () => tellSite("close")),
    );
    this.element = h("main.chat", {}, header, this.scroller, h("footer", {}, this.banners, this.composer.form));
  }

  draw() {
    const { session } = this;
    const { conversation, isBusy } = session;
    const entries = this.#entries();
    const holder = conversation?.taken_over_by;
    const isEmpty = !entries.length && !session.outbox.length;
    keepingAtEnd(this.scroller, () => {
      setText(this.subtitle, holder ? say.withStaff(holder) : say.withAssistant);
      this.welcome.hidden = !isEmpty;
      // Staff's answer would come to a conversation that the customer no longer sees.
      this.anew.hidden = isEmpty || isBusy || Boolean(holder || conversation?.reviews.length);
      this.earlier.hidden = !conversation?.has_earlier;
      reconcile(this.log, entries, (entry) => this.#element(entry));
      const unheard = session.unheard.map(({ message, label }) => ({ id: message.id, role: "user", text: label }));
      const isDraftStored = !unheard.length && conversation?.messages.at(-1)?.text === session.draft;
      const draft = session.draft && !isDraftStored ? [{ role: "assistant", text: session.draft }] : [];
      reconcile(this.unsettled, [...unheard.slice(0, 1), ...draft, ...unheard.slice(1)], (entry) =>
        bubble(entry, { isOwn: entry.role === "user", speaker: "" }),
      );
      const doing = session.workingOn ?? conversation?.working_on;
      const activity = isBusy && !holder && !session.draft ? (doing ? (activities[doing] ?? say.working) : say.thinking) : "";
      setText(this.activity, session.isOffline ? say.reconnecting : activity);
      this.busy.classList.toggle("idle", !this.activity.textContent);
      reconcile(this.banners, this.#banners(), (banner) => this.#banner(banner));
    });
  }

  focus() {
    // On a phone, the keyboard would cover what the customer wants to read.
    (matchMedia("(pointer: coarse)").matches ? this.scroller : this.composer.box).focus({ preventScroll: true });
  }

  /** The approvals that the customer can decide now. */
  get #asked() {
    return this.session.isBusy ? [] : (this.session.conversation?.approvals ?? []);
  }

  #entries() {
    const { conversation, isBusy } = this.session;
    const entries = withPickedLabels(conversation?.messages ?? []).filter(
      (entry) => !(entry.role === "approval" && entry.status === "waiting" && this.#asked.length),
    );
    const last = entries.at(-1);
    const offered = last?.choices.length && !isBusy && !this.#asked.length ? [{ role: "choices", id: last.id, choices: last.choices }] : [];
    if (offered.length) {
      const lines = last.choices.map((choice) => `${choice.value}. ${choice.label}`);
      entries[entries.length - 1] = { ...last, text: last.text.split("\n").filter((line) => !lines.includes(line)).join("\n") };
    }
    return [...entries, ...offered, ...this.#asked.map((approval) => ({ role: "asked", ...approval }))];
  }

  #element(entry) {
    if (entry.role === "choices") return this.#choices(entry.choices);
    if (entry.role !== "asked") return entryElement(entry, AS_CUSTOMER);
    const button = (style, label, type) =>
      h(`button.button${style}`, { onclick: () => this.#act(() => this.session.decide(entry.id, type)) }, label);
    return h(
      ".card.asked",
      { role: "group", "aria-label": say.confirmThis },
      h(".card-title", {}, icon("shield"), say.confirmThis),
      entry.actions.map((action) => description(action.description)),
      h(".actions", {}, button(".primary", say.confirm, "approve"), button("", say.decline, "reject")),
    );
  }

  #choices(choices) {
    const button = ({ label, value }) => h("button.choice", { onclick: () => this.#act(() => this.session.say(value, label)) }, label);
    return h(".choices", { role: "group", "aria-label": say.choices }, choices.map(button));
  }

  #welcome() {
    const { is_desk } = this.site;
    const { isGuest } = this.session.identity;
    const suggested = is_desk ? say.suggestions.slice(isGuest ? 1 : 0) : [];
    return h(
      ".welcome",
      {},
      h("h2", {}, say.hello),
      is_desk && h("p.muted", {}, isGuest ? say.helloGuest : say.helloDesk),
      is_desk && this.#choices(suggested.map((label) => ({ label, value: label }))),
    );
  }

  #banners() {
    const { conversation, elsewhere, failure, notice, isBusy, outbox } = this.session;
    const isUnanswered =
      conversation?.messages.at(-1)?.role === "user" && !isBusy && !failure && !conversation.taken_over_by && !conversation.approvals.length;
    const failed = failure && (failures[failure.code] ?? failures.other);
    return [
      conversation?.reviews.length && { text: say.inReview, mark: "clock" },
      elsewhere && !outbox.length && { text: say.elsewhere, mark: "chat", thread: elsewhere },
      notice && { text: failures[notice] ?? notice },
      isUnanswered && { text: say.unanswered },
      failed && { text: failed, isBad: true, mayRetry: outbox.length > 0 },
    ].filter(Boolean);
  }

  #banner({ text, mark, isBad, mayRetry, thread }) {
    const retry = h("button.link", { onclick: () => this.#act(() => this.session.retry()) }, say.retry);
    const open = h("button.link", { onclick: () => this.#act(() => this.session.switchTo(thread)) }, say.open);
    return h(isBad ? ".banner.bad" : ".banner", {}, mark && icon(mark), h("span", {}, text), mayRetry && retry, thread && open);
  }

  /** A plain yes or no decides the one card that is shown. As a message, it would cancel it. */
  #typed(text) {
    const { session, site } = this;
    if ([...text].length > site.max_message_chars) {
      session.notice = say.tooLong(site.max_message_chars);
      this.draw();
      return false;
    }
    const matches = ([, pattern]) => new RegExp(`^(?:${pattern})$`, "i").test(text);
    const [decision] = Object.entries(site.decision_patterns).find(matches) ?? [];
    if (decision && this.#asked.length === 1) session.decide(this.#asked[0].id, decision);
    else session.say(text);
    this.scroller.scrollTop = this.scroller.scrollHeight;
    return true;
  }

  /** The button that was pressed is about to go, and would take the focus with it. */
  #act(work) {
    this.focus();
    work();
    this.scroller.scrollTop = this.scroller.scrollHeight;
  }
}
