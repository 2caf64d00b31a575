import { h, iconButton } from "../common/dom.js";
import { say } from "./words.js";

const SHOWN_SECONDS = 6;

export const toasts = h(".toasts", { role: "status" });

/** Bad news stays until it is dismissed, or staff move on. */
export function toast(text, isBad = false) {
  const element = h(isBad ? ".toast.bad" : ".toast", {}, h("span", {}, text), iconButton("close", say.close, () => element.remove()));
  toasts.append(element);
  if (!isBad) setTimeout(() => element.remove(), SHOWN_SECONDS * 1000);
}

export function toastError(error) {
  toast(error.isPassing ? say.notDone : error.message, true);
}
