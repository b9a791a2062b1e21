// The field is drawn in yards from the offence's own goal line and the middle, so the offence runs to the right.
const sport = {
  leftmost: -Infinity,
  leastView: 20,
  landmarks: [],

  field() {
    const side = 80 / 3;
    const lines = Array.from({ length: 21 }, (_, index) => `M${5 * index} ${-side}V${side}`);
    const hashes = Array.from({ length: 99 }, (_, index) => `M${index + 1}-3.08v-.67M${index + 1} 3.08v.67`);
    return `M-10 ${-side}H110V${side}H-10z${lines.join("")}${hashes.join("")}`;
  },
};
