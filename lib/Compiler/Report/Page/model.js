// Unpacks what PageData.cpp writes.

function readRecords(flat, length, read) {
  return Array.from({ length: flat.length / length }, (_, index) =>
    read(...flat.slice(index * length, (index + 1) * length)),
  );
}

function readModel(text) {
  const data = JSON.parse(text);
  const string = (number) => data.strings[number];

  const names = [""];
  readRecords(data.names, 2, (back, end) => names.push(names[names.length - back] + string(end)));

  const kinds = data.kinds.map((fields) => {
    const [role, operators, lead, result, format] = fields.slice(0, 5).map(string);
    const [operands, conversions, refusals] = fields.slice(5, 8).map((list) => list.map(string));
    const [engine, backend, bytes, estimated, measured] = fields.slice(8);
    const kernel = engine !== undefined && {
      engine: string(engine),
      backend: string(backend),
      bytes,
      estimated: estimated / 1e3,
      measured: measured === undefined ? null : measured / 1e3,
    };
    return { role, operators, lead, result, format, operands, conversions, refusals, kernel };
  });

  const steps = data.steps.map(([kind, layer, , ...sources], index) => ({
    index,
    kind: kinds[kind],
    layer,
    names: sources.map((number) => names[number]),
    consumers: [],
  }));
  for (const step of steps) {
    step.producers = data.steps[step.index][2].map((back) => steps[step.index - back]);
    for (const producer of step.producers) producer.consumers.push(step);
  }

  return {
    steps,
    layers: readRecords(data.layers, 3, (parent, label, family) => ({
      parent,
      label: string(label),
      family,
    })),
    blocks: readRecords(data.blocks, 5, (first, length, offset, bytes, format) => ({
      first,
      last: first + length,
      offset,
      bytes,
      format: string(format),
    })),
  };
}
