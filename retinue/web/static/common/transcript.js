// A conversation's entries, as both pages draw them.

import { h, icon, initial } from "./dom.js";
import { phrases, when } from "./language.js";

export const say = phrases({
  assistant: ["Assistant", "智能助手"],
  earlier: ["Show earlier messages", "查看更早的消息"],
  approvalWaiting: ["Waiting for confirmation", "等待确认"],
  approvalApprove: ["Confirmed", "已确认"],
  approvalEdit: ["Confirmed with changes", "修改后确认"],
  approvalReject: ["Declined", "已拒绝"],
  approvalLapsed: ["Not confirmed", "未确认，已撤销"],
  reviewWaiting: [() => "Sent to staff for review", () => "已提交工作人员审核"],
  reviewApprove: [(by) => `Approved by ${by ?? "staff"}`, (by) => `${by ?? "工作人员"} 已批准`],
  reviewEdit: [(by) => `Approved with changes by ${by ?? "staff"}`, (by) => `${by ?? "工作人员"} 修改后批准`],
  reviewReject: [(by) => `Rejected by ${by ?? "staff"}`, (by) => `${by ?? "工作人员"} 未批准`],
  reviewFailed: [(by) => `Reviewed by ${by ?? "staff"}, but not completed`, (by) => `${by ?? "工作人员"} 已审核，但未能完成`],
  reviewLapsed: [() => "The review expired", () => "审核已过期"],
  taken: [(by) => `${by} joined the conversation`, (by) => `${by} 已加入对话`],
  given_back: [() => "The assistant is answering again", () => "已转回智能助手"],
});

const NUMBER = String.raw`\d(?:[\d,.]*\d)?`;
const AMOUNT = new RegExp(String.raw`((?:[A-Z]{0,3}\p{Sc}|\b[A-Z]{3}\s?(?=[\d,]+\.\d\d\b))${NUMBER}|${NUMBER}\s?元)`, "u");
const MARKS = { waiting: "clock", approve: "check", edit: "check", reject: "close", failed: "close", lapsed: "close" };

const split = (text, pattern, mark) => text.split(pattern).map((part, index) => (index % 2 ? mark(part) : part));
const capital = (word) => word[0].toUpperCase() + word.slice(1);

export const withAmounts = (text) => split(text, AMOUNT, (amount) => h("strong.amount", {}, amount));
export const reviewState = (entry) => say[`review${capital(entry.status)}`](entry.by);

/** Only staff's addresses become links. A model can be talked into writing any. */
function words(role, text) {
  if (role === "staff") {
    const link = (href) => h("a", { href, target: "_blank", rel: "noopener noreferrer" }, href);
    return split(text, /(https?:\/\/[!-~]*[\w/=])/, link);
  }
  if (role === "user") return text;
  return split(text.replace(/^[-*] /gm, "• "), /\*\*([^*\n]+)\*\*/, (bold) => h("strong", {}, bold));
}

/** An action with no preview is described by its name and its arguments as JSON. */
export function description(text) {
  const [, tool, json, rest] = text.match(/^([\w-]+) (\{.*\})(?:\n([^]*))?$/) ?? [];
  try {
    // The source text, since a long number would lose digits as a double.
    const given = JSON.parse(json, (_, value, read) => (typeof value === "number" ? (read?.source ?? value) : value));
    const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
    const rows = Object.entries(given).map(([name, value]) => [h("dt", {}, name), h("dd", {}, shown(value))]);
    return h(".description", {}, h("strong", {}, tool.replaceAll("_", " ")), h("dl.facts", {}, rows), rest);
  } catch {
    return h(".description", { dir: "auto" }, withAmounts(text));
  }
}

export function bubble({ role, text, by, time }, { isOwn, speaker }) {
  const avatar = h(`span.avatar.${role}`, { "aria-hidden": "true" }, role === "assistant" ? icon("chat") : initial(speaker));
  return h(
    `.message.${role}.${isOwn ? "own" : "other"}`,
    {},
    !isOwn && avatar,
    h(
      ".message-body",
      {},
      h("span.hidden", {}, `${speaker}: `),
      h(".bubble", { dir: "auto" }, words(role, text)),
      time && h(".meta", { "aria-hidden": "true" }, role !== "user" && [h("bdi", {}, by ?? speaker), " · "], when(time)),
    ),
  );
}

/** `view.isOwn(role)` puts a message on the reader's side, and `view.user` names the customer. */
export function entryElement(entry, view) {
  const { role, status } = entry;
  if (role === "handover") return h(".notice", {}, icon("person"), say[status](entry.by));
  if (role === "review") return h(`.notice.${status}`, {}, icon(MARKS[status]), reviewState(entry));
  if (role === "approval") {
    const state = h(".card-title", {}, icon(MARKS[status]), say[`approval${capital(status)}`]);
    return h(`.card.settled.${status}`, {}, state, description(entry.text));
  }
  const speaker = { user: view.user, assistant: say.assistant, staff: entry.by }[role];
  return bubble(entry, { isOwn: view.isOwn(role), speaker });
}

/** A customer who picked "2" is shown as having said that choice's words. */
export function withPickedLabels(entries) {
  return entries.map((entry, index) => {
    const picked = entry.role === "user" && entries[index - 1]?.choices.find((each) => each.value === entry.text);
    return picked ? { ...entry, text: picked.label } : entry;
  });
}
