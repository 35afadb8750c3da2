"use strict";

for (const button of document.querySelectorAll("button")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const block = button.parentElement.querySelector("pre");
    // Where the browser withholds the clipboard, the text is at least selected.
    getSelection().selectAllChildren(block);
    try {
      await navigator.clipboard.writeText(block.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

addEventListener("beforeprint", () => {
  for (const part of document.querySelectorAll("details.steps, #contents")) part.open = true;
});

const filter = document.getElementById("filter");
if (filter) {
  const claims = [...document.querySelectorAll("article")].map((article) => ({
    article,
    row: document.getElementById(`row-${article.id}`),
    kinds: ["", article.parentElement.id, ...article.classList],
    text: [...article.querySelectorAll("h3, .about, .note, .source pre")]
      .map((part) => part.textContent.toLowerCase())
      .join("\n"),
  }));
  const apply = () => {
    const words = filter.words.value.toLowerCase().split(/\s+/);
    for (const { article, row, kinds, text } of claims) {
      article.hidden = row.hidden = !(kinds.includes(filter.kind.value) && words.every((word) => text.includes(word)));
    }
    for (const section of document.querySelectorAll("section")) {
      section.hidden = !section.querySelector("article:not([hidden])");
    }
    const shown = claims.filter(({ article }) => !article.hidden).length;
    filter.shown.value = shown < claims.length ? `${shown} of ${claims.length} claims` : "";
  };
  filter.hidden = false;
  filter.addEventListener("input", apply);
  filter.addEventListener("submit", (event) => event.preventDefault());
  // A link must lead somewhere, so one to a hidden claim lifts the filter.
  addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (link && document.getElementById(link.hash.slice(1)).closest("[hidden]")) {
      filter.reset();
      apply();
    }
  });
}
