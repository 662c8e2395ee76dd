"""Every model that the program can download, with its source, licence and size."""

from __future__ import annotations

from dataclasses import dataclass

from config.faults import UsageFault

_WHISPER_FILES = (
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
)
_UNIFACE = "yakhyo/uniface-weights"
_TORCH_FILES = ("config.json", "model.safetensors")
_CHAT_FILES = ("config.json", "model.safetensors", "tokenizer.json")


@dataclass(frozen=True)
class Model:
    name: str
    role: str
    repo: str  # on huggingface.co
    licence: str
    megabytes: int  # to download
    files: tuple[str, ...]
    converter: str | None = None  # `module:function`, given the downloaded folder and the one to fill


def _whisper(size: str, megabytes: int) -> Model:
    name = f"whisper-{size}"
    converter = "models.builtin.whisper_export:export"
    return Model(name, "asr", f"openai/{name}", "Apache-2.0", megabytes, _WHISPER_FILES, converter)


def _smollm(size: str, megabytes: int) -> Model:
    repo = f"HuggingFaceTB/SmolLM2-{size}-Instruct"
    converter = "models.builtin.llama_export:export"
    return Model(f"smollm2-{size.lower()}", "chat", repo, "Apache-2.0", megabytes, _CHAT_FILES, converter)


def _piper(locale: str, voice: str, quality: str, megabytes: int) -> Model:
    network = f"en/{locale}/{voice}/{quality}/{locale}-{voice}-{quality}.onnx"
    return Model(voice, "tts", "rhasspy/piper-voices", "MIT", megabytes, (network, f"{network}.json"))


_MODELS = (
    _whisper("tiny.en", 153),
    _whisper("base.en", 293),
    _whisper("tiny", 154),
    _whisper("base", 293),
    _whisper("small", 970),
    _smollm("1.7B", 3425),
    _smollm("360M", 726),
    _smollm("135M", 271),
    _piper("en_US", "ljspeech", "medium", 64),
    _piper("en_US", "john", "medium", 64),
    _piper("en_GB", "cori", "high", 114),
    Model(
        "ast-audioset",
        "sounds",
        "MIT/ast-finetuned-audioset-10-10-0.4593",
        "BSD-3-Clause",
        346,
        ("config.json", "model.safetensors", "preprocessor_config.json"),
    ),
    Model(
        "detr-resnet-50",
        "detector",
        "facebook/detr-resnet-50",
        "Apache-2.0",
        167,
        ("config.json", "model.safetensors", "preprocessor_config.json"),
    ),
    Model("dinov2-small", "instances", "facebook/dinov2-small", "Apache-2.0", 88, _TORCH_FILES),
    Model("smolvlm-500m", "vlm", "HuggingFaceTB/SmolVLM-500M-Instruct", "Apache-2.0", 1019, _CHAT_FILES),
    Model("da3metric-large", "depth", "depth-anything/DA3METRIC-LARGE", "Apache-2.0", 1337, _TORCH_FILES),
    Model(
        "da2metric-small",
        "depth",
        "depth-anything/Depth-Anything-V2-Metric-Indoor-Small-hf",
        "Apache-2.0",
        99,
        _TORCH_FILES,
    ),
    Model("yunet", "faces", "opencv/face_detection_yunet", "MIT", 1, ("face_detection_yunet_2023mar.onnx",)),
    Model(
        "sface",
        "faces",
        "opencv/face_recognition_sface",
        "Apache-2.0",
        39,
        ("face_recognition_sface_2021dec.onnx",),
    ),
    Model("adaface", "faces", _UNIFACE, "MIT; trained on non-commercial data", 96, ("adaface_ir_18.onnx",)),
    Model("mobilefacenet", "faces", _UNIFACE, "non-commercial research only", 14, ("arcface_mnet.onnx",)),
    Model(
        "clip-vit-b-32",
        "scenes",
        "laion/CLIP-ViT-B-32-laion2B-s34B-b79K",
        "MIT",
        605,
        ("open_clip_config.json", "open_clip_model.safetensors"),
    ),
    Model(
        "minilm",
        "embeddings",
        "Xenova/all-MiniLM-L6-v2",
        "Apache-2.0",
        24,
        ("onnx/model_quantized.onnx", "tokenizer.json"),
    ),
)
MODELS = {model.name: model for model in _MODELS}


def listed(name: str) -> Model:
    if name not in MODELS:
        raise UsageFault(f"There is no model named {name}", "choose one from `egg-controller models list`")
    return MODELS[name]


def names(role: str) -> list[str]:
    return [model.name for model in _MODELS if model.role == role]
