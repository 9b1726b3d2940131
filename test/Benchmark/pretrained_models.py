"""Pretrained models from Hugging Face as ONNX files with dynamic dims, and inputs for them."""

import shutil
from dataclasses import dataclass

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download

SENTENCES = [
    "The quick brown fox jumps over the lazy dog.",
    "A compiler turns a neural network into kernels, and chooses a layout for every tensor.",
    "It rained all day.",
]
BATCH = torch.export.Dim("batch")
SEQUENCE = torch.export.Dim("sequence", max=512)


def export_logits(model, inputs, dims, path):
    """Exports with PyTorch's default exporter. All inputs share the dynamic `dims`."""
    torch.onnx.export(
        model.eval(),
        kwargs={name: torch.from_numpy(value) for name, value in inputs.items()},
        f=path,
        output_names=["logits"],
        dynamic_shapes=dict.fromkeys(inputs, dims),
        external_data=False,
        verbose=False,
    )


@dataclass(frozen=True)
class Model:
    """Subclasses add `ranges`, `batches` (inputs by name, at two shapes) and `export`."""

    repository: str

    # Whether float16 products overflow on it, unless it is calibrated.
    needs_calibration = False
    # Whether it is right under force_fp16.
    survives_float16 = True
    # Its own levels flip on the last bit of a float, so even float32 gets float16's limit.
    is_quantized = False

    @property
    def name(self):
        return self.repository.split("/")[1]

    def onnx_file(self, cache):
        path = cache / f"{self.name}.onnx"
        if not path.exists():
            cache.mkdir(parents=True, exist_ok=True)
            # An interrupted export must not pass for a cached one.
            self.export(partial := path.with_suffix(".partial.onnx"))
            partial.rename(path)
        return path


class TextModel(Model):
    ranges = "1~2,1~32"

    def batches(self):
        """One sentence, then two of which the second is padded."""
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.repository)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return [
            dict(tokenizer(texts, padding=True, return_tensors="np"))
            for texts in (SENTENCES[:1], SENTENCES[1:])
        ]


class PublishedEncoder(TextModel):
    def export(self, path):
        shutil.copyfile(hf_hub_download(self.repository, "onnx/model.onnx"), path)


class QuantizedEncoder(TextModel):
    survives_float16, is_quantized = False, True

    @property
    def name(self):
        return f"{super().name}-quantized"

    def export(self, path):
        shutil.copyfile(hf_hub_download(self.repository, "onnx/model_quantized.onnx"), path)


class T5Encoder(TextModel):
    needs_calibration, survives_float16 = True, False

    def export(self, path):
        """By tracing, since the default exporter fails on it."""
        model = transformers.T5EncoderModel.from_pretrained(
            self.repository, attn_implementation="eager"
        )
        batch = self.batches()[-1]
        torch.onnx.export(
            model.eval(),
            tuple(torch.from_numpy(value) for value in batch.values()),
            path,
            input_names=list(batch),
            dynamic_axes={name: {0: "batch", 1: "sequence"} for name in batch},
            dynamo=False,
        )


class LanguageModel(TextModel):
    def export(self, path):
        model = transformers.AutoModelForCausalLM.from_pretrained(
            self.repository, use_cache=False, dtype=torch.float32
        )
        export_logits(model, self.batches()[-1], {0: BATCH, 1: SEQUENCE}, path)


class LateLanguageModel(LanguageModel):
    """Its tokens stand at position 3,000, where rotary angles need float32."""

    survives_float16 = False

    def batches(self):
        return [
            batch | {"position_ids": np.indices(batch["input_ids"].shape)[1] + 3000}
            for batch in super().batches()
        ]


class ImageClassifier(Model):
    ranges = "1~2,3,224,224"

    def batches(self):
        """One image, then two others. Each channel is a slow wave, in a direction of its own."""
        y, x = np.mgrid[:224, :224] / 224
        fy, fx, phase = np.random.default_rng(0).uniform(-12, 12, (3, 3, 3, 1, 1))
        images = np.sin(fy * y + fx * x + phase).astype(np.float32)
        return [{"pixel_values": images[:1]}, {"pixel_values": images[1:]}]

    def export(self, path):
        model = transformers.AutoModelForImageClassification.from_pretrained(self.repository)
        export_logits(model, self.batches()[-1], {0: BATCH}, path)


MODELS = {
    model.name: model
    for model in (
        PublishedEncoder("Xenova/all-MiniLM-L6-v2"),
        ImageClassifier("microsoft/resnet-50"),
        ImageClassifier("google/vit-base-patch16-224"),
        LanguageModel("distilbert/distilgpt2"),
        LateLanguageModel("HuggingFaceTB/SmolLM2-135M-Instruct"),
        QuantizedEncoder("Xenova/all-MiniLM-L6-v2"),
        T5Encoder("google/flan-t5-base"),
    )
}
