// Lays out each open group in rows, from the top down, around its own open groups.

const BOX = { width: 260, height: 54 };
const GAP = { row: 26, box: 16, lane: 9 };
const FRAME = { side: 14, header: 24 };
const MOST_IN_ROW = 5;

/** Producers first. Groups may read each other, and then the earlier one goes first. */
function sortChildren({ children, readers }) {
  const waiting = new Map(children.map((child) => [child, 0]));
  for (const targets of readers.values())
    for (const target of targets) waiting.set(target, waiting.get(target) + 1);
  const order = [];
  while (waiting.size > 0) {
    const left = [...waiting.keys()];
    const next = left.find((child) => waiting.get(child) === 0) ?? left[0];
    waiting.delete(next);
    order.push(next);
    for (const target of readers.get(next))
      if (waiting.has(target)) waiting.set(target, waiting.get(target) - 1);
  }
  return order;
}

/** Rows count from 1. `edges` all point forward in the order of `nodes`. */
function assignRows(nodes, edges) {
  const counts = [];
  const put = (node, row) => {
    node.row = row;
    counts[row] = (counts[row] ?? 0) + 1;
  };
  for (const node of nodes) {
    let row = 1 + Math.max(0, ...edges.filter((e) => e.to === node).map((e) => e.from.row));
    while (counts[row] >= MOST_IN_ROW) ++row;
    put(node, row);
  }
  // What reads nothing here stands just above its first reader.
  for (const node of nodes) {
    const readers = edges.filter((e) => e.from === node).map((e) => e.to.row);
    if (readers.length === 0 || edges.some((e) => e.to === node)) continue;
    let row = Math.min(...readers) - 1;
    --counts[node.row];
    while (counts[row] >= MOST_IN_ROW) --row;
    put(node, row);
  }
  return counts.length;
}

/**
 * Cuts edges into links between neighbouring rows. Those with the same `lane` share the points on
 * their way, so that a mask which every layer reads is one line.
 */
function route(edges, rows) {
  const lanes = new Map();
  const links = [];
  for (const { from, to, lane, isBack } of edges) {
    if (!lanes.has(lane)) lanes.set(lane, []);
    const points = lanes.get(lane);
    for (let above = from, row = from.row + 1; row <= to.row; ++row) {
      if (row < to.row && !points[row]) rows[row].push((points[row] = makeNode(null, row)));
      const below = row === to.row ? to : points[row];
      if (!above.below.includes(below)) {
        above.below.push(below);
        below.above.push(above);
        links.push({ above, below, isBack });
      }
      above = below;
    }
  }
  return links;
}

function makeNode(box, row) {
  return { box, row, x: 0, width: box?.width ?? 0, height: box?.height ?? 0, above: [], below: [] };
}

/** Puts each node as near to its `wish` as the order allows, by pooling those that collide. */
function spread(row) {
  const offsets = [0];
  for (let i = 1; i < row.length; ++i) {
    const [left, right] = [row[i - 1], row[i]];
    offsets[i] =
      offsets[i - 1] +
      (left.width + right.width) / 2 +
      (left.box || right.box ? GAP.box : GAP.lane);
  }
  const pools = [];
  row.forEach((node, i) => {
    // Boxes stay in line, and lanes bend around them.
    const weight = node.box ? 1000 : 1;
    const pool = { start: i, weight, sum: weight * (node.wish - offsets[i]) };
    while (pools.length > 0 && pools.at(-1).sum / pools.at(-1).weight > pool.sum / pool.weight) {
      const left = pools.pop();
      pool.start = left.start;
      pool.weight += left.weight;
      pool.sum += left.sum;
    }
    pools.push(pool);
  });
  pools.forEach(({ start, weight, sum }, p) => {
    for (let i = start; i < (pools[p + 1]?.start ?? row.length); ++i)
      row[i].x = sum / weight + offsets[i];
  });
}

/** Sweeps down and up, and moves each node towards its neighbours in the row before. */
function placeInRows(rows) {
  const SWEEPS = 7;
  for (let sweep = 0; sweep < SWEEPS; ++sweep) {
    const side = sweep % 2 === 0 ? "above" : "below";
    for (const row of side === "above" ? rows : [...rows].reverse()) {
      for (const node of row) {
        const boxes = node.box ? node[side].filter((other) => other.box) : [];
        const near = boxes.length > 0 ? boxes : node[side];
        node.wish =
          near.length > 0 ? near.reduce((sum, { x }) => sum + x, 0) / near.length : node.x;
      }
      spread(row.sort((a, b) => a.wish - b.wish));
    }
  }
}

function listEdges(group, nodes, entry, exit) {
  const nodeOf = new Map(nodes.map((node) => [node.box, node]));
  const edges = [];
  for (const from of nodes)
    for (const reader of group.readers.get(from.box)) {
      const to = nodeOf.get(reader);
      edges.push(
        nodes.indexOf(from) < nodes.indexOf(to)
          ? { from, to, lane: from }
          : { from: to, to: from, lane: {}, isBack: true },
      );
    }
  const outer = [
    ...[...group.entries].map((box) => ({ from: entry, to: nodeOf.get(box), lane: entry })),
    ...[...group.exits].map((box) => ({ from: nodeOf.get(box), to: exit, lane: exit })),
  ];
  return [edges, outer];
}

/** Gives `box` a size, and if it is open, `links`, and each child a place in it. */
function layOut(box) {
  Object.assign(box, BOX);
  if (!box.isOpen) return;
  box.children.forEach(layOut);
  const nodes = sortChildren(box).map((child) => makeNode(child));
  const [entry, exit] = [makeNode(null, 0), makeNode(null)];
  const [inner, outer] = listEdges(box, nodes, entry, exit);
  exit.row = Math.max(assignRows(nodes, inner), 1);
  const rows = Array.from({ length: exit.row + 1 }, () => []);
  for (const node of [entry, ...nodes, exit]) rows[node.row].push(node);
  box.links = route([...inner, ...outer], rows);
  placeInRows(rows);

  const all = rows.slice(1, -1).flat();
  const left = all.length > 0 ? Math.min(...all.map((node) => node.x - node.width / 2)) : 0;
  const right = Math.max(left + BOX.width, ...all.map((node) => node.x + node.width / 2));
  box.width = right - left + 2 * FRAME.side;
  let top = FRAME.header;
  for (const row of rows.filter((row) => row.length > 0)) {
    const bottom = top + Math.max(...row.map((node) => node.height));
    for (const node of row) {
      Object.assign(node, { x: node.x - left + FRAME.side, top, rowBottom: bottom });
      if (node.box) Object.assign(node.box, { x: node.x - node.width / 2, y: top });
    }
    top = bottom + GAP.row;
  }
  // Edges from outside meet the frame in its middle.
  entry.x = exit.x = box.width / 2;
  box.height = exit.top;
}
