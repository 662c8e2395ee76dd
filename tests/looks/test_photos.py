import asyncio
import hashlib
import io
import struct
import zlib

import numpy as np
import PIL.Image
import pytest
from PIL import ImageOps

from config.faults import Fault, UsageFault
from config.settings import MemorySettings
from controller import photos
from drivers import photo_file
from store.forgetting import Items, Matching
from tests.looks.photo_room import PhotoRoom, picture
from tests.store.helpers import files_holding
from tests.voice.home import voice

DIGEST = hashlib.sha256(picture()).hexdigest()


@pytest.fixture
async def room(tmp_path):
    async with PhotoRoom(tmp_path).running(with_line=False) as room:
        yield room


def claiming(width, height):
    """A small PNG whose header gives this size."""
    png, header = picture(kind="PNG"), b"IHDR" + struct.pack(">II5B", width, height, 8, 2, 0, 0, 0)
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "MPO"])
def test_a_photo_is_turned_upright(kind):
    sideways, exif, file = PIL.Image.new("RGB", (2400, 1200), "blue"), PIL.Image.Exif(), io.BytesIO()
    sideways.paste("red", (0, 0, 1200, 1200))
    exif[0x0112] = 6
    more = {"save_all": True, "append_images": [PIL.Image.new("RGB", (8, 8))]} if kind == "MPO" else {}
    sideways.save(file, kind, exif=exif, **more)
    assert photo_file.checked_type(file.getvalue(), "It") == f"image/{kind.replace('MPO', 'JPEG').lower()}"
    image = photo_file.decode(file.getvalue())
    assert image.shape == (1024, 512, 3) and image[9, 9, 2] > 240 and image[-9, 9, 0] > 240


@pytest.mark.parametrize("orientation", range(9))
def test_each_orientation_is_read_as_pillow_reads_it(orientation):
    photo, file = PIL.Image.frombytes("RGB", (3, 2), bytes(range(18))), io.BytesIO()
    photo.getexif()[0x0112] = orientation
    photo.save(file, "PNG", exif=photo.getexif())
    assert np.array_equal(photo_file.decode(file.getvalue())[..., ::-1], ImageOps.exif_transpose(photo))


def test_a_tag_of_the_wrong_type_does_not_stop_a_photo():
    turned, resolution_as_text = (0x0112, 3, 1, b"\6"), (0x011A, 2, 3, b"72")
    tags = b"".join(struct.pack("<HHI4s", *tag) for tag in (turned, resolution_as_text))
    assert photo_file.decode(picture(exif=b"Exif\0\0II*\0\x08\0\0\0\2\0" + tags + bytes(4))).shape == (
        60,
        40,
        3,
    )


@pytest.mark.parametrize(
    ("content", "bgr"),
    [
        (picture((0, 0, 0, 0), kind="PNG", mode="RGBA"), (255, 255, 255)),
        (picture(0x8000, kind="PNG", mode="I;16"), (128, 128, 128)),
        (picture((0, 255, 255, 0), mode="CMYK"), (0, 0, 255)),
        (picture((0, 255, 0), kind="PNG", mode="P"), (0, 255, 0)),
        (picture(90, mode="L", progressive=True) + b"a motion photo's video", (90, 90, 90)),
    ],
    ids=["transparent", "16 bits", "CMYK", "palette", "grey with a trailer"],
)
def test_colours_survive(content, bgr):
    assert np.allclose(photo_file.decode(content), bgr, atol=3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"/home/ann/cat.jpg", "is not a PNG, JPEG or WebP"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", "is HEIC"),
        (picture(kind="GIF"), "is a GIF"),
        (picture(size=(600, 400))[:-900], "cut short"),
        (picture(kind="PNG")[:60], "cut short"),
        (claiming(10_001, 10_000), "over 100 megapixels"),
        (picture().ljust((25 << 20) + 1), "over 25 MiB"),
    ],
    ids=range(8),
)
async def test_anything_else_is_refused_and_nothing_is_kept(room, content, cause):
    with pytest.raises(UsageFault, match=f"Photo 2 .*{cause}"):
        await room.show(picture(), content)
    assert await room.rows("SELECT * FROM evidence") == [] and room.vlm.shown == []


async def test_the_vision_model_is_opened_by_the_first_photo_and_the_chat_model_gets_words(room):
    assert "vlm" not in room.controller.parts.components
    answer = await room.show(picture(), picture("blue"), picture())
    assert answer.stored and answer.record.outcome == "answered" and len(room.vlm.shown) == 2
    assert (
        f'(SHA-256 {DIGEST[:8]}). The vision model, scripted, describes it: "A red kite' in room.chat.prompt
    )
    assert (room.data_dir / "media" / DIGEST).read_bytes() == picture()
    [turn] = await room.stored()
    assert [tag.kind for tag in turn.tags] == ["picture", "picture", "memory", "memory"]
    assert turn.evidence[0].source_id == DIGEST
    assert await room.pending() == [] and await room.store.verify() == []


async def test_a_description_is_at_most_4096_bytes(room):
    room.vlm.answers["PhotoDescription"] = {"description": "🐈" * 5000, "answer": "🐕" * 5000}
    await room.show()
    [(size,)] = await room.rows("SELECT length(cast(text AS blob)) FROM evidence WHERE kind = 'description'")
    assert 3000 < size <= 4096


async def test_after_a_restart_with_the_pixels_gone_memory_answers(tmp_path):
    async with PhotoRoom(tmp_path).running(with_line=False) as room:
        await room.show()
        await room.store.tidy(MemorySettings(raw_media_hours=0))
    assert not list((tmp_path / "media").iterdir())
    async with PhotoRoom(tmp_path).running(with_line=False) as room:
        [hit] = (await room.type("What was in the photo that I sent?")).record.evidence
    assert (hit.kind, hit.source_id) == ("photo observation", DIGEST) and room.vlm.shown == []
    assert 'the vision model said: "The photo showed: A red kite over a beach."' in room.chat.prompt


@pytest.mark.parametrize(
    "failure", ["", Fault("The chat model broke", "mend it"), ["Half, ", Fault("a", "b")]]
)
async def test_a_failed_reply_leaves_it_pending_and_the_retry_reuses_the_receipt(room, failure):
    room.chat.script = {"this?": failure}
    assert (await room.show()).record.outcome == "failed"
    await room.idle(120, step=10)
    [request] = await room.pending()
    assert request.reason == room.turns[0].reason != "" and len(room.chat.requests) == 1
    assert await room.rows("SELECT 1 FROM evidence WHERE kind = 'note'") == []
    room.chat.script = {"this?": "I cannot tell."}
    assert (await room.retry()).record.reply == "I cannot tell."
    assert len(room.vlm.shown) == 1 and await room.pending() == []
    with pytest.raises(UsageFault, match="No such photo request"):
        await photos.retry(room.commands, request.id)


async def test_a_vision_model_that_hangs_is_given_60_seconds(room):
    room.vlm.may_answer.clear()
    showing = asyncio.create_task(room.show())
    await room.wait_until(lambda: room.vlm.shown)
    await room.idle(55, step=5)
    assert await room.pending() == [] and not showing.done()
    with pytest.raises(Fault, match="being looked at already"):
        await room.show()
    await room.idle(5, step=5)
    assert "more than 60 s" in (await showing).record.reason and room.chat.requests == []
    room.vlm.may_answer.set()
    assert (await room.show()).record.outcome == "answered"  # sending it again is a retry too
    assert await room.pending() == []


async def test_an_empty_description_is_no_receipt(room):
    room.vlm.answers["PhotoDescription"] = {"description": " ", "answer": ""}
    assert "no description" in (await room.show()).record.reason
    assert (await room.pending())[0].receipts == ()


async def test_a_recorded_question_is_kept_for_the_retry(room):
    room.asr.words, room.chat.script = "Whose kite is it?", {"it?": ""}
    await room.show(text=voice())
    assert [request.question for request in await room.pending()] == ["Whose kite is it?"]


@pytest.mark.parametrize("what", ["words", "photo", "note", "said", "pending"])
async def test_forgetting_any_part_takes_the_whole(room, what):
    room.chat.script = {"this?": "" if what == "pending" else "A kite."}
    await room.show()
    if what == "pending":
        await photos.discard(room.commands, (await room.pending())[0].id)
    else:
        ids = await room.rows(f"SELECT cast(id AS text) FROM evidence WHERE kind = '{what}'")
        await room.store.forget(Items(ids[0]) if ids else Matching("beach"))
    assert await room.rows("SELECT kind FROM evidence") == []
    assert not list((room.data_dir / "media").iterdir()) and not files_holding(room.data_dir, "kite")
