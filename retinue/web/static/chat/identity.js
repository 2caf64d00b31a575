// Whose chat this is. The site around the frame says so, or a link does. Anyone else becomes a guest.

import { forGood, tokenFromLink } from "../common/storage.js";

export const isFramed = new URLSearchParams(location.search).has("framed") && parent !== window;

/** Only allowed origins can frame this page. */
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

function tokensFromSite(isExpired) {
  return new Promise((resolve) => {
    onSiteMessage("token", resolve, { once: true });
    tellSite("needs token", { isExpired });
  });
}

/** Many browsers give a frame on another site no storage, so there the site keeps it. */
function keepGuest(token) {
  if (isFramed) tellSite("guest", { token });
  else forGood.set("guest", token);
}

/** Gives `api` its token, if there is one yet. A guest's is fetched only with their first message. */
export async function identify(api) {
  const { token: own, guest } = isFramed ? await tokensFromSite(false) : { token: tokenFromLink("token"), guest: forGood.get("guest") };
  const becomeGuest = async () => {
    api.token = null;
    keepGuest((api.token = (await api.post("guests")).token));
  };
  api.token = own || guest || null;
  api.renew = async () => {
    if (!own) {
      keepGuest(null);
      location.reload();
      return false;
    }
    const fresh = isFramed ? (await tokensFromSite(true)).token : null;
    if (!fresh || fresh === api.token) return false;
    api.token = fresh;
    return true;
  };
  return { isGuest: !own, ensureToken: () => api.token ?? becomeGuest() };
}
