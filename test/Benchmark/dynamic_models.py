"""Models with control flow, dims from data, or onnxruntime's quantised operators."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from torch import nn


@dataclass(frozen=True)
class Model:
    name: str
    export: Callable
    # Gives the inputs of each run, in the model's order.
    cases: Callable
    # Its own levels flip on the last bit of a float, so even float32 gets float16's limit.
    is_quantized: bool = False
    # For a detector: its outputs as rows of four corners, a score and a class.
    detections: Callable | None = None


def noise(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


def pictures(count, size):
    """Patches of one colour, on a slow wave."""
    random = np.random.default_rng(size + count)
    y, x = np.mgrid[:size, :size] / size
    fy, fx, phase = random.uniform(-12, 12, (3, count, 3, 1, 1))
    images = 0.5 + 0.2 * np.sin(fy * y + fx * x + phase)
    for image in images:
        for top, left, height, width in random.integers(8, size * 0.7, (8, 4)):
            image[:, top : top + height // 2, left : left + width // 2] = random.random((3, 1, 1))
    return images.astype(np.float32)


def trace(model, inputs, path, **dims):
    arguments = tuple(map(torch.from_numpy, inputs))
    names = list(dims) or ["x"]
    torch.onnx.export(
        model.eval(), arguments, path, input_names=names, dynamic_axes=dims, dynamo=False
    )


def settle(model, images):
    """Under the statistics that a norm starts with, random weights lose the picture."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
            # With a shift, few activations are cut off, and rounding errors do not grow.
            nn.init.constant_(layer.bias, 1.0)
            nn.init.constant_(layer.weight, 0.5)
    with torch.no_grad():
        model.train()(torch.from_numpy(images))


def export_yolo(path):
    os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
    from ultralytics import YOLO

    yolo = YOLO("yolov8n.yaml")
    settle(yolo.model, pictures(4, 320))
    for branch in yolo.model.model[-1].cv3:
        # Only a few of these scores pass the threshold.
        nn.init.normal_(branch[-1].weight, std=0.3)
        branch[-1].bias.data = -4.5 - branch[-1].weight.data.sum((1, 2, 3)) * 0.78
    yolo.model.pt_path = str(path)
    shutil.move(yolo.export(format="onnx", imgsz=320, nms=True, simplify=False, opset=17), path)


def export_faster_rcnn(path):
    from torchvision.models.detection import fasterrcnn_resnet50_fpn

    model = fasterrcnn_resnet50_fpn(
        weights_backbone=None,
        num_classes=5,
        min_size=224,
        max_size=224,
        rpn_post_nms_top_n_test=100,
        box_detections_per_img=30,
    )
    settle(model.backbone, (pictures(2, 224) - 0.45) / 0.225)
    trace(model, [pictures(1, 224)], path)


class Crnn(nn.Module):
    def __init__(self):
        super().__init__()
        layers = []
        for inputs, outputs, pool in (
            (1, 32, 2),
            (32, 64, 2),
            (64, 128, (2, 1)),
            (128, 128, (4, 1)),
        ):
            layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool2d(pool)]
        self.features = nn.Sequential(*layers)
        self.reader = nn.LSTM(128, 128, num_layers=2, bidirectional=True)
        self.letters = nn.Linear(256, 37)

    def forward(self, x):
        return self.letters(self.reader(self.features(x).flatten(1, 2).permute(2, 0, 1))[0])


class Denoiser(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(161, 200), nn.Linear(200, 161)
        self.memory = nn.GRU(200, 200, num_layers=2, batch_first=True)

    def forward(self, x):
        return x * self.last(self.memory(self.first(x).relu())[0]).sigmoid()


class Warp(nn.Module):
    def __init__(self):
        super().__init__()
        self.flow = nn.Conv2d(3, 2, 5, padding=2)

    def forward(self, x):
        grid = self.flow(x).tanh().permute(0, 2, 3, 1)
        return nn.functional.grid_sample(x, grid, align_corners=False)


def download(repository, file):
    return lambda path: shutil.copyfile(hf_hub_download(repository, file), path)


def whisper_cases():
    """The prompt without a cache, and then one token with it."""
    for ids, past, heard in (([50258, 50259, 50359], 0, 0), ([50363], 3, 1500)):
        caches = [noise(1, 6, length, 64) for length in (past, past, heard, heard)] * 4
        yield [np.array([ids]), noise(1, 1500, 384), *caches, np.array([past != 0])]


def piper_cases():
    """The first and the last scale are those of the noise."""
    for count in (15, 33):
        ids = np.random.default_rng(count).integers(3, 60, (1, count))
        yield [ids, np.array([count]), np.array([0, 1, 0], np.float32)]


def export_resnet(path, is_static):
    from onnxruntime import quantization
    from safetensors.torch import load_file
    from torchvision.models import resnet18

    model = resnet18()
    model.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    trace(model, [pictures(1, 224)], path)

    class Samples(quantization.CalibrationDataReader):
        left = iter(pictures(4, 224))

        def get_next(self):
            return next(({"x": image[None]} for image in self.left), None)

    if is_static:
        operators, unsigned = quantization.QuantFormat.QOperator, quantization.QuantType.QUInt8
        # Without reduce_range, onnxruntime's own sums saturate on a CPU that lacks VNNI.
        quantization.quantize_static(
            path, path, Samples(), operators, activation_type=unsigned, reduce_range=True
        )
    else:
        quantization.quantize_dynamic(path, path, weight_type=quantization.QuantType.QUInt8)


MODELS = {
    model.name: model
    for model in (
        Model(
            "yolov8n",
            export_yolo,
            lambda: [[image[None]] for image in pictures(2, 320)],
            detections=lambda rows: rows[0][rows[0, :, 4] > 0],
        ),
        Model(
            "faster-rcnn",
            export_faster_rcnn,
            lambda: [[image[None]] for image in pictures(2, 224)],
            detections=lambda boxes, classes, scores: np.column_stack([boxes, scores, classes]),
        ),
        Model(
            "crnn",
            lambda path: trace(Crnn(), [noise(1, 1, 32, 100)], path, x={3: "width"}),
            lambda: [[noise(1, 1, 32, width)] for width in (40, 400)],
        ),
        Model(
            "gru-denoiser",
            lambda path: trace(Denoiser(), [noise(1, 9, 161)], path, x={1: "frames"}),
            lambda: [[noise(1, frames, 161)] for frames in (1, 500)],
        ),
        Model(
            "grid-sample",
            lambda path: trace(Warp(), [pictures(1, 64)], path, x={0: "batch"}),
            lambda: [[pictures(count, 64)] for count in (1, 3)],
        ),
        Model(
            "whisper-tiny-merged",
            download("Xenova/whisper-tiny", "onnx/decoder_model_merged.onnx"),
            whisper_cases,
        ),
        Model(
            "piper-ljspeech",
            download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
            piper_cases,
        ),
        *(
            Model(
                f"resnet18-{name}",
                lambda path, is_static=is_static: export_resnet(path, is_static),
                lambda: [[image[None]] for image in pictures(2, 224)],
                is_quantized=True,
            )
            for name, is_static in (("qoperator", True), ("dynamic", False))
        ),
    )
}
