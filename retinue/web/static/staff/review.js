// The card on which a review is approved, edited or rejected.

import { fill, h, icon } from "../common/dom.js";
import { when } from "../common/language.js";
import { description } from "../common/transcript.js";
import { say } from "./words.js";

/** Only one review is open at a time, so that a click that was meant for it cannot decide another. */
export function foldedReview(review, open) {
  return h("button.card.review.folded", { onclick: open }, icon("shield"), h("span", {}, h("strong", {}, say.alsoWaits), " ", review.description));
}

/** `decide(decision)` resolves when the server has answered. */
export function reviewCard(review, decide) {
  const body = h("fieldset");
  const send = async (decision) => {
    body.disabled = true;
    await decide(decision);
    body.disabled = false;
  };
  const button = (style, label, onclick) => h(`button.button${style}`, { type: onclick ? "button" : "submit", onclick }, label);
  const show = (...content) => {
    const hadFocus = body.contains(document.activeElement);
    fill(body, content);
    if (hadFocus) body.querySelector("input, select, .button:not(.primary)").focus();
  };
  const choices = () =>
    show(h(".actions", {}, button(".primary", say.approve, () => send({ type: "approve" })), button("", say.edit, editing), button(".danger", say.reject, rejecting)));
  const form = (fields, submit, decision) => {
    const onsubmit = (event) => (event.preventDefault(), send(decision()));
    show(h("form", { onsubmit }, h(".fields", {}, fields), h(".actions", {}, submit, button("", say.cancel, choices))));
  };
  const rejecting = () => {
    const reason = h("input", { required: true, maxlength: 1000 });
    const decision = () => ({ type: "reject", message: reason.value.trim() });
    form(h("label.wide", {}, say.reasonForCustomer, reason), button(".danger", say.confirmReject), decision);
  };
  const editing = () => {
    const fields = Object.entries(review.parameters.properties ?? {}).map(([name, schema]) =>
      field(name, schema, review.arguments[name], review.parameters.required?.includes(name)),
    );
    const reason = h("input", { maxlength: 1000 });
    const decision = () => {
      const args = { ...review.arguments, ...Object.fromEntries(fields.map((each) => [each.name, each.value()])) };
      return { type: "edit", edited_action: { args }, message: reason.value.trim() };
    };
    form([fields.map((each) => each.label), h("label.wide", {}, say.reasonForRecord, reason)], button(".primary", say.approveEdited), decision);
  };
  choices();
  const title = h(".card-title", {}, icon("shield"), h("span", {}, say.needsReview), h("small.muted", {}, say.expires(when(review.expires))));
  return h(".card.review", { role: "group", "aria-label": say.needsReview }, title, description(review.description), body);
}

/** An empty field leaves its argument out. The browser refuses to submit one that it cannot read. */
function field(name, schema, original, required) {
  const isTextList = schema.type === "array" && schema.items?.type === "string";
  const listed = schema.enum ?? (schema.type === "boolean" ? [true, false] : null);
  const [write, read] = listed
    ? [(value) => String(listed.indexOf(value)), (text) => listed[text]]
    : schema.type === "string"
      ? [String, String]
      : isTextList
        ? [(items) => items.join(", "), (text) => text.split(/[,，]/).map((item) => item.trim()).filter(Boolean)]
        : [JSON.stringify, JSON.parse];
  const isNumber = !listed && (schema.type === "number" || schema.type === "integer");
  const option = (value, index) => h("option", { value: index }, value === true ? say.yes : value === false ? say.no : String(value));
  const input = listed
    ? h("select", { required }, h("option", { value: "" }), listed.map(option))
    : h("input", { required, title: schema.description, ...(isNumber && { type: "number", step: schema.type === "integer" ? 1 : "any" }) });
  input.value = original == null ? "" : write(original);
  const untouched = input.value;
  const value = () => {
    if (input.value === untouched) return original;
    if (!input.value.trim()) return undefined;
    return isNumber ? input.valueAsNumber : read(input.value);
  };
  input.addEventListener("input", () => {
    try {
      value();
      input.setCustomValidity("");
    } catch {
      input.setCustomValidity(say.notJson);
    }
  });
  return { name, value, label: h("label", {}, name[0].toUpperCase() + name.slice(1).replaceAll("_", " "), input) };
}
