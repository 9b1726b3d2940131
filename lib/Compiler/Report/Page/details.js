// The panel beside the graph: all that is known of a box, or what a search found.

const MOST_LISTED = 40;

const titleOf = (box) =>
  !box.step
    ? box.label
    : box.step.kind.operators + (box.step.kind.role === "free" ? " (no launch)" : "");

const contentsOf = (group) =>
  group.kernels > 0 ? spellCount(group.kernels, "kernel") : spellCount(group.steps, "tensor");

function listOf(items, draw) {
  const more = items.length - MOST_LISTED;
  return html(
    "ul",
    {},
    items.slice(0, MOST_LISTED).map((item) => html("li", {}, draw(item))),
    more > 0 && html("li", {}, `${more} more`),
  );
}

/** `show` takes the box that the user picks. */
const linksTo = (boxes, show) =>
  listOf(boxes, (box) => [
    button(box.label || titleOf(box), () => show(box)),
    html(
      "small",
      {},
      box.step ? titleOf(box) : contentsOf(box),
      box.kernels > 0 && `, an estimated ${spellTime(box.estimated)}`,
    ),
  ]);

function describe(box, tree, show) {
  const facts = html("dl");
  const add = (term, value) => value && facts.append(html("dt", {}, term), html("dd", {}, value));
  const addList = (term, texts) => add(term, texts.length > 0 && listOf(texts, (text) => text));
  const addSteps = (term, steps) =>
    add(
      term,
      steps.length > 0 &&
        linksTo(
          steps.map((step) => tree.leaves[step.index]),
          show,
        ),
    );

  if (box.kernels > 0)
    add(
      "Estimated time",
      `${spellTime(box.estimated)}, ${spellShare(box.estimated / tree.root.estimated)}`,
    );
  if (box.step) {
    const { kind, names, producers, consumers } = box.step;
    if (kind.kernel) {
      const { measured, engine, backend, bytes } = kind.kernel;
      add("Measured", measured !== null && spellTime(measured));
      add("Runs on", `${engine}, through ${backend}; ${spellBytes(bytes)} of DDR traffic`);
    }
    addList(kind.kernel ? "Nodes" : "Name", names);
    addList("Operands", kind.role === "output" ? [] : kind.operands);
    add("Result", kind.result);
    addList("Why its tensors are converted", kind.conversions);
    addList("Fusions refused at its nodes", kind.refusals);
    addSteps("Reads", producers);
    addSteps("Read by", consumers);
  } else {
    add("Kernels", String(box.kernels));
    add(
      "Holds, heaviest first",
      linksTo(
        [...box.children].sort((a, b) => b.estimated - a.estimated),
        show,
      ),
    );
  }
  return [html("h3", {}, titleOf(box) || "The whole model"), facts];
}

/** The steps that have every word in a name, an operator, their result or their engine. */
function search(leaves, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return [];
  return leaves.filter((leaf) => {
    const { names, kind } = leaf.step;
    leaf.text ??= [...names, kind.operators, kind.result, kind.kernel.engine]
      .join("\n")
      .toLowerCase();
    return words.every((word) => leaf.text.includes(word));
  });
}
