"""What the vision model is asked about a look or a photo. A field's title is for the small built-in model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, create_model

from models.sight import VisionModel

OBSERVATION_CHARACTERS = 480  # for all cameras together


def _text(most: int, title: str, description: str) -> Any:
    """On one line, and cut to length where a server has not kept to it."""

    def fitted(text: object) -> object:
        return " ".join(text.split())[:most] if isinstance(text, str) else text

    return Annotated[
        str, Field(max_length=most, title=title, description=description), BeforeValidator(fitted)
    ]


def _answer() -> Any:
    return _text(200, "{label}", "From what is shown alone, answer in one sentence: {label}")


def photo_form() -> type[BaseModel]:
    """900 characters of at most four bytes, so a description stays within 4,096."""
    return create_model(
        "PhotoDescription",
        description=_text(
            700,
            "Describe this picture in one sentence.",
            "Describe the photo in a few sentences, and quote any legible writing.",
        ),
        answer=_answer(),
    )


def look_form(cameras: Sequence[str]) -> type[BaseModel]:
    observations = {
        f"picture_{number}": _text(
            max(OBSERVATION_CHARACTERS // len(cameras), 40),
            "Describe the picture in one sentence.",
            f"What does picture {number}, from the camera called {camera}, show that bears on the question?",
        )
        for number, camera in enumerate(cameras, 1)
    }
    shown = Field(title="Is this picture clear?", description="Is enough shown to answer?")
    return create_model(
        "Sighting",
        answer=_answer(),
        **observations,
        shown=(bool, shown),
        confidence=(float, Field(ge=0, le=1, title="", description="How sure are you, from 0 to 1?")),
        doubts=(list[str], Field(title="", description="What, if anything, is in doubt? A few words each.")),
    )


def name_of(model: VisionModel) -> str:
    """Without why it was chosen."""
    return model.description.partition(" (")[0]
