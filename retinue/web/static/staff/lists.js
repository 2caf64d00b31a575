// The inbox and the search, each a list that opens a conversation beside it.

import { path, poll } from "../common/api.js";
import { fill, h, icon, initial, reconcile, setText } from "../common/dom.js";
import { ago } from "../common/language.js";
import { ConversationPane } from "./conversation.js";
import { nameOf, say } from "./words.js";

const SEARCH_POLL_SECONDS = 5;
const TYPING_SECONDS = 0.25;

class ListView {
  items = [];

  constructor(app, name, ...tools) {
    Object.assign(this, { app, name });
    this.rows = h("ul.rows");
    this.end = h(".list-end");
    this.side = h(".side");
    const list = h("section.list", {}, h(".list-head", {}, h("h1", {}, say[name]), tools), h(".scroller", {}, this.rows, this.end));
    this.element = h(".split", {}, list, this.side);
  }

  open(thread, chosen) {
    this.pane?.close();
    this.pane = thread ? new ConversationPane(this.app, thread, chosen, `#${this.name}`, () => this.app.refreshInbox()) : null;
    fill(this.side, this.pane?.element ?? h(".empty", {}, icon("chat"), h("p.muted", {}, say.choose)));
    this.element.classList.toggle("is-open", Boolean(thread));
    this.drawRows();
  }

  close() {
    this.pane?.close();
  }

  drawRows() {
    reconcile(this.rows, this.items, (item) => this.#row(item));
    this.items.forEach((item, index) => {
      const link = this.rows.children[index].firstChild;
      link.setAttribute("aria-current", item.thread_id === this.pane?.thread && (item.kind !== "review" || item.id === this.pane.chosen));
      setText(link.querySelector("time"), ago(item.since));
    });
  }

  #row(item) {
    const name = item.name || nameOf(item.user_id);
    const tags = [
      item.urgency === "high" && h("span.tag.bad", {}, say.urgent),
      item.kind === "review" && h("span.tag.warn", {}, say.review),
      item.kind === "ticket" && h("span.tag", {}, `${say.ticket} ${item.id}`),
      item.urgency === "low" && h("span.tag", {}, say.low),
      item.taken_over_by && h("span.tag.good", {}, say.withStaff(item.taken_over_by)),
      item.awaits_reply && h("span.tag.accent", {}, say.awaitsReply),
    ];
    const text = h(".row-text", {}, h(".row-top", {}, h("strong", {}, name), h("time.muted")), h("p", { dir: "auto" }, item.summary), h(".tags", {}, tags));
    const href = path`#${this.name}/${item.thread_id}` + (item.kind === "review" ? path`/${item.id}` : "");
    return h("li", {}, h("a.row", { href }, h("span.avatar", { "aria-hidden": "true" }, initial(name)), text));
  }
}

export class InboxView extends ListView {
  constructor(app) {
    super(app, "inbox");
  }

  showInbox({ items, total }) {
    this.items = items;
    this.drawRows();
    const empty = h(".empty", {}, icon("check"), h("strong", {}, say.allDone), h("p.muted", {}, say.allDoneMore));
    fill(this.end, !total && empty, total > items.length && h("p.muted", {}, say.andMore(total - items.length)));
  }
}

export class SearchView extends ListView {
  #asked = 0;
  #isPaged = false;

  constructor(app) {
    const box = h("input", { type: "search", placeholder: say.search, "aria-label": say.search, maxlength: 500 });
    super(app, "conversations", h("label.search", {}, icon("search"), box));
    this.box = box;
    let timer;
    const search = (event) => {
      clearTimeout(timer);
      if (!event.isComposing) timer = setTimeout(() => this.#load(), TYPING_SECONDS * 1000);
    };
    box.addEventListener("input", search);
    box.addEventListener("compositionend", search);
    this.stopPolling = poll(() => SEARCH_POLL_SECONDS, () => this.#isPaged || this.#load());
  }

  close() {
    super.close();
    this.stopPolling();
  }

  async #load(before) {
    const number = ++this.#asked;
    this.#isPaged = Boolean(before);
    const address = path`conversations?q=${this.box.value}` + (before ? `&before=${before}` : "");
    const page = await this.app.api.get(address).catch((error) => ({ error }));
    if (number !== this.#asked) return;
    if (!page.error) this.items = [...new Map([...(before ? this.items : []), ...page.items].map((each) => [each.thread_id, each])).values()];
    this.drawRows();
    const ending = { failed: page.error && (page.error.message || say.offline), isIndexing: page.is_indexing, next: page.next, isEmpty: !this.items.length };
    reconcile(this.end, [ending], ({ failed, isIndexing, next, isEmpty }) =>
      h(
        "",
        { role: "status" },
        failed && h("p.banner.bad", {}, failed),
        isIndexing && h("p.banner", {}, say.indexing),
        isEmpty && !failed && h(".empty", {}, icon("search"), h("strong", {}, say.noneFound)),
        next && h("button.link", { onclick: () => this.#load(next) }, say.more),
      ),
    );
  }
}
