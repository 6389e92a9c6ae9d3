// What a mark adds on top of a shape: a tag, a token, a ring.

import { svg } from "#dom";

/** Tags and tokens grow by at most this factor when the diagram is small. */
export const MAX_GROWTH = 1.3;
const TAG_HEIGHT = 17;
/** The width of a gateway. */
const SMALL = 52;

/** @param {Box} a @param {Box} b */
function overlap(a, b) {
  const width = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);
  return Math.max(width, 0) * Math.max(Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y), 0);
}

/**
 * The middle of a tag: on the upper edge of a task, and on the side of anything smaller where it hides least.
 * @param {Box} box @param {number} length @param {() => Box[]} obstacles
 */
function tagSpot({ x, y, width, height }, length, obstacles) {
  const centre = { x: x + width / 2, y: y + height / 2 };
  if (width > SMALL) return { x: centre.x, y: y - 6 };
  const size = { width: length * MAX_GROWTH, height: TAG_HEIGHT * MAX_GROWTH };
  const [dx, dy] = [(width + size.width) / 2 + 4, (height + size.height) / 2 + 3];
  const spots = [
    [0, -dy],
    [0, dy],
    [dx, dy],
    [-dx, dy],
    [dx, -dy],
    [-dx, -dy],
  ].map(([right, down]) => {
    const spot = { x: centre.x + right, y: centre.y + down };
    const area = { x: spot.x - size.width / 2, y: spot.y - size.height / 2, ...size };
    return { ...spot, hides: obstacles().reduce((sum, other) => sum + overlap(area, other), 0) };
  });
  return spots.reduce((best, spot) => (spot.hides < best.hides ? spot : best));
}

/** @param {Mark} mark @param {Box} box @param {() => Box[]} obstacles */
export function overlay({ id, tone, tag = "", hollow, tokens, selected }, box, obstacles) {
  const { x, y, width, height } = box;
  const group = svg("g", { "data-mark": id });
  /** @type {(spot: {x: number, y: number}, name: string, ...content: Child[]) => void} */
  const put = (spot, name, ...content) =>
    group.append(svg("g", { class: name, transform: `translate(${spot.x} ${spot.y})` }, content));
  if (selected) {
    group.append(
      svg("rect", { class: "selection", x: x - 6, y: y - 6, width: width + 12, height: height + 12, rx: 12 }),
    );
  }
  if (tag) {
    const text = tag.length > 26 ? `${tag.slice(0, 25)}…` : tag;
    const length = text.length * 6.2 + 14;
    const pill = svg("rect", {
      x: -length / 2,
      y: -TAG_HEIGHT / 2,
      width: length,
      height: TAG_HEIGHT,
      rx: TAG_HEIGHT / 2,
    });
    put(
      tagSpot(box, length, obstacles),
      `tag ${tone}${hollow ? " hollow" : ""}`,
      pill,
      svg("text", { y: 3.8 }, text),
    );
  }
  if (tokens) {
    const spot =
      width > SMALL ? { x: x + width - 2, y: y + height - 2 } : { x: x + width / 2, y: y + height / 2 };
    put(
      spot,
      "token",
      svg("circle", { r: tokens.length > 1 ? 12 : 9 }),
      tokens !== "1" && svg("text", { y: 3.8 }, tokens),
    );
  }
  return group;
}
