// Draws each tensor's address against the kernels for which it lives.

const PLOT = { left: 76, right: 10, top: 8, bottom: 22, ticks: 4 };

/** `show` takes the step that writes the tensor which the user picks. */
function addArena(section, { steps, blocks }, show) {
  const arenaBytes = blocks.reduce((most, { offset, bytes }) => Math.max(most, offset + bytes), 0);
  if (arenaBytes === 0) return;
  const HINT =
    "Point at a tensor, or step with the arrow keys. Click or Enter finds it in the graph.";
  const canvas = html("canvas", {
    tabindex: 0,
    role: "img",
    "aria-label": "Arena address against kernel",
  });
  const caption = html("output", {}, HINT);
  section.append(canvas, caption);

  // For each step, the kernels before it.
  const starts = [0];
  for (const step of steps) starts.push(starts.at(-1) + (step.kind.kernel ? 1 : 0));
  const kernels = Math.max(starts.at(-1), 1);
  const x = (kernel) =>
    PLOT.left + ((canvas.clientWidth - PLOT.left - PLOT.right) * kernel) / kernels;
  const y = (address) =>
    PLOT.top + (canvas.clientHeight - PLOT.top - PLOT.bottom) * (1 - address / arenaBytes);
  const rectangleOf = ({ first, last, offset, bytes }) => {
    const [left, top] = [x(starts[first]), y(offset + bytes)];
    return [left, top, Math.max(x(starts[last + 1]) - left, 1), Math.max(y(offset) - top, 1)];
  };

  let rectangles = [];
  let picked = -1;
  const marker = html("div", { class: "marker", hidden: "" });
  canvas.after(marker);

  function pick(index) {
    picked = index;
    marker.hidden = index < 0;
    caption.value = HINT;
    if (index < 0) return;
    const { first, bytes, offset, format } = blocks[index];
    const [left, top, width, height] = rectangles[index];
    marker.style.cssText =
      `left: ${canvas.offsetLeft + left}px; top: ${canvas.offsetTop + top}px;` +
      `width: ${width}px; height: ${height}px`;
    caption.value = `${steps[first].names[0]}: ${spellBytes(bytes)} at ${offset}, ${spellFormat(format)}`;
  }

  function paint() {
    const style = getComputedStyle(canvas);
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    pen.textAlign = "right";
    for (let tick = 0; tick <= PLOT.ticks; ++tick) {
      const [address, kernel] = [arenaBytes, kernels].map((most) =>
        Math.round((most * tick) / PLOT.ticks),
      );
      pen.fillStyle = style.getPropertyValue("--line");
      pen.fillRect(PLOT.left, y(address), x(kernels) - PLOT.left, 1);
      pen.fillStyle = style.getPropertyValue("--muted");
      pen.fillText(spellBytes(address), PLOT.left - 6, y(address) + 4);
      pen.fillText(`kernel ${kernel}`, x(kernel), canvas.clientHeight - 4);
    }
    pen.strokeStyle = style.getPropertyValue("--muted");
    pen.lineWidth = 0.4;
    rectangles = blocks.map(rectangleOf);
    const colours = new Map();
    blocks.forEach(({ format }, index) => {
      if (!colours.has(format)) colours.set(format, style.getPropertyValue(colourOf(format)));
      pen.fillStyle = colours.get(format);
      pen.fillRect(...rectangles[index]);
      if (rectangles[index][2] > 3) pen.strokeRect(...rectangles[index]);
    });
    pick(-1);
  }

  new ResizeObserver(paint).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) =>
    pick(
      rectangles.findLastIndex(
        ([left, top, width, height]) =>
          offsetX >= left && offsetX <= left + width && offsetY >= top && offsetY <= top + height,
      ),
    ),
  );
  canvas.addEventListener("click", () => picked >= 0 && show(blocks[picked].first));
  canvas.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowRight") pick(Math.min(picked + 1, blocks.length - 1));
    if (key === "ArrowLeft") pick(Math.max(picked - 1, 0));
    if (key === "Enter" && picked >= 0) show(blocks[picked].first);
  });
}
