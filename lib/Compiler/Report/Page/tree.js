// The boxes of the graph: a step, or a group of boxes that can be opened.

/** No group has more boxes, so that each is quick to lay out and can be read. */
const MOST_CHILDREN = 48;
const RANGE_LENGTH = 25;

function makeLeaf(step) {
  const { kernel } = step.kind;
  return {
    step,
    label: step.names[0],
    steps: 1,
    position: step.index,
    kernels: kernel ? 1 : 0,
    estimated: kernel ? kernel.estimated : 0,
  };
}

const byPosition = (a, b) => a.position - b.position;
const tailOf = (box) => box.label.slice(box.step ? box.label.lastIndexOf("/") + 1 : 0);

/** Such as "layer.0 … 11". */
function spellRange(first, last) {
  const [start] = first.match(/^\D*/);
  return `${first} … ${last.startsWith(start) && last !== start ? last.slice(start.length) : last}`;
}

function makeGroup(label, boxes) {
  let children = boxes.sort(byPosition);
  while (children.length > MOST_CHILDREN) {
    const all = children;
    children = Array.from({ length: Math.ceil(all.length / RANGE_LENGTH) }, (_, index) => {
      const range = all.slice(index * RANGE_LENGTH, (index + 1) * RANGE_LENGTH);
      const [first, last] = [
        range[0].first ?? tailOf(range[0]),
        range.at(-1).last ?? tailOf(range.at(-1)),
      ];
      return Object.assign(makeGroup(spellRange(first, last), range), { first, last });
    });
  }
  const sum = (valueOf) => children.reduce((total, child) => total + valueOf(child), 0);
  const steps = sum((child) => child.steps);
  const group = {
    label,
    children,
    isOpen: false,
    steps,
    position: sum((child) => child.position * child.steps) / steps,
    kernels: sum((child) => child.kernels),
    estimated: sum((child) => child.estimated),
    // For each child, the children that read it; and those that read from, or are read, outside.
    readers: new Map(children.map((child) => [child, new Set()])),
    entries: new Set(),
    exits: new Set(),
  };
  for (const child of children) child.parent = group;
  return group;
}

function stackRepeats(repeats) {
  if (repeats.length === 1) return repeats[0];
  repeats.sort(byPosition);
  const range = spellRange(tailOf(repeats[0]), tailOf(repeats.at(-1)));
  return Object.assign(makeGroup(`${range} ×${repeats.length}`, repeats), { isStack: true });
}

/** The groups that `box` is in, from the outermost, and then `box`. */
const pathTo = (box) => (box.parent ? [...pathTo(box.parent), box] : [box]);

/** An edge joins two children of the innermost group that holds both of its ends. */
function addEdge(from, to) {
  let split = 1;
  while (from[split] === to[split]) ++split;
  from[split - 1].readers.get(from[split]).add(to[split]);
  for (const box of from.slice(split + 1)) box.parent.exits.add(box);
  for (const box of to.slice(split + 1)) box.parent.entries.add(box);
}

function buildTree({ steps, layers }) {
  const leaves = steps.map(makeLeaf);
  const own = layers.map(() => []);
  const families = layers.map(() => new Map());
  for (const leaf of leaves) own[leaf.step.layer].push(leaf);

  const ofLayer = [];
  for (let index = layers.length - 1; index >= 0; --index) {
    const { parent, label, family } = layers[index];
    const boxes = [...own[index], ...[...families[index].values()].map(stackRepeats)];
    // A module of one kernel is not worth a click.
    const box =
      index > 0 && boxes.length === 1 && boxes[0].step ? boxes[0] : makeGroup(label, boxes);
    ofLayer[index] = box;
    if (index === 0) break;
    if (box.step) own[parent].push(box);
    else if (families[parent].has(family)) families[parent].get(family).push(box);
    else families[parent].set(family, [box]);
  }

  const paths = leaves.map(pathTo);
  for (const step of steps)
    for (const producer of step.producers)
      if (producer !== step) addEdge(paths[producer.index], paths[step.index]);
  return { root: ofLayer[0], leaves, ofLayer };
}

/** Closes all, but for the groups that only wrap most of the model. */
function fold(root) {
  const close = (box) => {
    box.isOpen = false;
    box.children?.forEach(close);
  };
  close(root);
  const FEW_BOXES = 12;
  for (let group = root, shown = 0; group;) {
    group.isOpen = true;
    shown += group.children.length;
    group = group.children.find(
      (child) =>
        child.children &&
        !child.isStack &&
        child.steps > root.steps / 2 &&
        shown + child.children.length <= FEW_BOXES,
    );
  }
}
