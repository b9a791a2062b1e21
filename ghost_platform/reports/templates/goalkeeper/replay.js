// Plays the clips that reports/replay.py packed. The scene is turned so that the keeper in view defends the left
// goal, and drawn in metres from the middle of his goal line.
const element = (id) => document.getElementById(id);
const LEAD_IN_S = 3;
const LONGEST_GLIDE_S = 1.1; // Across a longer gap, movement would be invented, so the picture holds instead.
const CLOSE_UP_M = 26;
const NAMELESS = -1; // A player without an id cannot be followed to the next frame.

const data = await unpack(element("replay-data").textContent);
const views = data.clips.flatMap((clip, index) => clip.views.map((view) => ({ ...view, clip, index })));
const player = { view: null, frame: 0, elapsed: 0, playing: false, lastTick: 0, request: 0 };

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const restore = (steps) => {
    let sum = 0;
    return Float64Array.from(steps.steps, (step) => ((sum += step) === steps.unknown ? NaN : sum / steps.scale));
  };
  const walk = (node) => {
    if (node?.steps) return restore(node);
    if (node && typeof node === "object") for (const key in node) node[key] = walk(node[key]);
    return node;
  };
  return walk(await new Response(stream).json());
}

function open(view, seconds) {
  const { clip } = view;
  clip.rowsOfFrame ??= Map.groupBy(clip.objects.frame.keys(), (row) => clip.objects.frame[row]);
  view.rowOfFrame ??= new Map(Array.from(view.keeper.frame, (frame, row) => [frame, row]));
  const { length, width } = clip;
  element("touchlines").setAttribute("d", `M0 ${-width / 2}h${length}v${width}H0zm${length / 2} 0v${width}`);
  element("centre").setAttribute("cx", length / 2);
  element("far-box").setAttribute("transform", `rotate(180 ${length / 2} 0)`);
  element("whole-pitch").setAttribute("viewBox", `-3 ${-width / 2 - 2} ${length + 6} ${width + 4}`);
  element("clip").selectedIndex = views.indexOf(view);
  element("scrub").max = clip.seconds.length - 1;
  player.view = view;
  seek(Math.max(0, clip.seconds.findIndex((time) => time >= seconds)));
}

function seek(frame) {
  Object.assign(player, { frame, elapsed: 0 });
  draw();
}

const gapAfter = (frame) => player.view.clip.seconds[frame + 1] - player.view.clip.seconds[frame];
const atEnd = () => player.frame === player.view.clip.seconds.length - 1;

function setPlaying(playing) {
  if (playing && atEnd()) seek(0);
  Object.assign(player, { playing, lastTick: performance.now() });
  element("play").textContent = playing ? "Pause" : "Play";
  cancelAnimationFrame(player.request);
  if (playing) player.request = requestAnimationFrame(tick);
}

function tick() {
  const now = performance.now();
  // A hidden tab gets no ticks; it should resume where it was.
  player.elapsed += Math.min((now - player.lastTick) / 1000, 0.5) * element("speed").value;
  player.lastTick = now;
  const shownFor = () => Math.min(gapAfter(player.frame), LONGEST_GLIDE_S);
  while (!atEnd() && player.elapsed >= shownFor()) {
    player.elapsed -= shownFor();
    player.frame++;
  }
  draw();
  if (atEnd()) setPlaying(false);
  else player.request = requestAnimationFrame(tick);
}

function draw() {
  const { view, frame } = player;
  const { objects, seconds, rowsOfFrame, length, width } = view.clip;
  const share = gapAfter(frame) < LONGEST_GLIDE_S ? player.elapsed / gapAfter(frame) : 0;
  // In both tables, the same object one frame later is the next row.
  const glide = (table, name, row) => {
    const step = table.frame[row + 1] === frame + 1 ? table[name][row + 1] - table[name][row] : 0;
    return table[name][row] + share * (step || 0);
  };
  const row = view.rowOfFrame.get(frame);
  const spot = (x, y) => [glide(view.keeper, x, row), data.goal_y - glide(view.keeper, y, row)];
  const [keeper, ghost] = [spot("gk_x", "gk_y"), spot("ghost_gk_x", "ghost_gk_y")];

  const marks = { "team-mates": [], opponents: [], ball: [] };
  for (const i of rowsOfFrame.get(frame) ?? []) {
    const side = objects.side[i];
    if (side === view.side && objects.is_goalkeeper[i]) continue;
    const [x, y] = objects.object[i] !== NAMELESS && objects.object[i + 1] === objects.object[i]
      ? [glide(objects, "x", i), glide(objects, "y", i)]
      : [objects.x[i], objects.y[i]];
    const kind = side < 0 ? "ball" : side === view.side ? "team-mates" : "opponents";
    marks[kind].push(view.defends_far_goal ? [length - x, y - width / 2] : [x, width / 2 - y]);
  }
  Object.assign(marks, { "ball-rim": marks.ball, "real-keeper": [keeper], "keeper-rim": [keeper] });
  for (const [id, points] of Object.entries(marks)) setPath(id, points.map((point) => `M${point}h0`).join(""));
  setPath("ghost", `M${ghost}m-.35-.35l.7.7m0-.7l-.7.7`);
  setPath("offset-line", `M${ghost}L${keeper}`);
  setPath("sight-line", marks.ball.length ? `M0 0L${marks.ball[0]}` : "");
  drawRegions(view, row, ghost);
  if (!Number.isNaN(ghost[0])) follow(ghost, keeper);

  const clock = Math.floor(view.clip.clock_start + seconds[frame]);
  element("clock").textContent = `${Math.floor(clock / 60)}:${String(clock % 60).padStart(2, "0")}`;
  element("scrub").value = frame;
  const still = gapAfter(frame) >= LONGEST_GLIDE_S;
  element("readout").textContent =
    describe(view, row) + (still ? `\nA still picture: the next is ${gapAfter(frame).toFixed(0)} s later.` : "");
}

function setPath(id, path) {
  element(id).setAttribute("d", path.includes("NaN") ? "" : path);
}

function drawRegions(view, row, [x, y]) {
  for (const [percent, { runs, starts }] of Object.entries(view.regions)) {
    const own = row === undefined ? [] : runs.subarray(starts[row], starts[row + 1]);
    setPath(`region-${percent}`, regionOutline(own, view.clip.grid));
  }
  // Between frames the regions travel with the ghost.
  const shift = [x - view.keeper.ghost_gk_x[row], y - (data.goal_y - view.keeper.ghost_gk_y[row])];
  element("ghost-regions").setAttribute("transform", `translate(${shift.map((metres) => metres || 0)})`);
}

function follow(ghost, keeper) {
  const [x, y] = ghost.map((metres, axis) => (Number.isNaN(keeper[0]) ? metres : (metres + keeper[axis]) / 2));
  const [left, top] = [Math.max(-2, x - CLOSE_UP_M * 0.6), y / 2 - CLOSE_UP_M / 2];
  element("close-up").setAttribute("viewBox", [left, top, CLOSE_UP_M, CLOSE_UP_M].join(" "));
  element("close-up-edge").setAttribute("x", left);
  element("close-up-edge").setAttribute("y", top);
}

function describe({ keeper, names, statuses }, row) {
  if (row === undefined) return "No keeper at this moment.";
  const [name, depth, sideways] = [names[keeper.name[row]], keeper.depth_offset_m[row], keeper.near_post_offset_m[row]];
  if (Number.isNaN(depth)) return `${name} is not graded here. ${statuses[keeper.status[row]]}.`;
  const level = keeper.density_level[row];
  const rarity = level < 0.5 ? "Typical" : level < 0.9 ? "Less common" : "Unusual";
  return (
    `${name}: ${Math.abs(depth).toFixed(1)} m ${depth < 0 ? "deeper" : "higher"} than the ghost, ` +
    `${Math.abs(sideways).toFixed(1)} m toward the ${sideways < 0 ? "far" : "near"} post. ${rarity}.`
  );
}

function watch(button, leadIn) {
  const { clip, team, seconds } = button.dataset;
  open(views.find((view) => view.index === Number(clip) && view.team_id === team), seconds - leadIn);
}

function cueChosenKeeper() {
  const first = document.querySelector("#keeper article:not([hidden]) button[data-clip]");
  if (first) watch(first, 0.01);
  setPlaying(false);
}

element("clip").append(...views.map((view) => new Option(view.label)));
element("clip").addEventListener("change", () => open(views[element("clip").selectedIndex], 0));
element("play").addEventListener("click", () => setPlaying(!player.playing));
element("scrub").addEventListener("input", () => seek(element("scrub").valueAsNumber));
element("chosen-keeper").addEventListener("change", cueChosenKeeper);
for (const button of document.querySelectorAll("button[data-clip]")) {
  button.addEventListener("click", () => {
    watch(button, LEAD_IN_S);
    element("replay").scrollIntoView();
    setPlaying(true);
  });
}
open(views[0], 0);
cueChosenKeeper();
