import { Api, patiently, poll } from "../common/api.js";
import { fill, h, icon, initial, setText } from "../common/dom.js";
import { otherLanguage, switchLanguage } from "../common/language.js";
import { forThisTab, tokenFromLink } from "../common/storage.js";
import { InboxView, SearchView } from "./lists.js";
import { OverviewView } from "./overview.js";
import { toasts } from "./toasts.js";
import { say } from "./words.js";

const INBOX_SECONDS = 2;
const TOKEN = "staff token";
const VIEWS = { inbox: [InboxView, "inbox"], conversations: [SearchView, "chat"], overview: [OverviewView, "chart"] };

const api = Object.assign(new Api(), { token: tokenFromLink(TOKEN) });
const site = await patiently(() => api.get("site"));
const me = api.token && (await patiently(() => api.get("me")).catch(() => ({})));
document.title = say.console;
if (me?.role === "staff") showConsole();
else showSignIn(me && (me.role ? say.notStaff : say.badToken));

function signIn(token) {
  forThisTab.set(TOKEN, token);
  location.reload();
}

function showSignIn(problem) {
  forThisTab.set(TOKEN, null);
  const box = h("input", { type: "password", required: true, autocomplete: "off", pattern: String.raw`\s*[\w.\-]+\s*` });
  const form = h(
    "form.card",
    { onsubmit: (event) => (event.preventDefault(), signIn(box.value.trim())) },
    h("h1", {}, [site.name, say.console].filter(Boolean).join(" · ")),
    h("p.muted", {}, say.howToSignIn),
    h("code", {}, "retinue token --user NAME --staff"),
    problem && h("p.banner.bad", { role: "alert" }, problem),
    h("label", {}, say.token, box),
    h("button.button.primary", {}, say.signIn),
    h("button.link", { type: "button", lang: otherLanguage.code, onclick: switchLanguage }, otherLanguage.name),
  );
  fill(document.body, h("main.sign-in", {}, form));
  box.focus();
}

function showConsole() {
  api.renew = async () => (location.reload(), false);
  const badge = h("span.badge", { hidden: true });
  const offline = h("p.banner.offline", { hidden: true, role: "alert" }, say.offline);
  const links = Object.entries(VIEWS).map(([name, [, mark]]) => h("a", { href: `#${name}` }, icon(mark), h("span", {}, say[name]), name === "inbox" && badge));
  const name = site.name || "Retinue";
  const nav = h(
    "nav",
    {},
    h(".brand", {}, h("span.logo", { "aria-hidden": "true" }, initial(name)), h("span", {}, h("strong", {}, name), h("small", {}, me.user_id))),
    links,
    h("button.apart", { lang: otherLanguage.code, onclick: switchLanguage }, icon("globe"), h("span", {}, otherLanguage.name)),
    h("button", { onclick: () => signIn(null) }, icon("out"), h("span", {}, say.signOut)),
  );
  const stage = h(".stage");
  fill(document.body, nav, h("main", {}, h("h1.hidden", {}, say.console), offline, stage), toasts);

  let view, shown, inbox, asked = 0;
  async function refreshInbox() {
    const number = ++asked;
    const found = await api.get("inbox").catch(() => null);
    if (number !== asked) return;
    offline.hidden = Boolean(found);
    if (!found) return;
    view.showInbox?.((inbox = found));
    setText(badge, String(found.total));
    badge.hidden = !found.total;
    document.title = (found.total ? `(${found.total}) ` : "") + say.console;
  }

  function route() {
    const [wanted, thread = "", chosen] = location.hash.slice(1).split("/");
    const name = Object.hasOwn(VIEWS, wanted) ? wanted : "inbox";
    if (name !== shown) {
      view?.close();
      [view, shown] = [new VIEWS[name][0]({ api, site, refreshInbox }), name];
      fill(stage, view.element);
      if (inbox) view.showInbox?.(inbox);
      for (const link of links) link.setAttribute("aria-current", link.hash === `#${name}` ? "page" : "false");
    }
    view.open(decodeURIComponent(thread), chosen);
    fill(toasts);
  }
  addEventListener("hashchange", route);
  route();
  poll(() => INBOX_SECONDS, refreshInbox);
}
