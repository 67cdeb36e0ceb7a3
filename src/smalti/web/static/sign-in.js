import "./theme.js";

document.getElementById("refused").hidden = location.search !== "?refused";
