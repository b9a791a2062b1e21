// Shows a card large, and plays its clip if it has one. reports/goalkeeper/replay.py packs the reels.
const LONGEST_GLIDE_S = 1.1; // Across a longer gap, movement would be invented, so the picture holds instead.
const CLOSE_UP = 20;
const NAMELESS = -1; // A player without an id cannot be followed to the next frame.
const replay = { card: null, reel: null, first: 0, last: 0, frame: 0, elapsed: 0, playing: false, request: 0 };

function openCard(card) {
  if (replay.card === card) return;
  const { clip, scene } = (replay.card = card);
  element("replay-title").textContent = card.title;
  element("replay-about").textContent = card.about;
  element("controls").hidden = !clip;
  element("replay").classList.toggle("still", !clip);
  if (!element("replay").open) element("replay").showModal();
  if (!clip) {
    setPlaying(false);
    drawViews(scene, stillView(scene));
    element("readout").textContent = card.finding;
    return;
  }
  const { seconds } = (replay.reel = loadReel(clip.reel)).stage;
  const frameAt = (time) => Math.max(0, seconds.filter((own) => own <= time + 0.001).length - 1);
  replay.last = frameAt(clip.end);
  replay.first = Math.min(seconds.filter((own) => own < clip.start - 0.001).length, replay.last);
  Object.assign(element("scrub"), { min: replay.first, max: replay.last });
  const share = (time) => `${(100 * Math.max(frameAt(time) - replay.first, 0)) / (replay.last - replay.first || 1)}%`;
  element("marked").hidden = !clip.marked;
  if (clip.marked) element("marked").style.inset = `0 calc(100% - ${share(clip.marked[1])}) auto ${share(clip.marked[0])}`;
  seek(replay.first);
  setPlaying(true);
  element("play").focus();
}

function closeCard() {
  setPlaying(false);
  replay.card = null;
  element("replay").close();
}

/** Columns come as differences between neighbours, and are summed when they are first needed. */
function restore(table) {
  for (const [name, column] of Object.entries(table)) {
    let sum = 0;
    if (column?.steps) table[name] = Float64Array.from(column.steps, (step) => ((sum += step) === column.unknown ? NaN : sum / column.scale));
  }
  return table;
}

function loadReel(index) {
  const reel = footage.reels[index];
  if (reel.rowOfFrame) return reel;
  const stage = (restore(reel).stage = restore(footage.stages[reel.stage]));
  reel.regions.forEach(restore);
  reel.rowOfFrame = new Map(Array.from(reel.frame, (frame, row) => [frame, row]));
  if (!stage.rowsOfFrame) {
    stage.rowsOfFrame = Array.from(stage.seconds, () => []);
    stage.frame.forEach((frame, row) => stage.rowsOfFrame[frame].push(row));
  }
  return reel;
}

function seek(frame) {
  Object.assign(replay, { frame: Math.max(replay.first, Math.min(frame, replay.last)), elapsed: 0 });
  drawFrame();
}

function step(frames) {
  setPlaying(false);
  seek(replay.frame + frames);
}

function skip(by) {
  const { seconds } = replay.reel.stage;
  let frame = replay.frame;
  while (Math.abs(seconds[frame] - seconds[replay.frame]) < Math.abs(by) - 0.001) frame += Math.sign(by);
  seek(frame);
}

const gapAfter = (frame) => replay.reel.stage.seconds[frame + 1] - replay.reel.stage.seconds[frame];

function setPlaying(playing) {
  if (playing && replay.frame === replay.last) seek(replay.first);
  Object.assign(replay, { playing, lastTick: performance.now() });
  element("play").textContent = playing ? "Pause" : "Play";
  cancelAnimationFrame(replay.request);
  if (playing) replay.request = requestAnimationFrame(tick);
}

function tick() {
  const now = performance.now();
  // A hidden tab gets no ticks; it should resume where it was.
  replay.elapsed += Math.min((now - replay.lastTick) / 1000, 0.5) * element("speed").value;
  replay.lastTick = now;
  const shownFor = () => Math.min(gapAfter(replay.frame), LONGEST_GLIDE_S);
  while (replay.frame < replay.last && replay.elapsed >= shownFor()) {
    replay.elapsed -= shownFor();
    replay.frame++;
  }
  if (replay.frame === replay.last) return step(0);
  drawFrame();
  replay.request = requestAnimationFrame(tick);
}

/** The scene at a frame, or `share` of the way to the next. */
function sceneAt(reel, frame, share) {
  const { stage } = reel;
  // In both tables, the same object one frame later is the next row.
  const place = (table, row, x, y, glides = true) =>
    [x, y].map((name) => {
      const change = glides && table.frame[row + 1] === frame + 1 ? table[name][row + 1] - table[name][row] : 0;
      return table[name][row] + share * (change || 0);
    });
  const row = reel.rowOfFrame.get(frame);
  const ghost = place(reel, row, "ghost_x", "ghost_y");
  const scene = {
    own: [], others: [], ball: [], ghost, player: place(reel, row, "x", "y"), grid: reel.grid, size: stage.size,
    regions: reel.regions.map(({ runs, starts }) => (row === undefined ? [] : runs.subarray(starts[row], starts[row + 1]))),
    // Between frames the regions travel with the ghost.
    corner: [reel.corner[0] + (ghost[0] - reel.ghost_x[row] || 0), reel.corner[1] + (ghost[1] - reel.ghost_y[row] || 0)],
  };
  for (const i of stage.rowsOfFrame[frame]) {
    if (stage.side[i] === reel.side && stage.is_graded[i]) continue;
    const [x, y] = place(stage, i, "x", "y", stage.object[i] !== NAMELESS && stage.object[i + 1] === stage.object[i]);
    const kind = stage.side[i] < 0 ? "ball" : stage.side[i] === reel.side ? "own" : "others";
    scene[kind].push(...(reel.turned ? [stage.size[0] - x, -y] : [x, y]));
  }
  return scene;
}

function drawFrame() {
  const { card, reel, frame } = replay;
  const [gap, now] = [gapAfter(frame), reel.stage.seconds[frame]];
  const isLast = frame === replay.last;
  // A clip that leads up to a moment ends on that moment's own picture.
  const still = isLast && card.clip.ends_on_scene;
  const scene = still ? { ...card.scene, size: reel.stage.size } : sceneAt(reel, frame, gap < LONGEST_GLIDE_S ? replay.elapsed / gap : 0);
  const [length, width] = scene.size;
  drawViews(scene, [-3, -width / 2 - 2, length * (card.clip.reach ?? 1) + 6, width + 4]);

  const clock = Math.floor(reel.stage.clock_start + now);
  const [from, to] = card.clip.marked ?? [];
  element("clock").textContent = `${Math.floor(clock / 60)}:${String(clock % 60).padStart(2, "0")}`;
  element("replay").classList.toggle("in-mark", still || (now >= from - 0.001 && now <= to + 0.001));
  element("scrub").value = frame;
  element("readout").textContent = still
    ? card.finding
    : sport.describe(reel, reel.rowOfFrame.get(frame)) + (gap >= LONGEST_GLIDE_S && !isLast ? ` The next picture is ${gap.toFixed(0)} s later.` : "");
}

function drawViews(scene, wide) {
  const near = pairs([...scene.player, ...scene.ghost]).flat();
  drawScene(element("wide-view"), scene, wide);
  drawScene(element("close-up"), scene, viewAround(near.length ? near : [0, 0], replay.card.clip ? CLOSE_UP : CLOSE_UP / 2));
}

element("play").addEventListener("click", () => setPlaying(!replay.playing));
element("step-back").addEventListener("click", () => step(-1));
element("step-on").addEventListener("click", () => step(1));
element("scrub").addEventListener("input", () => step(element("scrub").valueAsNumber - replay.frame));
for (const button of all("#controls [data-seconds]")) button.addEventListener("click", () => skip(Number(button.dataset.seconds)));
element("replay").addEventListener("keydown", (event) => {
  if (!replay.card?.clip || event.target.matches("select") || event.altKey || event.metaKey) return;
  const frames = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (frames) step(frames);
  else if (event.key === " " && !event.target.matches("button")) setPlaying(!replay.playing);
  else return;
  event.preventDefault();
});
