"""The leaves of the Map branch."""

from __future__ import annotations

import asyncio
import math
from collections import defaultdict
from dataclasses import dataclass, field

from config.faults import Fault, as_fault
from config.mapping import RESOLUTIONS, MapSettings
from models.lenses import NICENESS
from models.roles import Outline
from models.worker import Worker

from ..blackboard import Blackboard
from ..nodes import Job, Leaf, Question
from ..scene import View
from ..sense import shapes
from ..world.axes import turned
from .estimates import Estimate
from .places import Places
from .second_looks import GAP_SHARE, SecondLooks

FUSION = f"{__package__}.fusing:Fusion"  # by name, since importing it loads the compiler
FUSION_SECONDS = 180  # the first time, it compiles
MOST_STRETCH = 5  # of the interval, in a still room
MOST_DOUBLINGS = 5  # of the rest after a failure


@dataclass
class Survey:
    """What the leaves share."""

    board: Blackboard
    places: Places
    settings: MapSettings = field(default_factory=MapSettings)
    basis: str = ""
    mapped_at: dict[str, float] = field(default_factory=dict)
    second_looks: dict[str, SecondLooks] = field(default_factory=lambda: defaultdict(SecondLooks))
    began_at: float = -math.inf  # the last frame of any camera
    rest_until: float = -math.inf
    failures: int = 0  # in a row
    fault: Fault | None = None
    view: View | None = None  # the one being mapped
    estimate: Estimate | None = None
    forgets: int = 0  # the store's count, from before the estimate

    def rest(self) -> None:
        """Each camera has its share of the interval, so that their work is spread out."""
        share = self.settings.interval_seconds / len(self.board.cameras)
        self.rest_until = self.board.clock.now() + share * 2 ** min(self.failures, MOST_DOUBLINGS)

    def failed(self, error: Exception) -> None:
        self.fault, self.failures = as_fault(error, "Mapping"), self.failures + 1
        self.rest()

    def private_zones(self, camera: str) -> list[Outline]:
        return [shapes.corners(box) for box in self.board.zones.private(camera)]


class SurveyLeaf(Leaf):
    def __init__(self, survey: Survey) -> None:
        super().__init__(survey.board)
        self.survey = survey


class Ready(SurveyLeaf, Question):
    """A change in what the grid rests on stops the work in hand, and makes every camera due."""

    title = "Ready?"

    def why_not(self) -> str | None:
        board, survey = self.board, self.survey
        if not board.depth.part:
            return "the map is off, or its model is not ready"
        if not board.mind.store_is_open():
            return "the memory is not open"
        settings, calibration = board.settings.map, board.calibration
        if settings != survey.settings:  # the change may be the remedy for a failure
            survey.settings, survey.failures, survey.fault, survey.rest_until = settings, 0, None, -math.inf
        cameras = [(name, calibration.yaw(name), board.zones.private(name)) for name in sorted(board.cameras)]
        basis = repr(
            (settings.resolution, settings.max_range_metres, calibration.field_of_view_degrees, cameras)
        )
        if basis == survey.basis:
            return None
        survey.basis, survey.mapped_at, survey.rest_until = basis, {}, -math.inf
        board.work.wake()
        return "starting afresh"


class Due(SurveyLeaf, Question):
    title = "A camera is due?"

    def why_not(self) -> str | None:
        board, survey, now = self.board, self.survey, self.board.clock.now()
        views = sorted(board.views.values(), key=lambda view: survey.mapped_at.get(view.camera, -math.inf))
        in_turn = self._has_its_turn(views[0], now)
        if not (view := views[0] if in_turn else next((v for v in views if self._saw_change(v, now)), None)):
            return f"the last try failed. {str(survey.fault)[:-1]}" if survey.fault else "no camera is due"
        if board.sight.trackers[view.camera].doubts_a_person:  # with no track yet, they would be mapped
            return "someone may be coming in"
        if shortage := board.depth.part and board.depth.part.why_not_now():
            return shortage
        # Counted from the start, so that a job which speech keeps stopping is not always begun again.
        survey.view, survey.began_at = view, now
        if in_turn:
            survey.rest()
        else:
            survey.second_looks[view.camera].spend(now, survey.settings.interval_seconds)
        return None

    def _has_its_turn(self, view: View, now: float) -> bool:
        survey = self.survey
        last, interval = survey.mapped_at.get(view.camera, -math.inf), survey.settings.interval_seconds
        overdue = now - last >= MOST_STRETCH * interval
        return now >= survey.rest_until and (overdue or self.board.is_due(last, interval))

    def _saw_change(self, view: View, now: float) -> bool:
        survey, interval = self.survey, self.survey.settings.interval_seconds
        if survey.failures or view.camera not in survey.mapped_at:
            return False
        moved_at = self.board.sight.moved_at.get(view.camera, -math.inf)
        wanted = survey.second_looks[view.camera].is_due(
            now, interval, survey.mapped_at[view.camera], moved_at
        )
        return wanted and now - survey.began_at >= GAP_SHARE * interval


class Depth(SurveyLeaf, Job):
    """Of the frame that the detector last saw, so that the tracks' masks fit it."""

    title = "Depth"

    async def start(self) -> None:
        survey, calibration = self.survey, self.board.calibration
        assert survey.view
        image, degrees = (survey.view.analysed or survey.view.frame).image, calibration.field_of_view_degrees
        pose = turned(calibration.yaw(survey.view.camera))
        try:
            survey.forgets = await self.board.store.room_map.forgets()
            async with self.board.depth.use() as model:
                metres = await model.estimate(image, degrees)
        except Fault as fault:
            survey.failed(fault)
            raise
        survey.estimate = await asyncio.to_thread(Estimate, metres, image, degrees, pose)


class Fuse(SurveyLeaf, Job):
    title = "Fuse"

    async def start(self) -> None:
        board, survey = self.board, self.survey
        view, estimate, survey.view, survey.estimate = survey.view, survey.estimate, None, None
        assert view and estimate
        try:
            kept = await self._add_to_the_map(view, estimate)
        except Exception as error:
            survey.failed(error)
            raise
        survey.mapped_at[view.camera], survey.failures, survey.fault = board.clock.now(), 0, None
        if board.views.keys() - survey.mapped_at.keys():
            survey.rest_until = -math.inf  # an unmapped camera need not wait for its share
        if kept:
            private = survey.private_zones(view.camera)
            places = await asyncio.to_thread(
                lambda: [(track, estimate.place(shapes.polygon(track), private)) for track in view.tracks]
            )
            survey.places.tell(view.camera, places)

    async def _add_to_the_map(self, view: View, estimate: Estimate) -> bool:
        """False if something was forgotten meanwhile."""
        survey, shelf = self.survey, self.board.store.room_map
        resolution, reach = RESOLUTIONS[survey.settings.resolution], survey.settings.max_range_metres
        # People are no part of the room, and the map must hold nobody's likeness.
        people = [shapes.corners(track.box) for track in view.tracks if track.is_person]
        frame = await asyncio.to_thread(estimate.frame, reach, people + survey.private_zones(view.camera))
        arguments = resolution.voxel_metres, reach, survey.basis, await shelf.content()
        async with Worker(FUSION, *arguments, niceness=NICENESS, timeout_seconds=FUSION_SECONDS) as child:
            content, summary, disputed = await child.call("add", frame, resolution.stride)
        survey.second_looks[view.camera].disputed = disputed
        return await shelf.replace(survey.forgets, self.board.clock.wall(), summary, content)
