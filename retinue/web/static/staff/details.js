// The customer, their tickets and their orders, beside the conversation.

import { h, initial } from "../common/dom.js";
import { locale, when } from "../common/language.js";
import { categories, nameOf, orderStates, say } from "./words.js";

export function details({ thread, userId, isDesk, customer, tickets, reviews }) {
  const name = customer?.name || nameOf(userId);
  const concerned = [...reviews.map((each) => each.arguments.order_id), ...tickets.map((each) => each.order_id)];
  const orders = customer?.orders ?? [];
  const isOpen = (order, index) => index === 0 || concerned.includes(order.order_id);
  return h(
    ".details-body",
    {},
    h(".who", {}, h("span.avatar", { "aria-hidden": "true" }, initial(name)), h("", {}, h("h3", {}, name), h("p.muted", {}, customer?.email ?? (isDesk ? say.noAccount : "")))),
    tickets.map(ticketCard),
    orders.length > 0 && h("h3.section", {}, `${say.orders} · ${customer.order_count}`),
    orders.map((order, index) => orderCard(order, isOpen(order, index))),
    h("p.muted.small", {}, `${say.thread}: `, h("code", {}, thread)),
  );
}

function ticketCard(ticket) {
  return h(
    ".card",
    {},
    h(".card-title", {}, h("span", {}, `${say.ticket} ${ticket.number}`), ticket.urgency === "high" && h("span.tag.bad", {}, say.urgent)),
    h("p", { dir: "auto" }, ticket.summary.split("\n")[0]),
    h("p.muted.small", {}, [categories[ticket.category], ticket.order_id && say.order(ticket.order_id), when(Date.parse(ticket.opened) / 1000)].filter(Boolean).join(" · ")),
  );
}

function orderCard(order, open) {
  const placed = order.placed_on && new Date(`${order.placed_on}T12:00`).toLocaleDateString(locale, { dateStyle: "medium" });
  const facts = [[say.paid, order.paid], [say.refunded, order.refunded], [say.placed, placed], [say.address, order.address]];
  const line = (item) => h("li", {}, h("span", {}, item.name, item.item_id !== item.name && h("code.muted", {}, ` ${item.item_id}`)), h("span.amount", {}, item.price));
  return h(
    "details.order",
    { open },
    h("summary", {}, h("strong", {}, say.order(order.order_id)), h("span.tag", {}, orderStates[order.status] ?? order.status)),
    h("ul", {}, order.items.map(line)),
    h("dl.facts", {}, facts.filter(([, value]) => value).map(([label, value]) => [h("dt", {}, label), h("dd", {}, value)])),
    order.journey && h("p.muted.small", {}, order.journey),
  );
}
