// Paints a graph on a canvas, and finds what lies under a point. A view maps x to `x * scale + view.x`.

const COLOURS = { person: "#e0a63c", other: "#56b4e9", tie: "#454a54", lit: "#e6e6e6", ground: "#121316" };
const LABEL_CELL = 16;
const MOST_LABELS = 250;
const LONGEST_LABEL = 28;
const REACH = 7;

const radius = (node, scale) => Math.max(1, Math.min(1, scale * 2) * Math.min(14, 4 + Math.sqrt(node.degree)));

// Returns how many shapes it drew. Nodes come best-connected first, so those get the room for a label.
export function paint(context, { nodes, ties }, view, width, height, chosen) {
  for (const node of nodes) {
    node.left = node.x * view.scale + view.x;
    node.top = node.y * view.scale + view.y;
    node.outside = (node.left < 0) | ((node.left > width) << 1) | ((node.top < 0) << 2) | ((node.top > height) << 3);
  }
  const shown = nodes.filter((node) => !node.outside);
  const crossing = ties.filter(({ one, other }) => !(one.outside & other.outside));
  const lit = crossing.filter((tie) => [tie, tie.one, tie.other].includes(chosen));
  context.clearRect(0, 0, width, height);
  context.globalAlpha = Math.max(0.25, Math.min(1, 400 / crossing.length));
  lines(context, crossing, COLOURS.tie);
  context.globalAlpha = Math.max(0.25, Math.min(1, 50 / lit.length));
  lines(context, lit, COLOURS.lit);
  context.globalAlpha = 1;
  for (const node of shown) dot(context, node, radius(node, view.scale), node === chosen);
  labels(context, shown.includes(chosen) ? [chosen, ...shown] : shown, view.scale);
  return shown.length + crossing.length;
}

// One stroke each: a single path of thousands of crossing lines is far slower to fill.
function lines(context, ties, colour) {
  Object.assign(context, { strokeStyle: colour, lineWidth: 1 / devicePixelRatio });
  for (const { one, other } of ties) {
    context.beginPath();
    context.moveTo(one.left, one.top);
    context.lineTo(other.left, other.top);
    context.stroke();
  }
}

function dot(context, node, size, isChosen) {
  context.fillStyle = COLOURS[node.kind === "person" ? "person" : "other"];
  if (size < 2 && !isChosen) return context.fillRect(node.left - size, node.top - size, 2 * size, 2 * size);
  context.beginPath();
  context.arc(node.left, node.top, size + (isChosen ? 2 : 0), 0, 2 * Math.PI);
  context.fill();
  if (isChosen) Object.assign(context, { strokeStyle: COLOURS.lit, lineWidth: 2 }).stroke();
}

function labels(context, nodes, scale) {
  Object.assign(context, { font: "13px Roboto, sans-serif", textAlign: "center", textBaseline: "top" });
  Object.assign(context, { fillStyle: COLOURS.lit, strokeStyle: COLOURS.ground, lineWidth: 3, lineJoin: "round" });
  const taken = new Set();
  // From afar, only a few hubs are named.
  for (const node of nodes.slice(0, scale < 0.3 ? 30 : MOST_LABELS)) {
    const text = node.name.length > LONGEST_LABEL ? `${node.name.slice(0, LONGEST_LABEL - 1)}…` : node.name;
    const [half, top] = [context.measureText(text).width / 2, node.top + radius(node, scale) + 4];
    const cells = [];
    for (let x = node.left - half; x < node.left + half + LABEL_CELL; x += LABEL_CELL) {
      for (const y of [top, top + 12]) cells.push(`${Math.floor(x / LABEL_CELL)} ${Math.floor(y / LABEL_CELL)}`);
    }
    if (cells.some((cell) => taken.has(cell))) continue;
    cells.forEach((cell) => taken.add(cell));
    context.strokeText(text, node.left, top);
    context.fillText(text, node.left, top);
  }
}

// The nearest node within reach of a point on the screen, or else the nearest tie.
export function under({ nodes, ties }, view, left, top) {
  const [x, y] = [(left - view.x) / view.scale, (top - view.y) / view.scale];
  const toNode = (node) => Math.hypot(node.x - x, node.y - y) * view.scale - radius(node, view.scale);
  const toTie = ({ one, other }) => {
    const [dx, dy] = [other.x - one.x, other.y - one.y];
    const along = Math.max(0, Math.min(1, ((x - one.x) * dx + (y - one.y) * dy) / (dx * dx + dy * dy)));
    return Math.hypot(one.x + along * dx - x, one.y + along * dy - y) * view.scale;
  };
  return nearest(nodes, toNode) ?? nearest(ties, toTie);
}

function nearest(shapes, distanceTo) {
  let [best, least] = [null, REACH];
  for (const shape of shapes) {
    const distance = distanceTo(shape);
    if (distance < least) [best, least] = [shape, distance];
  }
  return best;
}
