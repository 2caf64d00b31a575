import { Api, patiently, poll } from "../common/api.js";
import { identify, isFramed, onSiteMessage, tellSite } from "./identity.js";
import { Session } from "./session.js";
import { View } from "./view.js";

const EXPECTING_SECONDS = 1.5;
const IDLE_SECONDS = 4;
const ELSEWHERE_SECONDS = 10;

const color = new URLSearchParams(location.search).get("color");
if (/^#[\da-f]{6}$/i.test(color)) {
  const { style } = document.documentElement;
  style.setProperty("--accent", color);
  style.setProperty("--accent-text", `light-dark(color-mix(in oklab, ${color}, black 20%), color-mix(in oklab, ${color}, white 55%))`);
  style.setProperty("--accent-soft", `color-mix(in oklab, ${color} 12%, var(--surface))`);
}
document.body.classList.toggle("framed", isFramed);

const api = new Api();
const identity = await identify(api);
const site = await patiently(() => api.get("site"));
let view, lastTold;

const session = new Session(api, identity, () => {
  view?.draw();
  const last = session.elsewhere ?? session.conversation?.messages.findLast((entry) => entry.role === "assistant" || entry.role === "staff")?.id ?? null;
  if (lastTold !== undefined && last && last !== lastTold) tellSite("news");
  lastTold = last;
});
await session.open().catch((error) => (session.failure = error));
if (identity.isGuest && !site.guests) session.failure = { code: "no_guests" };

view = new View(site, session);
view.draw(); // Before it joins the page, so that a screen reader does not read the whole history out.
document.body.replaceChildren(view.element);
const showEnd = () => (view.scroller.scrollTop = view.scroller.scrollHeight);
showEnd();
if (!isFramed) view.focus();

onSiteMessage("opened", () => (showEnd(), view.focus()));
addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && tellSite("close"));
tellSite("ready");

const isExpecting = ({ conversation }) => conversation?.is_running || conversation?.taken_over_by || conversation?.reviews.length;
poll(() => (isExpecting(session) ? EXPECTING_SECONDS : IDLE_SECONDS), () => session.refresh());
poll(() => ELSEWHERE_SECONDS, () => session.lookElsewhere());
