// Starts each entry point's drawings when it is first open.

function start(article) {
  const model = readModel(article.querySelector("script").textContent);
  const section = article.querySelector("section.graph");
  const graph = new Graph(section, model);
  const show = (box) => {
    section.scrollIntoView();
    graph.show(box, true);
  };
  addArena(article.querySelector("section.arena"), model, (step) => show(graph.tree.leaves[step]));
  article.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-step], a[data-layer]");
    if (!link) return;
    event.preventDefault();
    const { step, layer } = link.dataset;
    show(step ? graph.tree.leaves[step] : graph.tree.ofLayer[layer]);
  });
}

const arrow = svg(
  "marker",
  {
    id: "arrow",
    viewBox: "0 0 8 8",
    refX: 8,
    refY: 4,
    markerWidth: 6,
    markerHeight: 6,
    orient: "auto-start-reverse",
  },
  svg("path", { d: "M0 0L8 4L0 8z" }),
);
document.body.append(svg("svg", { width: 0, height: 0, "aria-hidden": true }, arrow));

for (const article of document.querySelectorAll("article")) {
  const entry = article.closest("details:not([open])");
  if (entry) entry.addEventListener("toggle", () => start(article), { once: true });
  else start(article);
}
