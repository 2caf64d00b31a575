// Whose chat this is. The site around the frame says so, or a link does. Anyone else becomes a guest.

import { forGood, tokenFromLink } from "../common/storage.js";

export const isFramed = new URLSearchParams(location.search).has("framed") && parent !== window;

/** Nothing that is told to the site is private, and only allowed origins can frame this page. */
export function tellSite(kind, values = {}) {
  if (isFramed) parent.postMessage({ retinue: kind, ...values }, "*");
}

export function onSiteMessage(kind, hear, options) {
  const listener = (event) => {
    if (event.source !== parent || event.data?.retinue !== kind) return;
    if (options?.once) removeEventListener("message", listener);
    hear(event.data);
  };
  addEventListener("message", listener);
}

function tokenFromSite(isExpired) {
  return new Promise((resolve) => {
    onSiteMessage("token", ({ token }) => resolve(token || null), { once: true });
    tellSite("needs token", { isExpired });
  });
}

/** Gives `api` its token, if there is one yet. A guest's is fetched only with their first message. */
export async function identify(api) {
  const own = isFramed ? await tokenFromSite(false) : tokenFromLink("token");
  const becomeGuest = async () => {
    api.token = null;
    forGood.set("guest", (api.token = (await api.post("guests")).token));
  };
  api.token = own ?? forGood.get("guest");
  api.renew = async () => {
    if (!own) {
      forGood.set("guest", null);
      location.reload();
      return false;
    }
    const fresh = isFramed ? await tokenFromSite(true) : null;
    if (!fresh || fresh === api.token) return false;
    api.token = fresh;
    return true;
  };
  return { isGuest: !own, ensureToken: () => api.token ?? becomeGuest() };
}
