"""The first page: what it can do just now, the conversation, the cameras and the parts' health."""

from __future__ import annotations

import time
from functools import partial

from nicegui import ui
from nicegui.events import GenericEventArguments

from controller.commands import Commands
from controller.limits import MAX_TEXT_CHARACTERS
from controller.part_names import plain_name
from controller.snapshot import ComponentState, Snapshot, TurnState
from store.records import TurnRecord

from .. import cameras, photos
from ..abilities import Ability
from ..first_check import FirstCheck, abilities_now
from ..inspector.rows import action
from ..live import Live, card, telling_faults
from ..settings.form import link_to
from ..shapes import Turn
from ..turn_list import TurnList

PREVIEW_SECONDS = 0.2
VERDICTS = {
    "yes": ("check_circle", "It can {}"),
    "partly": ("warning", "It can partly {}"),
    "starting": ("hourglass_top", "Getting ready to {}"),
    "off": ("do_not_disturb_on", "It does not {}"),
    "no": ("error", "It cannot {}"),
}


async def draw(commands: Commands, live: Live) -> None:
    ui.add_head_html(photos.HEAD)
    glance = ui.element().classes("wide abilities")
    live.redraw(glance, partial(abilities_now, commands), _abilities)
    check = FirstCheck(commands)
    with ui.element().classes("columns"):
        with card("Conversation"):
            await _conversation(commands, live)
        with ui.element().classes("stack"):
            with card("Cameras"):
                cameras.for_each_camera(live, lambda camera: _camera(camera, live))
            with card("Health"):
                live.redraw(ui.element().classes("health"), lambda snapshot: snapshot.components, _in_use)
                action("Check microphone, loudspeaker and cameras", check.begin).classes("self-start")


def _abilities(abilities: tuple[Ability, ...]) -> None:
    for ability in abilities:
        icon, words = VERDICTS[ability.verdict]
        with ui.element("section").classes(f"panel ability {ability.verdict}") as box:
            box.props(f"data-ability={ability.name} data-verdict={ability.verdict}")
            with ui.row(wrap=False).classes("items-center gap-2"):
                ui.icon(icon, size="22px")
                ui.label(words.format(ability.name.lower())).classes("heading")
            ui.label(ability.detail).classes("quiet")
            if ability.section:
                link_to(ability.section, "Set it up")


def _in_use(components: tuple[ComponentState, ...]) -> None:
    health(tuple(part for part in components if part.state != "disabled"))
    if resting := [plain_name(part.name) for part in components if part.state == "disabled"]:
        ui.label(f"Not in use: {', '.join(resting)}").classes("quiet col-span-full")


async def _conversation(commands: Commands, live: Live) -> None:
    async def send() -> None:
        text, box.value = box.value or "", ""
        here = bool(play_here.value) and not live.snapshot.has_loudspeaker
        if text.strip():
            with telling_faults():
                if sound := Turn.answering(await commands.ask(text, here), here).audio:
                    player.set_source(f"data:audio/wav;base64,{sound}")
                    player.set_visibility(True)

    with ui.element().classes("thread").props("data-testid=conversation"):
        live.redraw(ui.element(), lambda snapshot: snapshot.live_turns, _live_turns)
        await TurnList(commands, live, _turn, "Nothing has been said yet. Speak, or type below.").reload()
    photos.PendingList(commands)
    with ui.row(wrap=False).classes("w-full items-center"):
        box = ui.input(placeholder="Type to Egg").on("keydown.enter", send).classes("grow")
        box.props(f'outlined dense maxlength={MAX_TEXT_CHARACTERS} aria-label="Type to Egg"')
        photos.picker(box)
        ui.button("Send", on_click=send).props("unelevated no-caps text-color=black")
    with ui.row().classes("items-center"):
        _browser_line()
        play_here = ui.switch("Play replies here", value=True)
        player = ui.audio("", autoplay=True).classes("h-8")
        player.set_visibility(False)
    live.follow(lambda snapshot: not snapshot.has_loudspeaker, play_here.set_visibility)


def _browser_line() -> None:
    def closed(event: GenericEventArguments) -> None:
        switch.set_value(False)
        if event.args:
            ui.notify(str(event.args), type="warning")

    switch = ui.switch("Talk through this browser")
    switch.on("update:model-value", js_handler="(on) => setBrowserLine(on)")
    ui.on("line_closed", closed)


def _bubbles(heard: str, reply: str, note: str) -> None:
    for text, side in ((heard, "bubble person"), (reply, "bubble egg"), (note, "quiet note")):
        if text:
            ui.label(text).classes(side)


def _turn(turn: TurnRecord) -> None:
    note = "" if turn.outcome == "answered" else ": ".join(filter(None, (turn.outcome, turn.reason)))
    _bubbles(turn.heard, turn.reply, note)


def _live_turns(turns: tuple[TurnState, ...]) -> None:
    for turn in turns:
        with ui.element().classes("turn"):
            _bubbles(turn.words, turn.reply, {"committed": "thinking"}.get(turn.state, turn.state) + "…")


def health(components: tuple[ComponentState, ...]) -> None:
    for part in sorted(components, key=lambda part: part.state == "disabled"):
        ui.label(plain_name(part.name))
        ui.label(part.state).classes(f"chip {part.state}")
        ui.label(part.fault or (part.description if part.state == "healthy" else "")).classes(
            "fault" if part.fault else "quiet"
        )


def _camera(camera: str, live: Live) -> None:
    def refresh() -> None:
        if picture.visible:
            picture.set_source(f"/api/cameras/{camera}/frame.jpg?at={time.monotonic():.1f}")

    def caption(snapshot: Snapshot) -> str:
        seen = [track.called for track in cameras.tracks_of(snapshot, camera)]
        focus = " (in focus)" if snapshot.focused_camera == camera else ""
        return (
            f"{camera}{focus}: {', '.join(seen) or 'nothing noticed'}"
            if cameras.is_live(snapshot, camera)
            else f"{camera}: not live"
        )

    picture = ui.interactive_image().classes("w-full rounded")
    live.follow(lambda snapshot: cameras.is_live(snapshot, camera), picture.set_visibility)
    live.follow(lambda snapshot: cameras.overlay(snapshot, camera), picture.set_content)
    live.follow(caption, ui.label().classes("quiet").set_text)
    ui.timer(PREVIEW_SECONDS, refresh)
