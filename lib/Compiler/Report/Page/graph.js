// Lets the user open, search, zoom and pan the graph.

class Graph {
  constructor(section, model) {
    this.tree = buildTree(model);
    this.selected = this.tree.root;
    this.matches = [];
    this.marked = new Set();
    this.boxOf = new WeakMap();

    this.scene = svg("g");
    this.canvas = svg("svg", { tabindex: 0, role: "group", "aria-label": "The graph" }, this.scene);
    this.panel = html("aside");
    this.query = html("input", {
      type: "search",
      placeholder: "Find a node, operator or shape",
      "aria-label": "Find in the graph",
    });
    this.status = html("output");
    const formats = [...new Set(model.steps.map((step) => step.kind.format))];
    section.append(
      html(
        "div",
        { class: "tools" },
        this.query,
        this.status,
        button("+", () => this.zoom(1.3), "Zoom in"),
        button("−", () => this.zoom(1 / 1.3), "Zoom out"),
        button("Fit", () => this.fit()),
        button("Fold all", () => this.reset()),
        formats.map((format) =>
          html(
            "span",
            { class: "key", style: `background: var(${colourOf(format)})` },
            spellFormat(format),
          ),
        ),
        html("span", { class: "key conversion" }, "only converts"),
        html("span", { class: "key slow" }, "AI CPU"),
      ),
      html("div", { class: "stage" }, this.canvas, this.panel),
      html(
        "p",
        {},
        "Click or Enter opens a group. Drag or the arrow keys pan; Ctrl with the wheel, + and − zoom; " +
          "0 fits; / searches. The fill is the layout of the result, the bar the share of the " +
          "estimated time. Weights and views are left out.",
      ),
    );
    this.listenToPointer();
    this.listenToKeys();
    this.reset();
  }

  reset() {
    fold(this.tree.root);
    this.select(this.tree.root);
    // A long model starts at its top, at a size that can be read.
    this.fit(0.7);
  }

  draw() {
    layOut(this.tree.root);
    this.scene.replaceChildren(...drawContents(this, this.tree.root), ...drawNeighbours(this));
  }

  select(box) {
    this.selected = box;
    this.panel.replaceChildren(...describe(box, this.tree, (other) => this.show(other, true)));
    this.draw();
  }

  /** What was clicked stays under the pointer, however the rest moves. */
  activate(box) {
    const middleOf = () => ({ x: placeOf(box).x + box.width / 2, y: placeOf(box).y });
    const before = middleOf();
    if (box.children) box.isOpen = !box.isOpen;
    this.select(box);
    const after = middleOf();
    this.pan((before.x - after.x) * this.view.scale, (before.y - after.y) * this.view.scale);
    box.face.focus({ preventScroll: true });
  }

  /** Opens the way to `box`, and brings it to the middle. */
  show(box, takesFocus) {
    for (const group of pathTo(box)) if (group.children) group.isOpen = true;
    this.select(box);
    this.centre(box);
    if (takesFocus) box.face.focus({ preventScroll: true });
  }

  centre(box) {
    const { width, height } = this.canvas.getBoundingClientRect();
    const { x, y } = placeOf(box);
    const scale = Math.max(this.view.scale, 0.8);
    const top = Math.max(20, (height - box.height * scale) / 2);
    this.look(width / 2 - (x + box.width / 2) * scale, top - y * scale, scale);
  }

  look(x, y, scale) {
    this.view = { x, y, scale };
    this.scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  }

  pan(dx, dy) {
    this.look(this.view.x + dx, this.view.y + dy, this.view.scale);
  }

  /** Around the pointer of `event`, or else the middle. */
  zoom(factor, event) {
    const frame = this.canvas.getBoundingClientRect();
    const cx = event ? event.clientX - frame.left : frame.width / 2;
    const cy = event ? event.clientY - frame.top : frame.height / 2;
    const { x, y, scale } = this.view;
    const by = Math.min(Math.max(scale * factor, Math.min(scale, 0.02)), 4) / scale;
    this.look(cx + (x - cx) * by, cy + (y - cy) * by, scale * by);
  }

  fit(leastScale = 0) {
    const { width, height } = this.canvas.getBoundingClientRect();
    const { root } = this.tree;
    const scale = Math.max(leastScale, Math.min(1.1, width / root.width, height / root.height));
    this.look(
      (width - root.width * scale) / 2,
      Math.max(0, (height - root.height * scale) / 2),
      scale,
    );
  }

  find() {
    this.matches = search(this.tree.leaves, this.query.value);
    this.marked = new Set();
    for (let box of this.matches)
      for (; box && !this.marked.has(box); box = box.parent) this.marked.add(box);
    this.status.value = this.query.value && `${this.matches.length} found`;
    this.select(this.tree.root);
    if (this.matches.length === 0) return;
    const time = this.matches.reduce((sum, box) => sum + box.estimated, 0);
    this.panel.replaceChildren(
      html("h3", {}, `${this.matches.length} found, an estimated ${spellTime(time)}`),
      linksTo(this.matches, (box) => this.show(box, true)),
    );
  }

  showNextMatch(direction) {
    const { length } = this.matches;
    if (length === 0) return;
    const current = this.matches.indexOf(this.selected);
    const next = ((current < 0 && direction < 0 ? 0 : current) + direction + length) % length;
    this.status.value = `${next + 1} of ${length}`;
    this.show(this.matches[next], false);
  }

  listenToPointer() {
    let isDragging = false;
    let last = null;
    this.canvas.addEventListener("pointerdown", (event) => {
      isDragging = false;
      last = event;
    });
    this.canvas.addEventListener("pointermove", (event) => {
      if (!last || event.buttons !== 1 || event.pointerId !== last.pointerId) return;
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      // A hand shakes a little in a click.
      if (!isDragging && Math.hypot(dx, dy) < 4) return;
      isDragging = true;
      this.canvas.setPointerCapture(event.pointerId);
      this.pan(dx, dy);
      last = event;
    });
    this.canvas.addEventListener("pointerup", () => (last = null));
    this.canvas.addEventListener("click", (event) => {
      const box = this.boxOf.get(event.target.closest(".face"));
      if (box && !isDragging) this.activate(box);
    });
    // The wheel scrolls the page until the user has entered the graph.
    this.canvas.addEventListener(
      "wheel",
      (event) => {
        if (event.ctrlKey || event.metaKey)
          this.zoom(1.25 ** Math.max(-1, Math.min(1, -event.deltaY / 25)), event);
        else if (this.canvas.contains(document.activeElement))
          this.pan(-event.deltaX, -event.deltaY);
        else return;
        event.preventDefault();
      },
      { passive: false },
    );
  }

  listenToKeys() {
    const STRIDE = 80;
    this.canvas.addEventListener("keydown", (event) => {
      const box = this.boxOf.get(event.target);
      const action = {
        Enter: box && (() => this.activate(box)),
        " ": box && (() => this.activate(box)),
        ArrowLeft: () => this.pan(STRIDE, 0),
        ArrowRight: () => this.pan(-STRIDE, 0),
        ArrowUp: () => this.pan(0, STRIDE),
        ArrowDown: () => this.pan(0, -STRIDE),
        "+": () => this.zoom(1.3),
        "=": () => this.zoom(1.3),
        "-": () => this.zoom(1 / 1.3),
        0: () => this.fit(),
        "/": () => this.query.focus(),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
    // Tab may reach a box that is out of view.
    this.canvas.addEventListener("keyup", (event) => {
      const box = this.boxOf.get(event.target);
      if (event.key !== "Tab" || !box) return;
      const [inner, outer] = [box.face, this.canvas].map((element) =>
        element.getBoundingClientRect(),
      );
      if (
        inner.top < outer.top ||
        inner.bottom > outer.bottom ||
        inner.left < outer.left ||
        inner.right > outer.right
      )
        this.centre(box);
    });
    this.query.addEventListener("input", () => this.find());
    this.query.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.showNextMatch(event.shiftKey ? -1 : 1);
    });
  }
}
