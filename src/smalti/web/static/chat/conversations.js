// The list of conversations, and what can be done with one.

import { api, download, urlOf } from "../api.js";
import { askUser } from "../dialog.js";
import { h } from "../dom.js";
import { inThisTab } from "../kept.js";
import { t, when } from "../language.js";
import { PagedList } from "../lists.js";
import { address, badge, button, listed, searchBox } from "../parts.js";

const MARKED = ["waiting_for_approval", "running"];
const isCurrent = ({ conversation }) => location.hash === address("chat", conversation);

export const conversations = new PagedList({
  load: (page) => api.get("/conversations", { ...page, query: inThisTab.get("chat search") }),
  key: (item) => item.conversation,
  state: isCurrent,
  none: () => t(inThisTab.get("chat search") ? "nothingFound" : "noConversations"),
  row: (item) => listed(["chat", item.conversation], isCurrent(item), item.title, MARKED.includes(item.status) && badge(item.status), when(item.updated)),
});

export function conversationsPane() {
  conversations.draw();
  conversations.refresh();
  const search = searchBox("chat search", t("searchChats"), () => conversations.reset());
  return h("div.stack", h("a.button", { href: address("chat") }, `+ ${t("newChat")}`), search, conversations.element);
}

export function conversationHeading(conversation, title) {
  const [path, heading] = [`/conversations/${conversation}`, h("h1", title)];
  const rename = async () => {
    const name = h("input", { value: heading.textContent, maxlength: 200, "aria-label": t("title"), autofocus: true });
    if (!(await askUser(t("rename"), name, { save: "primary" }))) return;
    await api.patch(path, { title: name.value });
    heading.textContent = (await api.get(path)).title;
    const item = conversations.items.find((one) => one.conversation === conversation);
    conversations.replace(conversation, { ...item, title: heading.textContent });
  };
  const remove = async () => {
    if (!(await askUser(t("deleteChat"), h("p", t("deleteChatMore")), { delete: "danger" }))) return;
    await api.delete(path);
    conversations.replace(conversation);
    location.hash = address("chat");
  };
  const exportIt = () => download(urlOf(`${path}/export`));
  return [heading, button(t("rename"), rename, "quiet"), button(t("export"), exportIt, "quiet"), button(t("delete"), remove, "quiet")];
}
