"""Reading: a sparse search of each whole frame, and a close one of each new thing."""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from drivers.camera import to_jpeg
from models.roles import Box, Image, Outline
from models.sight import Line
from store.sight_records import ReadingRecord, TextFragment

from ..blackboard import Blackboard
from ..scene import View
from ..sense import pictures, shapes
from ..sense.track import Track
from .chores import Chore
from .objects import STEADY_SIGHTINGS

HELD = 0.8  # the share of a line that must be inside a mask
SAME_PLACE = 0.5
LEAST_CHARACTERS = 2
WORTH_REFINING = 0.4
MOST_CHARACTERS = 500


class ReadText(Chore[tuple[View, Track | None]]):
    title = "Read text"
    rest_seconds = 2

    def __init__(self, board: Blackboard) -> None:
        super().__init__(board)
        self._searched_at: dict[str, float] = defaultdict(lambda: -math.inf)
        self._kept: deque[tuple[str, Box, int]] = deque(maxlen=64)  # camera, place and the words' hash

    def pick(self) -> tuple[View, Track | None] | None:
        board = self.board
        if not board.lenses.ocr.part:
            return None
        for view in board.views.values():
            if board.is_due(self._searched_at[view.camera], board.settings.ocr.interval_seconds):
                return view, None
        unread = (
            (view, track)
            for view in board.views.values()
            for track in view.tracks
            if not track.is_person and track.text is None and track.steady >= STEADY_SIGHTINGS
        )
        return next(unread, None)

    async def do(self, item: tuple[View, Track | None]) -> None:
        board, (view, thing) = self.board, item
        image = thing.image if thing else (view.analysed or view.frame).image
        assert image is not None
        async with board.lenses.ocr.use() as reader:
            places = await reader.find(thing.cut_out() if thing else image)
            if thing:
                places = [shapes.placed_in(thing.box, corners) for corners in places]
            lines = await reader.read(image, places) if places else ()
        lines = [await self._refined(image, line) for line in lines]
        strong = [line for line in lines if is_strong(line, board.settings.ocr.minimum_confidence)]
        if thing:
            board.note(thing.id, text="")
        else:
            self._searched_at[view.camera] = board.clock.now()
        for holder, group in grouped(strong, view.tracks):
            self._keep(view, image, holder, group)

    async def _refined(self, image: Image, line: Line) -> Line:
        board = self.board
        weak = WORTH_REFINING <= line.confidence < board.settings.ocr.minimum_confidence
        if not (weak and board.lenses.ocr_refinement.part):
            return line
        async with board.lenses.ocr_refinement.use() as refiner:
            text, confidence = await refiner.refine(shapes.crop(image, shapes.around(line.corners, 0.01)))
        return Line(text, confidence, line.corners, "Omnius") if confidence > line.confidence else line

    def _keep(self, view: View, image: Image, holder: Track | None, lines: list[Line]) -> None:
        board, box = self.board, shapes.around((point for line in lines for point in line.corners), 0.01)
        if (people := pictures.people_in(board, box, view.tracks)) is None:
            return
        fragments = tuple(
            TextFragment(
                line.text[:MOST_CHARACTERS],
                line.confidence,
                shapes.relative_to(box, line.corners),
                line.engine,
            )
            for line in lines
        )
        picture = to_jpeg(shapes.crop(image, box), pictures.STORED_WIDTH)
        held_by = holder.id if holder else None
        record = ReadingRecord(board.clock.wall(), view.camera, held_by, fragments, picture, people)
        # A thing that flickers in the detector has a new id each time, so the store could not tell.
        is_new = (holder and holder.is_entity) or not self._was_kept(view.camera, box, record.text)
        if is_new and board.settings.object_learning.enabled:
            self._kept.append((view.camera, box, hash(record.text)))
            board.store.write(record)
        if holder:
            board.note(holder.id, text=record.text[:MOST_CHARACTERS])

    def _was_kept(self, camera: str, box: Box, text: str) -> bool:
        return any(
            (there, words) == (camera, hash(text)) and shapes.overlap(place, box) > SAME_PLACE
            for there, place, words in self._kept
        )


def is_strong(line: Line, minimum_confidence: float) -> bool:
    return line.confidence >= minimum_confidence and sum(map(str.isalnum, line.text)) >= LEAST_CHARACTERS


def grouped(lines: Iterable[Line], tracks: Sequence[Track]) -> list[tuple[Track | None, list[Line]]]:
    """Each line goes to the smallest mask that holds it. The others form blocks with their neighbours."""
    groups: list[tuple[Track | None, list[Line]]] = []
    for line in sorted(lines, key=lambda line: line.corners[0][::-1]):
        holders = [t for t in tracks if shapes.mask_agreement(line.corners, shapes.polygon(t))[1] >= HELD]
        holder = min(holders, key=shapes.mask_area, default=None)
        for owner, group in groups:
            if owner is holder and (holder or any(_adjoin(line.corners, other.corners) for other in group)):
                group.append(line)
                break
        else:
            groups.append((holder, [line]))
    return groups


def _adjoin(one: Outline, other: Outline) -> bool:
    line_height = math.dist(one[0], one[3])
    return shapes.shared_area(shapes.around(one, line_height), shapes.around(other)) > 0
