// Light or dark: the system's choice, until the user makes one.

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

export function switchTheme() {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
}
