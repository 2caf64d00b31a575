import { h, icon } from "./dom.js";

/** A box that grows with its text. `send` returns false to keep the text. */
export function composer({ label, button, send }) {
  const box = h("textarea", { rows: 1, "aria-label": label, placeholder: label, dir: "auto", enterkeyhint: "send" });
  const submit = h("button.send", { type: "submit", "aria-label": button, title: button }, icon("send"));
  const form = h("form.composer", {}, box, submit);
  const resize = () => {
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
    submit.classList.toggle("ready", Boolean(box.value.trim()));
  };
  const put = (text) => {
    box.value = text;
    resize();
  };
  box.addEventListener("input", resize);
  box.addEventListener("keydown", (event) => {
    // Safari ends the composition before this event, and marks it only by the code 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = box.value.trim();
    if (text && send(text) !== false) put("");
  });
  return { form, box, put };
}
