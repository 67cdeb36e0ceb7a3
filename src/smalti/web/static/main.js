// The bar, and the page that the address names.

import { api } from "./api.js";
import { chatPage } from "./chat/page.js";
import { fill, h } from "./dom.js";
import { takeDrops } from "./files/uploads.js";
import { inThisBrowser, inThisTab } from "./kept.js";
import { language, switchLanguage, t } from "./language.js";
import { evaluationsPage } from "./pages/evaluations.js";
import { extractPage } from "./pages/extract.js";
import { memoryPage } from "./pages/memory.js";
import { runsPage } from "./pages/runs.js";
import { skillsPage } from "./pages/skills.js";
import { address, button, empty, isComposing, notify } from "./parts.js";
import { switchTheme } from "./theme.js";
import { closePanel, isPanelOpen } from "./viewer/panel.js";

const PAGES = { chat: chatPage, extract: extractPage, runs: runsPage, skills: skillsPage, memory: memoryPage, evaluations: evaluationsPage };
const main = document.getElementById("page");
const site = await api.get("/site");
const scrolled = new Map();
let leaving = new AbortController();
let shownPage;

function showBar(current) {
  const link = (page) => h("a", { href: page === "chat" ? inThisTab.get("last chat", address(page)) : address(page), "aria-current": page === current && "page" }, t(page));
  const other = button(language === "en" ? "中文" : "English", () => (switchLanguage(), showPage()), "quiet");
  const theme = button("◐", switchTheme, "quiet");
  theme.ariaLabel = theme.title = t("theme");
  const signOut = button(t("signOut"), () => api.post("/sign-out").then(() => location.reload()), "quiet");
  const bar = document.getElementById("bar");
  const focused = [...bar.querySelectorAll("a, button")].indexOf(document.activeElement);
  fill(
    bar,
    h("span.brand", h("img", { src: "/static/icon.svg", alt: "" }), "Smalti"),
    h("nav", Object.keys(PAGES).map(link)),
    h("span.workspace", { title: site.workspace }, site.workspace.split(/[\\/]/).pop()),
    h("div.switches", other, theme, signOut),
  );
  bar.querySelectorAll("a, button")[focused]?.focus();
}

function route() {
  const [, named, ...rest] = location.hash.split("/");
  return [Object.hasOwn(PAGES, named) ? named : site.first_page, rest];
}

function noteAddress() {
  const [page] = route();
  if (page === "chat") inThisTab.set("last chat", location.hash || address(page));
  showBar(page);
}

async function showPage() {
  const [page, rest] = route();
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
  document.title = `${t(page)} · Smalti`;
  noteAddress();
  closePanel();
  const side = main.querySelector("aside");
  if (side?.offsetHeight) scrolled.set(shownPage, side.scrollTop);
  let content;
  try {
    const [chosen = "", ...more] = rest.map(decodeURIComponent);
    content = await PAGES[page]({ site, chosen, more, signal, refresh: showPage });
  } catch (error) {
    if (page === "chat") inThisTab.delete("last chat");
    content = empty(t("cannotShow"), h("p", error instanceof URIError ? t("noSuchAddress") : error.message), h("a", { href: address(page) }, t(page)));
  }
  if (signal.aborted) return;
  fill(main, content);
  main.querySelector("aside")?.scrollTo(0, scrolled.get(page) || 0);
  main.querySelector("aside [aria-current]")?.scrollIntoView({ block: "nearest" });
  (main.querySelector("[data-focus]") ?? main.querySelector(".chosen .detail"))?.focus({ preventScroll: true });
  shownPage = page;
}

addEventListener("hashchange", showPage);
addEventListener("moved", noteAddress);
addEventListener("uploaded", () => api.post("/files/index"));
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.defaultPrevented || isComposing(event) || document.querySelector("dialog[open]")) return;
  if (event.target.matches("[type=search]") && event.target.value) return; // it clears the box
  if (isPanelOpen()) closePanel();
  else dispatchEvent(new Event("escape"));
});
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.status === undefined && event.reason?.name !== "AbortError") return;
  event.preventDefault(); // the server's refusal is the user's business, and no fault of the page
  if (event.reason.name !== "AbortError") notify(event.reason.message);
});
takeDrops(site);
history.replaceState(null, "", `/${location.hash || inThisBrowser.get("wanted", "")}`);
inThisBrowser.delete("wanted");
showPage();
