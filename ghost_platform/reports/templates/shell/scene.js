// Draws one moment of either sport. A scene lists points as flat [x, y, x, y, ...] in the field's own units, with y
// running down: `own`, `others`, `ball`, `player`, `ghost`, and perhaps `safest`, `trail`, `arrows` and `line`.
// It also has the ghost's two `regions`, on a `grid` that starts at `corner`.
const LAYERS = [
  "field", "line", "region-90", "region-50", "trail", "sight", "offset", "arrows", "dot own", "dot others",
  "dot player rim", "dot player", "safest", "ghost", "dot ball rim", "dot ball",
];

function pairs(flat = []) {
  const points = [];
  for (let i = 0; i < flat.length; i += 2) if (Number.isFinite(flat[i] + flat[i + 1])) points.push([flat[i], flat[i + 1]]);
  return points;
}

/** `view` is [left, top, width, height]. */
function drawScene(svg, scene, view) {
  const size = Math.max(view[2], view[3]) / 75;
  const each = (flat, shape) => pairs(flat).map((point) => `M${point}${shape}`).join("");
  const through = (flat) => (pairs(flat).length > 1 ? `M${pairs(flat).join("L")}` : "");
  const paths = {
    field: sport.field(scene),
    sight: sport.sight?.(scene) ?? "",
    line: through(scene.line),
    "region-50": regionOutline(scene.regions[0], scene.grid, scene.corner),
    "region-90": regionOutline(scene.regions[1], scene.grid, scene.corner),
    trail: through(scene.trail),
    offset: through([...scene.ghost, ...scene.player]),
    arrows: pairs(scene.arrows).map((point, index) => (index % 2 ? "L" : "M") + point).join(""),
    ghost: each(scene.ghost, `m${-size} ${-size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`),
    safest: each(scene.safest, `m0 ${-1.3 * size}l${1.3 * size} ${1.3 * size}l${-1.3 * size} ${1.3 * size}l${-1.3 * size} ${-1.3 * size}z`),
  };
  svg.setAttribute("viewBox", view.join(" "));
  LAYERS.forEach((layer, index) => {
    const path = svg.children[index] ?? svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
    path.setAttribute("class", layer);
    // A dot is the cap of a very short line. One of no length would vanish from a PDF.
    path.setAttribute("d", paths[layer] ?? each(scene[layer.split(" ")[1]], "h.005"));
  });
}

/** The smallest view of this shape, at least `least` high, that holds the points with a margin. */
function viewAround(flat, least, aspect = 1) {
  const points = pairs(flat);
  const [left, top] = [0, 1].map((axis) => Math.min(...points.map((point) => point[axis])));
  const [right, bottom] = [0, 1].map((axis) => Math.max(...points.map((point) => point[axis])));
  const height = Math.max(least, 1.15 * Math.max(bottom - top, (right - left) / aspect) + 3);
  const width = height * aspect;
  return [Math.max((left + right - width) / 2, Math.min(sport.leftmost, left - 1)), (top + bottom - height) / 2, width, height];
}

const stillView = (scene) => viewAround([...scene.ball, ...scene.player, ...scene.ghost, ...sport.landmarks], sport.leastView, 4 / 3);
