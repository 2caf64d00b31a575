import { path, poll } from "../common/api.js";
import { h, reconcile } from "../common/dom.js";
import { locale } from "../common/language.js";
import { say } from "./words.js";

const POLL_SECONDS = 15;
const PERIODS = [7, 14, 30, 90];

const count = (number) => number.toLocaleString(locale);
const money = (amount, currency, options) => new Intl.NumberFormat(locale, { style: "currency", currency, ...options }).format(amount);
const dayName = (day) => new Date(`${day}T12:00`).toLocaleDateString(locale, { month: "short", day: "numeric" });
const settled = ({ conversations, needed_a_person }) =>
  conversations ? (1 - needed_a_person / conversations).toLocaleString(locale, { style: "percent" }) : "–";
const refunded = (figures) => Object.entries(figures.refunded).map(([currency, amount]) => money(amount, currency)).join(" + ") || "–";

/** A price that is unknown must not read as zero. */
function cost({ cost, unpriced_calls }) {
  if (unpriced_calls && !cost) return say.unknown;
  return (unpriced_calls ? "≥ " : "") + money(cost, "USD", { maximumFractionDigits: cost < 1 ? 4 : 2 });
}

export class OverviewView {
  constructor({ api }) {
    this.api = api;
    const options = PERIODS.map((days) => h("option", { value: days, selected: days === 14 }, say.lastDays(days)));
    this.period = h("select", { "aria-label": say.period, onchange: () => this.#load() }, options);
    this.body = h();
    this.element = h(".overview.scroller", { tabindex: 0 }, h(".overview-head", {}, h("h1", {}, say.overview), this.period), this.body);
    this.close = poll(() => POLL_SECONDS, () => this.#load());
  }

  open() {}

  async #load() {
    const days = this.period.value;
    const found = await this.api.get(path`overview?days=${days}&offset=${-new Date().getTimezoneOffset()}`).catch((error) => ({ failed: error.message || say.offline }));
    if (days === this.period.value) reconcile(this.body, [found], (each) => (each.failed ? h("p.banner.bad", {}, each.failed) : page(each)));
  }
}

function page({ days, total, guards, unanswered, has_refunds, is_indexing }) {
  const figure = (label, value, note) => h(".card.figure", {}, h("span.muted", {}, label), h("strong", {}, value), h("span.muted.small", {}, note));
  const panel = (title, ...content) => h("section.card.panel", {}, h("h2", {}, title), content);
  const ranked = (rows) => (rows.length ? h("ul.ranked", {}, rows.map(([label, times]) => h("li", {}, label, h("span.tag", {}, count(times))))) : h("p.muted", {}, say.none));
  const question = ({ text, times, thread_id }) => [h("a", { href: path`#conversations/${thread_id ?? ""}`, dir: "auto" }, text), times];
  return h(
    ".overview-body",
    {},
    is_indexing && h("p.banner", {}, say.indexing),
    h(
      ".figures",
      {},
      figure(say.conversations, count(total.conversations)),
      figure(say.settledAlone, settled(total), say.personCount(count(total.needed_a_person))),
      has_refunds && figure(say.refunds, refunded(total), say.refundCount(count(total.refunds))),
      figure(say.guards, count(total.guards)),
      figure(say.cost, cost(total), total.unpriced_calls ? say.unpriced(count(total.unpriced_calls)) : say.tokens(count(total.tokens))),
    ),
    panel(say.conversations, chart(Object.entries(days))),
    h(".two", {}, panel(say.unanswered, ranked(unanswered.map(question))), panel(say.guards, ranked(Object.entries(guards).map(([name, times]) => [h("span", {}, name), times])))),
    panel(say.byDay, table(Object.entries(days).reverse(), has_refunds)),
  );
}

/** The table has the same figures, for a screen reader. */
function chart(days) {
  const tallest = Math.max(1, ...days.map(([, each]) => each.conversations));
  const part = (kind, number) => {
    const element = h(`i.${kind}`);
    element.style.height = `${(88 * number) / tallest}%`;
    return element;
  };
  const bar = ([day, { conversations, needed_a_person }]) =>
    h(".bar", { title: `${dayName(day)}: ${count(conversations)}` }, days.length <= 14 && conversations > 0 && h("small", {}, count(conversations)), part("person", needed_a_person), part("alone", conversations - needed_a_person));
  const legend = h(".legend", {}, h("span", {}, h("i.alone"), say.noPerson), h("span", {}, h("i.person"), say.withPerson));
  return h(".chart", { "aria-hidden": "true" }, legend, h(".bars", {}, days.map(bar)), h(".axis.muted.small", {}, [days[0], days.at(-1)].map(([day]) => h("span", {}, dayName(day)))));
}

function table(days, hasRefunds) {
  const columns = [
    [say.conversations, (each) => count(each.conversations)],
    [say.settledAlone, settled],
    ...(hasRefunds ? [[say.refunds, (each) => (each.refunds ? `${refunded(each)} (${count(each.refunds)})` : "–")]] : []),
    [say.guards, (each) => count(each.guards)],
    [say.cost, cost],
  ];
  const head = h("tr", {}, [say.day, ...columns.map(([label]) => label)].map((label) => h("th", { scope: "col" }, label)));
  const row = ([day, figures]) => h("tr", {}, h("th", { scope: "row" }, dayName(day)), columns.map(([, value]) => h("td", {}, value(figures))));
  return h(".table", { tabindex: 0 }, h("table", {}, h("thead", {}, head), h("tbody", {}, days.map(row))));
}
