// A browser may refuse storage to a frame on another site. The page then works, and remembers nothing.

function guarded(name) {
  return {
    get(key) {
      try {
        return JSON.parse(window[name].getItem(`retinue ${key}`));
      } catch {
        return null;
      }
    },
    set(key, value) {
      try {
        if (value == null) window[name].removeItem(`retinue ${key}`);
        else window[name].setItem(`retinue ${key}`, JSON.stringify(value));
      } catch {
        // As above.
      }
    },
  };
}

export const forThisTab = guarded("sessionStorage");
export const forGood = guarded("localStorage");

/** Keep a token that came after `#`, and take it out of the address and the history. */
export function tokenFromLink(key) {
  const take = () => {
    const token = new URLSearchParams(location.hash.slice(1)).get("token");
    if (token) history.replaceState(null, "", location.pathname + location.search);
    if (token) forThisTab.set(key, token);
    return token;
  };
  addEventListener("hashchange", () => take() && location.reload());
  return take() ?? forThisTab.get(key);
}
