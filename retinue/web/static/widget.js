// Puts the chat on any site: <script src="https://help.shop.example/widget.js" data-token="…" async></script>
// The button lives in a shadow root and the chat in a frame, so no style crosses in either direction.
(() => {
  const script = document.currentScript;
  if (!script || window.Retinue) return;
  const READY_SECONDS = 15;
  const options = script.dataset;
  const language = options.lang || document.documentElement.lang || navigator.language;
  const [openLabel, closeLabel, newsLabel, title] = language.toLowerCase().startsWith("zh")
    ? ["打开在线客服", "关闭在线客服", "打开在线客服，有新消息", "在线客服"]
    : ["Open the chat", "Close the chat", "Open the chat, new message", "Support chat"];
  const color = /^#[\da-f]{6}$/i.test(options.color) ? options.color : "#3d4ee0";
  const address = new URL("./", script.src);
  address.search = new URLSearchParams({ framed: "", lang: language, ...(options.color && { color }) });

  // A constructed sheet is not inline style, so the site's own content security policy need not allow that.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    :host { all: initial !important; }
    button, iframe { position: fixed; right: 20px; z-index: 2147483000; border: 0; }
    button { bottom: 20px; width: 56px; height: 56px; padding: 14px; border-radius: 50%; background: ${color};
      box-shadow: 0 4px 18px rgb(20 24 40 / 30%); cursor: pointer; }
    button:focus-visible { outline: 3px solid ${color}; outline-offset: 3px; }
    button.news::after { content: ""; position: absolute; top: 0; right: 0; width: 12px; height: 12px;
      border: 2px solid #fff; border-radius: 50%; background: #e02d2d; }
    svg { display: block; fill: none; stroke: #fff; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
    iframe { bottom: 88px; width: 400px; height: min(680px, 100dvh - 108px); border-radius: 18px; background: #fff;
      box-shadow: 0 10px 44px rgb(20 24 40 / 24%); }
    @media (max-width: 480px), (max-height: 480px) {
      iframe { inset: 0; width: 100%; height: 100dvh; border-radius: 0; }
      button.ready[aria-expanded="true"] { display: none; }
    }
    @media print { button, iframe { display: none; } }`);
  const host = document.createElement("retinue-chat");
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [sheet];
  const button = document.createElement("button");
  const [svg, shape] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.append(shape);
  button.append(svg);
  root.append(button);

  let frame = null, isOpen = false, wantsFocus = false, token = options.token || null, warning;
  const tell = (kind, values) => frame?.contentWindow.postMessage({ retinue: kind, ...values }, address.origin);

  function load() {
    frame?.remove();
    frame = Object.assign(document.createElement("iframe"), { title, src: address, hidden: !isOpen });
    root.prepend(frame);
    clearTimeout(warning);
    const advice = `Retinue's chat did not load. Is ${location.origin} in the server's RETINUE_ALLOWED_ORIGINS?`;
    warning = setTimeout(() => console.error(advice), READY_SECONDS * 1000);
  }

  function show(open, focus) {
    [isOpen, wantsFocus] = [open, open && focus];
    if (open && !frame) load();
    if (frame) frame.hidden = !open;
    if (wantsFocus) tell("opened");
    button.classList.remove("news");
    button.setAttribute("aria-expanded", open);
    button.setAttribute("aria-label", open ? closeLabel : openLabel);
    shape.setAttribute("d", open ? "M6 9l6 6 6-6" : "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z");
    if (!open && focus) button.focus();
    if (frame) remembered(open ? "open" : "closed");
  }

  /** Read a value, after writing it if one is given. So the chat follows the customer from page to page. */
  function stored(storage, name, value) {
    try {
      if (value !== undefined) window[storage].setItem(`retinue ${name} ${address.host}`, value ?? "");
      return window[storage].getItem(`retinue ${name} ${address.host}`);
    } catch {
      return null;
    }
  }
  const remembered = (state) => stored("sessionStorage", "widget", state);
  const guestToken = (given) => stored("localStorage", "guest", given);

  async function currentToken(isExpired) {
    if (!options.tokenUrl || (token && !isExpired)) return token;
    const response = await fetch(options.tokenUrl, { cache: "no-store" }).catch(() => null);
    return (token = (response?.ok && (await response.text()).trim()) || null);
  }

  addEventListener("message", async ({ source, origin, data }) => {
    if (source !== frame?.contentWindow || origin !== address.origin) return;
    if (data.retinue === "needs token") tell("token", { token: await currentToken(data.isExpired), guest: guestToken() });
    if (data.retinue === "guest") guestToken(data.token);
    if (data.retinue === "close") show(false, true);
    if (data.retinue === "news" && !isOpen) {
      button.classList.add("news");
      button.setAttribute("aria-label", newsLabel);
    }
    if (data.retinue === "ready") {
      clearTimeout(warning);
      button.classList.add("ready");
      if (wantsFocus) tell("opened");
    }
  });
  button.addEventListener("click", () => show(!isOpen, true));

  window.Retinue = {
    open: () => show(true, true),
    close: () => show(false, false),
    /** After a sign-in or, with null, a sign-out that does not reload the page. */
    identify(given) {
      token = given || null;
      if (frame) load();
    },
  };

  function start() {
    document.body.append(host);
    const before = remembered();
    if (before) load();
    show(before === "open" && !matchMedia("(max-width: 480px)").matches, false);
  }
  if (document.body) start();
  else addEventListener("DOMContentLoaded", start);
})();
