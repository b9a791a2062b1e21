// Shows what the address asks for: `screen`, or a `player`, perhaps `against` another or with a `clip` open.
const FEW_PLAYERS = 4; // So few are all shown under the overview.
const articles = new Map(all("article[data-player]").map((article) => [article.dataset.player, article]));
const screens = all(".screen");
const arrangeTables = all("table.sortable").map(startTable);
const pageTitle = document.title;
const scrolls = new Map();
let shownScreen = null;
let clipWasOpenedHere = false;

function show() {
  const [player, against] = ["player", "against"].map((key) => articles.get(address().get(key)));
  const chosen = player ? null : (screens.find(({ id }) => id === address().get("screen")) ?? element("overview"));
  const screen = [chosen?.id, player?.dataset.player, against?.dataset.player].join();
  if (screen !== shownScreen) {
    scrolls.set(shownScreen, scrollY);
    const isOverview = chosen === element("overview");
    for (const each of screens) each.hidden = each !== chosen;
    element("comparison").hidden = !(player && against);
    if (player && against) compare(player, against);
    showArticles((article) => (player ? [player, against].includes(article) : isOverview && articles.size <= FEW_PLAYERS));
    const top = document.querySelector("header").offsetHeight;
    if (shownScreen !== null) scrollTo(0, (isOverview && scrolls.get(screen)) || Math.min(scrollY, top));
    shownScreen = screen;
  }
  arrangeTables.forEach((arrange) => arrange());
  if (articles.size) element("chosen-player").value = player?.dataset.player ?? "";
  const card = footage && address().has("clip") && findCard(address().get("clip"));
  card ? openCard(card) : closeCard();
  const names = [player, player && against].filter(Boolean).map((article) => article.dataset.name).join(" and ");
  document.title = [card?.title, names, chosen?.dataset.name, pageTitle].filter(Boolean).join(" · ");
}

function showArticles(isShown) {
  for (const article of articles.values()) {
    article.hidden = !isShown(article);
    if (article.hidden) continue;
    const menu = article.querySelector(".compare");
    const others = all("#chosen-player option").filter(({ value }) => value && value !== article.dataset.player);
    if (!matchMedia("print").matches && menu.length === 1) menu.append(...others.map(({ text, value }) => new Option(text, value)));
    menu.value = "";
    menu.onchange = () => (location.hash = new URLSearchParams({ player: article.dataset.player, against: menu.value }));
    if (footage) for (const gallery of all(".gallery", article)) fillGallery(gallery);
  }
}

/** A table of the figures that either player's page marks with `data-fact`. */
function compare(...pair) {
  const facts = pair.map((article) => new Map(all("[data-fact]", article).map((node) => [node.dataset.fact, node])));
  const names = pair.map(({ dataset }) => make("th", {}, make("a", { href: `#${new URLSearchParams({ player: dataset.player })}` }, dataset.name)));
  const rows = [...new Set(facts.flatMap((own) => [...own.keys()]))].map((fact) =>
    make("tr", {}, make("th", {}, fact), ...facts.map((own) => make("td", {}, ...(own.get(fact)?.cloneNode(true).childNodes ?? ["–"])))),
  );
  element("comparison").querySelector("table").replaceChildren(make("thead", {}, make("tr", {}, make("td"), ...names)), make("tbody", {}, ...rows));
}

addEventListener("hashchange", () => {
  clipWasOpenedHere = address().has("clip");
  show();
});
// A clip opens over whatever screen its card is on.
document.addEventListener("click", (event) => {
  const clip = new URLSearchParams(event.target.closest("a")?.hash.slice(1)).get("clip");
  if (!clip || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  location.hash = addressWith({ clip });
});
element("close").addEventListener("click", () => element("replay").close());
element("replay").addEventListener("close", () => {
  if (element("replay").open || !replay.card) return;
  if (clipWasOpenedHere) history.back();
  else location.replace(addressWith({ clip: "" }));
});
element("chosen-player")?.addEventListener("change", ({ target }) => {
  location.hash = new URLSearchParams(target.value ? { player: target.value } : { screen: "overview" });
});
// The overview prints with every other screen, and the page of each player whose `data-row` its table shows.
addEventListener("beforeprint", () => {
  if (element("overview").hidden) return;
  const listed = new Set(all("#overview tr[data-row]:not([hidden])").map((row) => row.dataset.row));
  showArticles((article) => listed.has(article.dataset.player));
  for (const screen of screens) screen.hidden = false;
});
addEventListener("afterprint", showAfresh);

function showAfresh() {
  shownScreen = null;
  show();
}

show();
unpackFootage().then(showAfresh, () => {
  const words = "This browser cannot unpack the pictures. They need Safari 16.4, Firefox 113, Chrome 80 or later.";
  document.querySelector("main").prepend(make("p", { className: "notice" }, words));
});
