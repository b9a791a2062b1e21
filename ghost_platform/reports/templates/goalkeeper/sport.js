// The pitch is drawn in metres from the middle of the keeper's goal line, with his goal on the left.
const sport = {
  leftmost: -2.5,
  leastView: 13,
  landmarks: [-1.5, -3.66, -1.5, 3.66],

  field({ size: [length, width] = [105, 68] }) {
    const box = (x, way) =>
      `M${x}-20.16h${16.5 * way}v40.32H${x}M${x}-9.16h${5.5 * way}v18.32H${x}M${x}-3.66h${-1.5 * way}v7.32H${x}` +
      `M${x + 16.5 * way}-7.31a9.15 9.15 0 0 ${way > 0 ? 1 : 0} 0 14.62M${x + 11 * way - 0.1} 0h.2`;
    const middle = `M${length / 2} ${-width / 2}v${width}M${length / 2}-9.15a9.15 9.15 0 0 0 0 18.3a9.15 9.15 0 0 0 0-18.3`;
    return `M0 ${-width / 2}h${length}v${width}H0z${middle}${box(0, 1)}${box(length, -1)}`;
  },

  /** The goal as the ball sees it. */
  sight: (scene) => pairs(scene.ball).map((ball) => `M${ball}L0-3.66v7.32z`).join(""),

  describe(reel, row) {
    if (row === undefined) return "No keeper at this moment.";
    const [name, depth, sideways, level] = [reel.names[reel.name[row]], reel.depth[row], reel.near_post[row], reel.level[row]];
    if (Number.isNaN(depth)) return `${name} is not graded here. ${reel.statuses[reel.status[row]]}.`;
    return (
      `${name}: ${Math.abs(depth).toFixed(1)} m ${depth < 0 ? "deeper" : "higher"} than the ghost, ` +
      `${Math.abs(sideways).toFixed(1)} m toward the ${sideways < 0 ? "far" : "near"} post. ` +
      (level < 0.5 ? "Typical." : level < 0.9 ? "Less common." : "Unusual.")
    );
  },
};
