// One conversation, with what staff can do in it.

import { ThreadReader, newId, path, poll } from "../common/api.js";
import { composer } from "../common/composer.js";
import { h, icon, iconButton, keepingAtEnd, reconcile, setText } from "../common/dom.js";
import { language } from "../common/language.js";
import { entryElement, reviewState, say as common, withPickedLabels } from "../common/transcript.js";
import { details } from "./details.js";
import { foldedReview, reviewCard } from "./review.js";
import { toast, toastError } from "./toasts.js";
import { nameOf, say } from "./words.js";

const POLL_SECONDS = 1.5;
/** Tickets and orders can change with no event in the thread. */
const CASE_SECONDS = 6;

const drafts = new Map();

export class ConversationPane {
  #case = { reviews: [], tickets: [], customer: null };
  #caseRead = 0;
  #sent = null;

  /** `chosen` is the id of the inbox's item, if any. `onChange` is called after staff have done something. */
  constructor({ api, site }, thread, chosen, backTo, onChange) {
    Object.assign(this, { api, site, thread, chosen, onChange, reader: new ThreadReader(api, thread) });
    this.title = h("h2");
    this.state = h("p.muted");
    this.buttons = h(".actions");
    this.earlier = h("button.link", { hidden: true, onclick: () => (this.reader.showEarlier(), this.#refresh()) }, common.earlier);
    this.log = h(".entries", { role: "log", "aria-label": say.conversations });
    this.scroller = h(".scroller", { tabindex: 0, role: "region", "aria-label": say.conversations }, this.earlier, this.log);
    this.reviews = h(".reviews");
    this.hint = h("p.muted.small");
    this.composer = composer({ label: say.reply, button: say.send, send: (text) => void this.#reply(text) });
    this.composer.box.value = drafts.get(thread) ?? "";
    this.details = h("aside.details", { "aria-label": say.details, tabindex: 0 });
    const toggle = iconButton("person", say.details, () => toggle.setAttribute("aria-expanded", this.element.classList.toggle("with-details")));
    toggle.classList.add("details-toggle");
    const back = h("a.icon-button.back", { href: backTo, "aria-label": say.back }, icon("back"));
    const header = h(".pane-head", {}, back, h(".titles", {}, this.title, this.state), toggle, this.buttons);
    this.element = h("section.conversation", {}, header, h(".talk", {}, this.scroller, h(".foot", {}, this.reviews, this.composer.form, this.hint)), this.details);
    this.stopPolling = poll(() => POLL_SECONDS, () => this.#refresh());
  }

  close() {
    this.stopPolling();
    drafts.set(this.thread, this.composer.box.value);
  }

  async #refresh(withCase = false) {
    try {
      const isChanged = await this.reader.refresh();
      if (isChanged || withCase || Date.now() - this.#caseRead > CASE_SECONDS * 1000) {
        const asked = (this.#caseRead = Date.now());
        const found = await this.api.get(path`conversations/${this.thread}/case?language=${language}`);
        if (asked === this.#caseRead) this.#case = found;
      }
      this.#draw();
    } catch (error) {
      this.#caseRead = 0;
      setText(this.state, error.isPassing ? say.offline : error.message);
    }
  }

  #draw() {
    const { conversation } = this.reader;
    const { reviews, tickets, customer } = this.#case;
    const holder = conversation.taken_over_by;
    const user = customer?.name || nameOf(conversation.user_id);
    keepingAtEnd(this.scroller, () => {
      setText(this.title, user);
      setText(this.state, holder ? say.withStaff(holder) : say.withAssistant);
      setText(this.hint, holder ? "" : say.replyTakesOver);
      this.earlier.hidden = !conversation.has_earlier;
      const entries = withPickedLabels(conversation.messages).map((entry) => ({ ...entry, user }));
      reconcile(this.log, entries, (entry) => entryElement(entry, { user, isOwn: (role) => role !== "user" }));
      this.chosen ||= reviews[0]?.id;
      const cards = reviews.map((review) => ({ review, isOpen: review.id === this.chosen }));
      reconcile(this.reviews, cards, ({ review, isOpen }) =>
        isOpen ? reviewCard(review, (decision) => this.#decide(review, decision)) : foldedReview(review, () => this.#choose(review.id)),
      );
      const buttons = [{ action: "trace" }, { action: holder ? "give-back" : "take-over" }, ...tickets.map(({ number }) => ({ number }))];
      reconcile(this.buttons, buttons, (each) => this.#button(each));
      reconcile(this.details, [{ ...this.#case, thread: this.thread, userId: conversation.user_id, isDesk: this.site.is_desk }], details);
    });
  }

  #choose(id) {
    this.chosen = id;
    this.#draw();
    this.reviews.querySelector(".button:not(.primary)")?.focus();
    this.onChange();
  }

  #button({ action, number }) {
    const button = (mark, label, onclick) => h("button.button", { onclick }, icon(mark), label);
    if (action === "trace") return button("trace", say.trace, () => this.#showTrace());
    if (action) {
      const post = () => this.api.post(path`conversations/${this.thread}/${action}`);
      return action === "take-over" ? button("person", say.takeOver, () => this.#do(post)) : button("chat", say.giveBack, () => this.#do(post));
    }
    const close = async () => toast(say.ticketClosed((await this.api.post(path`tickets/${number}/close`)).number));
    return button("check", say.closeTicket(number), () => this.#do(close));
  }

  async #do(work) {
    await work().catch(toastError);
    await this.#refresh(true);
    this.scroller.scrollTop = this.scroller.scrollHeight;
    if (document.activeElement === document.body) this.scroller.focus();
    this.onChange();
  }

  /** The same words keep their id, so sending them again after a lost answer adds them once. */
  #reply(text) {
    const message = (this.#sent = this.#sent?.text === text ? this.#sent : { id: newId(), text });
    return this.#do(async () => {
      try {
        await this.api.post(path`conversations/${this.thread}/replies`, message);
        if (this.#sent === message) this.#sent = null;
      } catch (error) {
        this.composer.put([text, this.composer.box.value].filter(Boolean).join("\n"));
        throw error;
      }
    });
  }

  #decide(review, decision) {
    return this.#do(async () => {
      try {
        const result = await this.api.post(path`reviews/${review.id}`, decision);
        if (decision.type === "reject") toast(say.rejected);
        else if (result.status === "success") toast(result.message || say.done);
        else toast(say.notCarriedOut(result.message), true);
      } catch (error) {
        if (error.status !== 409) throw error;
        await this.reader.refresh();
        const entry = this.reader.conversation.messages.findLast((each) => each.review_id === review.id);
        toast(entry?.by ? say.tooLate(reviewState(entry)) : error.message, true);
      }
    });
  }

  #showTrace() {
    const head = h(".pane-head", {}, h("h2.titles", {}, say.trace), iconButton("close", say.close, () => dialog.close()));
    const frame = h("iframe", { title: say.trace, src: path`trace?thread=${this.thread}` });
    const dialog = h("dialog", { "aria-label": say.trace, onclose: () => dialog.remove() }, head, frame);
    document.body.append(dialog);
    dialog.showModal();
  }
}
