// Unpacks the footage, and fills each gallery with cards when its player is first shown.
const FIRST_CARDS = 6;
const MORE_CARDS = 12;
let footage = null;

async function unpackFootage() {
  const text = atob(element("footage").textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  footage = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const findCard = (id) => Object.values(footage.galleries).flat().find((card) => card.id === id);

function fillGallery(gallery, count = gallery.querySelector(".cards").children.length || FIRST_CARDS) {
  const [order, list, more] = ["select", ".cards", ":scope > button"].map((selector) => gallery.querySelector(selector));
  const cards = [...footage.galleries[gallery.dataset.gallery]];
  if (order?.selectedIndex) cards.reverse();
  list.replaceChildren(...cards.slice(0, count).map(cardElement));
  more.hidden = count >= cards.length;
  more.textContent = `Show more (${cards.length - count} left)`;
  more.onclick = () => fillGallery(gallery, count + MORE_CARDS);
  if (order) order.onchange = () => fillGallery(gallery);
}

function cardElement(card) {
  const picture = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  picture.setAttribute("class", "scene");
  drawScene(picture, card.scene, stillView(card.scene));
  return make(
    "a",
    { className: "card", href: `#${new URLSearchParams({ player: card.player, clip: card.id })}` },
    picture,
    make("span", { className: "action" }, card.clip ? "▶ Watch" : "Enlarge"),
    make("b", { className: card.tone }, make("span", { className: "rank" }, card.rank), card.figure),
    make("span", {}, card.finding),
    make("small", {}, card.about),
  );
}
