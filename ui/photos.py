"""Photos on the panel: sending them, their thumbnails, and the requests that wait for a retry."""

import contextlib
from collections.abc import Awaitable, Callable, Iterable
from functools import partial

from nicegui import ui

from config.faults import Fault
from controller import photos
from controller.commands import Commands
from controller.limits import PLAIN_QUESTION
from store.photo_records import PendingRequest
from store.records import TurnRecord
from store.world.schema import SNAPSHOT

from .confirming import confirmed
from .inspector.rows import action, when
from .live import telling_faults

RELOAD_SECONDS = 2
HEAD = '<script src="/static/photos.js"></script>'  # a page adds it before its first await, or it never runs


def shown_to_it(turn: TurnRecord) -> None:
    """The photos that came with a turn, and the frames that it looked at."""
    if pictures := [(tag.evidence_id, tag.text) for tag in turn.tags if tag.kind == "picture"]:
        _thumbnails(pictures)


def recalled(turn: TurnRecord) -> None:
    """Where the things that a turn was about were last seen."""
    pictures = {hit.id: f"Seen {when(hit.time)}" for hit in turn.evidence if hit.kind == SNAPSHOT}
    if pictures and turn.reply:
        _thumbnails(pictures.items()).props("data-testid=last-seen").style("align-self: start")


def _thumbnails(pictures: Iterable[tuple[str | None, str]]) -> ui.element:
    """Each is the id of a kept picture, and its caption."""
    with ui.element().classes("thumbnails") as box:
        for evidence_id, caption in pictures:
            source = f"/api/media/{evidence_id}"
            with ui.link(target=source, new_tab=True):
                ui.element("img").props.update(src=source, loading="lazy", alt=caption, title=caption)
    return box


def picker(question: ui.input) -> None:
    """A button that picks photos, on a page that takes dropped ones. They go with what has been typed."""
    question.props("data-photo-question")
    button = ui.button(icon="add_photo_alternate").props('flat round aria-label="Send a photo"')
    button.on("click", js_handler="() => pickPhotos()").tooltip("Send a photo, or drop one on the page")
    ui.on("photos_sent", lambda: question.set_value(""))
    ui.on("photos_refused", lambda event: _refused(question, *event.args))


def _refused(question: ui.input, why: object, typed: object) -> None:
    question.set_value(question.value or str(typed))
    ui.notify(str(why), type="negative", multi_line=True)


class PendingList:
    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._shown: list[PendingRequest] = []
        self._box = ui.element().classes("pending-photos").props("data-testid=pending-photos")
        ui.timer(RELOAD_SECONDS, self._reload)

    async def _reload(self) -> None:
        with contextlib.suppress(Fault):  # the overview shows the store's fault
            requests = await photos.pending(self._commands)
            if requests != self._shown and not self._box.is_deleted:
                self._shown = requests
                with self._box.clear():
                    for request in requests:
                        self._draw(request)

    def _draw(self, request: PendingRequest) -> None:
        with ui.row(wrap=False).classes("items-center"):
            _thumbnails((picture, "A photo that was sent") for picture in request.pictures)
            with ui.element().classes("grow"):
                ui.label(request.question or PLAIN_QUESTION)
                ui.label(f"Not answered yet: {request.reason}").classes("fault")
            action("Retry", partial(self._act, partial(photos.retry, self._commands, request.id)))
            action("Discard", partial(self._act, partial(self._discard, request.id)), "negative")

    async def _discard(self, request_id: str) -> None:
        if await confirmed("Discard this question?", "Its photos are erased with it.", "Discard it"):
            await photos.discard(self._commands, request_id)

    async def _act(self, command: Callable[[], Awaitable[object]]) -> None:
        with self._box, telling_faults():  # the button itself is gone by the time that this ends
            await command()
        await self._reload()
