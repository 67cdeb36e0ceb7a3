// The bar, and the page that the address names.

import { api } from "./api.js";
import { chatPage } from "./chat/page.js";
import { fill, h } from "./dom.js";
import { language, switchLanguage, t } from "./language.js";
import { evaluationsPage } from "./pages/evaluations.js";
import { memoryPage } from "./pages/memory.js";
import { runsPage } from "./pages/runs.js";
import { skillsPage } from "./pages/skills.js";
import { address, button, empty, notify } from "./parts.js";
import { switchTheme } from "./theme.js";

const PAGES = { chat: chatPage, runs: runsPage, skills: skillsPage, memory: memoryPage, evaluations: evaluationsPage };
const main = document.getElementById("page");
const site = await api.get("/site");
let leaving = new AbortController();
let shownPage;

function showBar(current) {
  const link = (page) => h("a", { href: address(page), "aria-current": page === current && "page" }, t(page));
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

async function showPage() {
  const [, named, chosen = ""] = location.hash.split("/");
  const page = Object.hasOwn(PAGES, named) ? named : site.first_page;
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
  document.title = `${t(page)} · Smalti`;
  showBar(page);
  let content;
  try {
    content = await PAGES[page]({ site, chosen: decodeURIComponent(chosen), signal, refresh: showPage });
  } catch (error) {
    content = empty(t("cannotShow"), h("p", error.message), h("a", { href: address(page) }, t(page)));
  }
  if (signal.aborted) return;
  const scrolled = page === shownPage ? main.querySelector("aside")?.scrollTop : 0;
  fill(main, content);
  main.querySelector("aside")?.scrollTo(0, scrolled ?? 0);
  main.querySelector("aside [aria-current]")?.scrollIntoView({ block: "nearest" });
  main.querySelector(".chosen .detail, [data-focus]")?.focus({ preventScroll: true });
  shownPage = page;
}

addEventListener("hashchange", showPage);
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.status === undefined && event.reason?.name !== "AbortError") return;
  event.preventDefault(); // the server's refusal is the user's business, and no fault of the page
  if (event.reason.name !== "AbortError") notify(event.reason.message);
});
showPage();
