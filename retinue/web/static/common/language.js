import { forGood } from "./storage.js";

const asked = new URLSearchParams(location.search).get("lang") || forGood.get("language") || navigator.language;

export const language = asked.toLowerCase().startsWith("zh") ? "zh" : "en";
export const locale = language === "zh" ? "zh-CN" : "en";
export const otherLanguage = language === "zh" ? { name: "English", code: "en" } : { name: "中文", code: "zh" };
document.documentElement.lang = locale;

/** The phrases in this language, from pairs of English and Chinese. */
export function phrases(pairs) {
  return Object.fromEntries(Object.entries(pairs).map(([key, pair]) => [key, pair[language === "zh" ? 1 : 0]]));
}

export function switchLanguage() {
  forGood.set("language", otherLanguage.code);
  const address = new URL(location);
  address.searchParams.set("lang", otherLanguage.code);
  location.replace(address);
}

export function when(seconds) {
  const date = new Date(seconds * 1000);
  const day = date.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  return date.toLocaleString(locale, { ...day, hour: "numeric", minute: "2-digit" });
}

export function ago(seconds) {
  const minutes = Math.max(0, Math.floor((Date.now() / 1000 - seconds) / 60));
  const format = new Intl.RelativeTimeFormat(locale, { style: "narrow", numeric: "auto" });
  if (minutes < 1) return format.format(0, "second");
  if (minutes < 60) return format.format(-minutes, "minute");
  return minutes < 1440 ? format.format(-Math.floor(minutes / 60), "hour") : format.format(-Math.floor(minutes / 1440), "day");
}
