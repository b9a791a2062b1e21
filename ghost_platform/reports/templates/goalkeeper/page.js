// Shows one keeper's details at a time.
const chosenKeeper = document.getElementById("chosen-keeper");

chosenKeeper.addEventListener("change", () => {
  document.querySelectorAll("#keeper article").forEach((article, index) => {
    article.hidden = index !== chosenKeeper.selectedIndex;
  });
});

for (const link of document.querySelectorAll("a[data-keeper]")) {
  link.addEventListener("click", () => {
    chosenKeeper.value = link.dataset.keeper;
    chosenKeeper.dispatchEvent(new Event("change"));
  });
}
