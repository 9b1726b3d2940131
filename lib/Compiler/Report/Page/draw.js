// Draws the boxes and edges of a Graph that has been laid out.

const clipEnd = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const clipStart = (text, most) => (text.length > most ? `…${text.slice(1 - most)}` : text);

/** A long list of operators gives way to the one that counts most. */
function shortTitleOf(box) {
  const MOST = 26;
  const { lead, operators } = box.step.kind;
  const others = operators.split(" + ").length - 1;
  if (titleOf(box).length <= MOST || others === 0) return clipEnd(titleOf(box), MOST);
  return `${clipEnd(lead, MOST - 10)} + ${others} more`;
}

function drawLink({ above, below, isBack }) {
  const bend = (above.rowBottom + below.top) / 2;
  const d =
    `M${above.x} ${above.top + above.height}V${above.rowBottom}` +
    `C${above.x} ${bend} ${below.x} ${bend} ${below.x} ${below.top}`;
  const arrow = isBack ? above.box && "arrow-up" : below.box && "arrow";
  return svg("path", { d, class: `edge ${isBack ? "back" : ""} ${arrow ?? ""}` });
}

/** Where a box that is in view lies in the whole drawing. */
function placeOf(box) {
  const path = pathTo(box).slice(1);
  return {
    x: path.reduce((sum, { x }) => sum + x, 0),
    y: path.reduce((sum, { y }) => sum + y, 0),
  };
}

function drawFace(graph, box) {
  const { kind } = box.step ?? {};
  const share = box.estimated / graph.tree.root.estimated || 0;
  const time = box.kernels > 0 ? spellTime(box.estimated) : "";
  const count = contentsOf(box);
  const line = (y, text, style = "") => svg("text", { x: 8, y, class: style }, text);
  const { width, height } = box;
  const face = svg(
    "g",
    {
      class: "face",
      tabindex: 0,
      role: "button",
      "aria-label": `${titleOf(box)} ${kind ? box.label : count}`,
    },
    svg(
      "title",
      {},
      [titleOf(box), kind && box.label, kind?.result, time && `An estimated ${time}`]
        .filter(Boolean)
        .join("\n"),
    ),
    svg("rect", {
      width,
      height: box.isOpen ? FRAME.header : height,
      rx: 6,
      style: kind ? `fill: var(${colourOf(kind.format)})` : "",
    }),
    svg("text", { x: width - 8, y: 16, class: "time" }, time),
  );
  if (kind)
    face.append(
      line(16, shortTitleOf(box), "title"),
      line(31, clipStart(box.label, 41)),
      line(45, clipEnd(kind.result.replace(` ${kind.format}`, ""), 41)),
    );
  else
    face.append(
      line(
        16,
        `${box.isOpen ? "▾" : "▸"} ${clipStart(box.label, Math.floor((width - 80) / 7))}`,
        "title",
      ),
    );
  if (!kind) face.setAttribute("aria-expanded", box.isOpen);
  if (!kind && !box.isOpen) face.append(line(36, count + (time && `, ${spellShare(share)}`)));
  if (!box.isOpen && share > 0)
    face.append(svg("path", { class: "share", d: `M4 ${height - 3}h${(width - 8) * share}` }));
  graph.boxOf.set(face, box);
  return (box.face = face);
}

function drawContents(graph, group) {
  return [group.links.map(drawLink), group.children.map((child) => drawBox(graph, child))].flat();
}

function drawBox(graph, box) {
  const classes = [
    "box",
    box.step?.kind.role ?? "group",
    box.step?.kind.kernel.engine === "ai_cpu" && "slow",
    box.isOpen && "open",
    graph.marked.has(box) && !box.isOpen && "match",
    box === graph.selected && "selected",
  ];
  const { width, height } = box;
  return svg(
    "g",
    { class: classes.filter(Boolean).join(" "), transform: `translate(${box.x} ${box.y})` },
    box.isStack && !box.isOpen && svg("rect", { class: "frame", x: 4, y: 4, width, height, rx: 6 }),
    box.isOpen && svg("rect", { class: "frame", width, height, rx: 6 }),
    drawFace(graph, box),
    box.isOpen && drawContents(graph, box),
  );
}

/** An edge stops at the frame of a group, so those of the selected step are drawn in full. */
function drawNeighbours(graph) {
  const { step } = graph.selected;
  if (!step) return [];
  const inView = (other) => pathTo(graph.tree.leaves[other.index]).find((box) => !box.isOpen);
  const join = (from, to) => {
    const [a, b] = [placeOf(from), placeOf(to)];
    const [x1, y1, x2, y2] = [a.x + from.width / 2, a.y + from.height, b.x + to.width / 2, b.y];
    return svg("path", {
      class: "edge traced",
      d: `M${x1} ${y1}C${x1} ${y1 + 20} ${x2} ${y2 - 20} ${x2} ${y2}`,
    });
  };
  return [
    ...[...new Set(step.producers.map(inView))].map((box) => join(box, graph.selected)),
    ...[...new Set(step.consumers.map(inView))].map((box) => join(graph.selected, box)),
  ];
}
