// Gives each node an x and a y. The same graph always gets the same places.

const SPACING = 46;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const MOST_RELAXED = 320; // relaxing compares every pair of nodes
const RELAXING_STEPS = 200;

export function layOut(nodes, ties) {
  placeClusters(clusters(nodes, ties));
  if (nodes.length <= MOST_RELAXED) relax(nodes, ties);
}

// Each node joins its best-connected neighbour, unless others have joined it. A cluster's hub comes first.
function clusters(nodes, ties) {
  const hubOf = new Map(nodes.map((node) => [node, node]));
  for (const { one, other } of ties) {
    if (other.rank < hubOf.get(one).rank) hubOf.set(one, other);
    if (one.rank < hubOf.get(other).rank) hubOf.set(other, one);
  }
  const members = new Map([...hubOf.values()].map((hub) => [hub, [hub]]));
  for (const [node, hub] of hubOf) if (!members.has(node)) members.get(hub).push(node);
  return [...members.values()].sort((a, b) => b.length - a.length);
}

// The largest goes in the middle and the rest in rings around it, each filled like a sunflower's head.
function placeClusters(largestFirst) {
  let [ring, edge, angle] = [0, 0, 0];
  for (const cluster of largestFirst) {
    const radius = SPACING * (Math.sqrt(cluster.length - 1) + 0.9);
    const halfWidth = () => Math.asin(Math.min(1, radius / ring));
    if (!edge) edge = radius;
    else if (!ring || angle + 2 * halfWidth() > 2 * Math.PI) [ring, edge, angle] = [edge + radius, edge + 2 * radius, 0];
    angle += halfWidth();
    cluster.forEach((node, index) => {
      const out = SPACING * Math.sqrt(index);
      node.x = ring * Math.cos(angle) + out * Math.cos(index * GOLDEN_ANGLE);
      node.y = ring * Math.sin(angle) + out * Math.sin(index * GOLDEN_ANGLE);
    });
    angle += halfWidth();
  }
}

// Nodes repel, ties pull, and a weak pull to the middle keeps loose nodes near.
function relax(nodes, ties) {
  const pull = (a, b, strength) => {
    const [x, y] = [(b.x - a.x) * strength, (b.y - a.y) * strength];
    a.dx += x;
    a.dy += y;
    b.dx -= x;
    b.dy -= y;
  };
  const squared = (a, b) => (a.x - b.x) ** 2 + (a.y - b.y) ** 2 + 1;
  for (let step = RELAXING_STEPS; step > 0; step--) {
    for (const node of nodes) {
      const inward = node.degree ? 0.5 : 1.2;
      Object.assign(node, { dx: -inward * node.x, dy: -inward * node.y });
    }
    for (let i = 0; i < nodes.length; i++) {
      for (let j = 0; j < i; j++) pull(nodes[i], nodes[j], (-3 * SPACING ** 2) / squared(nodes[i], nodes[j]));
    }
    for (const { one, other } of ties) pull(one, other, Math.sqrt(squared(one, other)) / (2 * SPACING));
    for (const node of nodes) {
      const share = Math.min(0.1, (SPACING * step) / RELAXING_STEPS / Math.hypot(node.dx, node.dy));
      node.x += node.dx * share;
      node.y += node.dy * share;
    }
  }
}
