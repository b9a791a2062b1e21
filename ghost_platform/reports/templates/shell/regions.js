// Turns a set of grid cells into a rounded SVG outline.

/** `runs` alternates the first cell of a run and the cell after its last, as flat [ix, iy] indices.
 *  The cells are `grid.cell` wide, and run right and up the screen from the point `corner`. */
function regionOutline(runs, grid, corner) {
  const cells = new Set();
  for (let i = 0; i < runs.length; i += 2) {
    for (let cell = runs[i]; cell < runs[i + 1]; cell++) cells.add(cell);
  }
  const inside = (ix, iy) => iy >= 0 && iy < grid.ny && cells.has(ix * grid.ny + iy);

  // The sides that face outward, anticlockwise, listed under the corner where they start.
  const sides = new Map();
  const addSide = (from, to) => sides.set(`${from}`, [...(sides.get(`${from}`) ?? []), to]);
  for (const cell of cells) {
    const ix = Math.floor(cell / grid.ny), iy = cell % grid.ny;
    if (!inside(ix, iy - 1)) addSide([ix, iy], [ix + 1, iy]);
    if (!inside(ix + 1, iy)) addSide([ix + 1, iy], [ix + 1, iy + 1]);
    if (!inside(ix, iy + 1)) addSide([ix + 1, iy + 1], [ix, iy + 1]);
    if (!inside(ix - 1, iy)) addSide([ix, iy + 1], [ix, iy]);
  }

  let outline = "";
  for (const ends of sides.values()) {
    const corners = [];
    for (let next = ends.pop(); next; next = sides.get(`${next}`).pop()) corners.push(next);
    if (!corners.length) continue;
    // Two rounds of midpoints take the stairs out of a diagonal edge.
    const controls = midpoints(midpoints(corners));
    const joints = midpoints(controls);
    const place = ([ix, iy]) => `${corner[0] + ix * grid.cell} ${corner[1] - iy * grid.cell}`;
    outline += `M${place(joints.at(-1))}${controls.map((point, i) => `Q${place(point)} ${place(joints[i])}`).join("")}Z`;
  }
  return outline;
}

function midpoints(loop) {
  return loop.map(([x, y], i) => {
    const [nextX, nextY] = loop[(i + 1) % loop.length];
    return [(x + nextX) / 2, (y + nextY) / 2];
  });
}
