// Sorts and filters the tables. The address holds `<id>-sort` (a column, after "-" if descending) and `<id>-group`.
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function startTable(table) {
  const headings = [...table.tHead.rows[0].cells];
  const rows = [...table.tBodies[0].rows];
  const filters = document.querySelector(`.filters[data-table="${table.id}"]`);
  const [menu, search] = ["select", "input"].map((tag) => filters?.querySelector(tag));
  const remember = (what, value) => {
    history.replaceState(null, "", addressWith({ [`${table.id}-${what}`]: value }));
    arrange();
  };

  function arrange() {
    const sort = address().get(`${table.id}-sort`) ?? "";
    const column = headings.findIndex((heading) => heading.dataset.key === sort.replace(/^-/, ""));
    const sign = sort.startsWith("-") ? -1 : 1;
    headings.forEach((heading, index) => {
      heading.setAttribute("aria-sort", index !== column ? "none" : sign < 0 ? "descending" : "ascending");
    });
    const compare = (one, other) => {
      if (column === 0) return sign * one.cells[0].textContent.localeCompare(other.cells[0].textContent);
      const [a, b] = [one, other].map((row) => parseFloat(row.cells[column].dataset.value));
      return Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) || 0; // Blanks go last either way.
    };
    const order = column < 0 ? rows : [...rows].sort(compare);
    if (order.some((row, index) => row !== table.tBodies[0].rows[index])) table.tBodies[0].append(...order);

    if (menu) menu.value = address().get(`${table.id}-group`) ?? "";
    for (const row of rows) {
      const isInGroup = !menu?.value || JSON.parse(row.dataset.groups).includes(menu.value);
      row.hidden = !isInGroup || !plain(row.cells[0].textContent).includes(plain(search?.value ?? ""));
    }
  }

  headings.forEach((heading, index) => {
    heading.addEventListener("click", () => {
      remember("sort", (heading.getAttribute("aria-sort") === "ascending" ? "-" : "") + heading.dataset.key);
    });
    // A narrow screen shows each row as a card, whose figures need their headings.
    for (const row of rows) row.cells[index].dataset.label = heading.firstChild.textContent;
  });
  menu?.addEventListener("change", () => remember("group", menu.value));
  search?.addEventListener("input", arrange);
  return arrange;
}
