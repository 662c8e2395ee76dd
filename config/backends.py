"""Each role's backends, by their names in the settings, in the order that `auto` tries them.

Classes are given as text, which `models.backends` imports: the settings lie below the models.
"""

from __future__ import annotations

from typing import Any, Literal

BACKENDS = {
    "asr": {
        "whisper-service": "models.remote.whisper_service:WhisperServiceRecogniser",
        "omnius": "models.remote.omnius:OmniusRecogniser",
        "builtin": "models.builtin.local:BuiltinRecogniser",
        "openai": "models.remote.openai:OpenAiRecogniser",
    },
    "chat": {
        "omnius": "models.remote.omnius:OmniusChat",
        "ollama": "models.remote.ollama:OllamaChat",
        "builtin": "models.builtin.local:BuiltinChat",
        "openai": "models.remote.openai:OpenAiChat",
    },
    "tts": {
        "omnius": "models.remote.omnius:OmniusSynthesiser",
        "builtin": "models.builtin.local:BuiltinSynthesiser",
        "openai": "models.remote.openai:OpenAiSynthesiser",
    },
    "vlm": {
        "ollama": "models.remote.vision:OllamaVisionModel",
        "builtin": "models.lenses:BuiltinVisionModel",
        "openai": "models.remote.vision:OpenAiVisionModel",
    },
    "sounds": {
        "omnius": "models.remote.omnius:OmniusSoundClassifier",
        "builtin": "models.builtin.local:BuiltinSoundClassifier",
    },
}

AsrBackend: Any = Literal[("auto", *BACKENDS["asr"])]
ChatBackend: Any = Literal[("auto", *BACKENDS["chat"])]
TtsBackend: Any = Literal[("auto", *BACKENDS["tts"])]
VlmBackend: Any = Literal[("auto", *BACKENDS["vlm"], "none")]
SoundsBackend: Any = Literal[("auto", *BACKENDS["sounds"], "none")]
