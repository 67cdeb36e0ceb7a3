import { inThisBrowser } from "./kept.js";
import "./theme.js";

const isRefused = location.search === "?refused";
document.getElementById("refused").hidden = !isRefused;
if (location.hash) inThisBrowser.set("wanted", location.hash);
// After a link from another site, the cookie is sent only once this page itself asks.
if (!location.search && (await (await fetch("/signed-in")).json())) location.replace("/?again");
