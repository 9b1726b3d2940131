"""Generates tokens on the host device, beside PyTorch and onnxruntime."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import transformers
from decoder_exports import CAPACITY, EXPORTERS, FAMILIES, quantize, seeded
from measure import ROOT, table
from pretrained_models import SENTENCES

sys.path.append(str(ROOT / "build" / "python"))

import tbe_mlir  # noqa: E402

NAME, COUNT = "HuggingFaceTB/SmolLM2-135M-Instruct", 64
CHIPS = ["Ascend910B2", "Ascend310P3"]
CACHE = ROOT / "build" / "pretrained"


def logits_of(model, tokens, count):
    """PyTorch's, before each of the last `count` tokens."""
    with torch.no_grad():
        return model(torch.tensor([tokens[:-1]]), logits_to_keep=count).logits[0].float().numpy()


def steps(generator, prompt, count):
    """The tokens, their logits, and the tokens for each second after the first."""
    logits = [generator.prefill(prompt)[0]]
    start = time.perf_counter()
    while len(logits) < count:
        logits.append(generator.step([logits[-1].argmax()])[0])
    rate = (count - 1) / (time.perf_counter() - start)
    return np.argmax(logits, -1).tolist(), np.stack(logits), rate


class Onnxruntime:
    """Has the two methods of a generator that `steps` calls."""

    def __init__(self, path):
        self.session = onnxruntime.InferenceSession(path)
        self.ports = self.session.get_inputs()

    def prefill(self, tokens):
        self.past = [np.zeros((1, x.shape[1], 0, x.shape[3]), np.float32) for x in self.ports[3:]]
        return self.step(tokens)

    def step(self, tokens):
        places = np.arange(self.past[0].shape[2] + len(tokens))[None]
        inputs = [np.array([tokens]), np.ones_like(places), places[:, -len(tokens) :], *self.past]
        named = {port.name: value for port, value in zip(self.ports, inputs, strict=True)}
        logits, *self.past = self.session.run(None, named)
        return logits[:, -1]


def agreement(tokens, expected):
    """How many are the best of `expected`, and whether the others nearly tie with it."""
    gaps = expected.max(-1) - expected[np.arange(len(tokens)), tokens]
    return f"{(gaps == 0).sum()} of {len(tokens)}", gaps.max() < 0.05


def families(folder, failures):
    """Seeded models in float16: the error of the logits, and the launches for each layer."""
    prompts = np.random.default_rng(0).integers(1, 512, (2, 9))
    mask = np.arange(9) >= [[0], [3]]
    for family in FAMILIES:
        for exporter, export in EXPORTERS.items():
            attention = "eager" if exporter == "traced" else "sdpa"
            paths = [folder / f"{layers}.onnx" for layers in (1, 2)]
            for layers, path in enumerate(paths, 1):
                export(model := seeded(family, layers, attention).half(), path)
            cells = []
            for soc in CHIPS:
                options = {"soc_version": soc, "kv_cache": CAPACITY}
                one, two = (tbe_mlir.plan(x, **options)["entries"]["decode"] for x in paths)
                count = sum(two[key] - one[key] for key in ("kernels", "hidden_kernels"))
                batch = tbe_mlir.compile(paths[1], input_shape="input_ids:2,-1", **options)
                generator = batch.generator()
                actual = np.stack([generator.prefill(prompts, mask), generator.step([7, 7])], 1)
                rows = ([*row[given], 7, 0] for row, given in zip(prompts, mask, strict=True))
                expected = np.stack([logits_of(model.float(), row, 2) for row in rows])
                error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
                failures.extend([] if error < 0.02 else [(family, exporter, soc)])
                on_cpu = sum(launch["engine"] == "ai_cpu" for launch in two["launches"])
                cells += [str(count), str(on_cpu), f"{error:.0e}"]
            yield [family, exporter, *cells]


def exported(model, name):
    if not (path := CACHE / f"{name}.onnx").exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        EXPORTERS["opset 18"](model, partial := path.with_suffix(".partial"))
        partial.rename(path)
    return path


def pretrained(folder, failures):
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    load = transformers.AutoModelForCausalLM.from_pretrained
    model = load(NAME, dtype=torch.float32)
    wide = exported(model, "SmolLM2-float32")
    narrow = exported(load(NAME, dtype=torch.float16), "SmolLM2-float16")
    quantize(wide, small := folder / "nbits.onnx")
    short = tokenizer(SENTENCES[1]).input_ids
    manual = "".join(page.read_text() for page in sorted((ROOT / "docs").glob("*.md")))
    long = tokenizer(manual[:20000]).input_ids[:3000]
    cases = [("float32", wide, short), ("float32", wide, long), ("float16", narrow, short)]
    for form, path, prompt in [*cases, ("float16", narrow, long), ("MatMulNBits", small, short)]:
        peer = Onnxruntime(small if path == small else wide)
        theirs = steps(peer, prompt, COUNT)[2]
        for soc in CHIPS:
            compiled = tbe_mlir.compile(path, soc_version=soc, kv_cache=len(prompt) + COUNT)
            tokens, _, rate = steps(compiled.generator(), prompt, COUNT)
            if path == small:
                expected = np.concatenate(
                    [peer.prefill(prompt), *(peer.step([x]) for x in tokens[:-1])]
                )
            else:
                expected = logits_of(model, prompt + tokens, COUNT)
            same, passes = agreement(tokens, expected)
            failures.extend([] if passes else [(form, len(prompt), soc)])
            yield [form, soc, str(len(prompt)), same, f"{rate:.1f}", f"{rate / theirs:.2f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["families", "pretrained"])
    only, failures = parser.parse_args().only, []
    figures = [f"{soc}: {x}" for soc in CHIPS for x in ("launches", "AI CPU", "error")]
    rates = ["Prompt", "Same tokens", "Tokens a second", "Over onnxruntime's"]
    for rows, *heads in (
        (families, ["Family", "Exporter"], figures),
        (pretrained, ["SmolLM2-135M", "Chip"], rates),
    ):
        with tempfile.TemporaryDirectory() as folder:
            for line in (
                table(*heads, rows(Path(folder), failures)) if only in (None, rows.__name__) else ()
            ):
                print(line, flush=True)
    return f"Wrong: {failures}" if failures else 0


if __name__ == "__main__":
    sys.exit(main())
