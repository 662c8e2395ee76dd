"""The whole behaviour, on one page. Building it touches no device."""

from __future__ import annotations

from py_trees.behaviour import Behaviour

from . import announce, tidy
from .blackboard import Blackboard
from .converse import compose, deliver, photos, read_ahead, reply, settle
from .dream import constitution, identities, narrate, revise, sleep
from .gate import Gate
from .learn import chores, objects, text
from .mapping import leaves as mapping
from .mapping import places
from .nodes import Independently, first_of, sequence, together
from .notice import leaves as notice
from .notice import perceive
from .remind import leaves as remind
from .sense import attend, glances, hear, naming, watch
from .social import reflect
from .think import keep_up, thought
from .world import leaves as world


def build_tree(board: Blackboard) -> Behaviour:
    gate, placed = Gate(board), places.Places(board)
    return Independently(
        "Egg",
        Independently(
            "Sense",
            *(_watch(board, camera) for camera in board.cameras),
            sequence("Name", naming.Stale(board), naming.LookUp(board), memory=True),
            sequence(
                "Keep the world",
                world.RecordChanges(board),
                places.DropStale(board, placed),
                world.EmbedKinds(board),
            ),
            sequence("Attend", attend.Choose(board), attend.Focus(board)),
            perceive.Compare(board),
            _hear_the_room(board),
            sequence("Keep in mind", keep_up.Stale(board), keep_up.Recollect(board), memory=True),
        ),
        sequence("Tidy", tidy.Due(board), tidy.Sweep(board), memory=True),
        first_of(
            "Act",
            _converse(board, gate),
            _remind(board),
            sequence("Announce", announce.OneWaits(board), announce.Announce(board)),
            sequence("Read ahead", read_ahead.PromptChanged(board), read_ahead.Read(board), memory=True),
            _notice(board),
            sequence(
                "Reflect", thought.Lull(board, board.settings.social.quiet_seconds), reflect.Reflect(board)
            ),
            _learn(board),
            _map(board, placed),
            _dream(board),
        ),
    )


def watch_another(tree: Behaviour, board: Blackboard, camera: str) -> None:
    """For a camera that was plugged in after the tree was built."""
    sense = tree.children[0]
    assert isinstance(sense, Independently)
    sense.insert_child(_watch(board, camera), len(board.cameras) - 1)


def _watch(board: Blackboard, camera: str) -> Behaviour:
    eye = watch.Eye(board, camera)
    return sequence(
        f"Watch {camera}",
        first_of("See", watch.Live(eye), watch.LoseSight(eye)),
        sequence(
            "Look",
            *(watch.Due(eye), watch.Detect(eye), watch.Track(eye)),
            *(glances.Pose(eye), glances.Recognise(eye), glances.ProposeScene(eye)),
            memory=True,
        ),
    )


def _hear_the_room(board: Blackboard) -> Behaviour:
    return sequence("Hear the room", hear.NewAudio(board), hear.Classify(board), memory=True)


def _converse(board: Blackboard, gate: Gate) -> Behaviour:
    # Composing starts at the first short silence; delivering holds the sound until the turn is really over.
    composing = first_of(
        "Compose",
        deliver.Unasked(board),
        sequence(
            "Think",
            compose.Transcribe(board),
            photos.DescribePhotos(board),
            compose.Recall(board),
            together("Stream", reply.Reply(board, gate), compose.Synthesise(board)),
        ),
        compose.Apologise(board),
    )
    delivering = sequence(
        "Deliver",
        deliver.PersonFinished(board),
        deliver.Judge(board),
        deliver.FloorFree(board),
        deliver.Speak(board, gate),
    )
    return sequence(
        "Converse",
        settle.TurnOpen(board),
        first_of("Settle", settle.TurnOver(board), together("Answer", composing, delivering)),
        settle.Remember(board),
        keep_up.TakeStock(board),
    )


def _remind(board: Blackboard) -> Behaviour:
    errand = remind.Errand(board)
    conditions = remind.OneIsDue(errand), remind.PersonIsHere(errand), remind.FloorIsFree(errand)
    return sequence("Remind", *conditions, remind.Give(errand))


def _notice(board: Blackboard) -> Behaviour:
    looks = notice.Hourly(board.settings.noticing.looks_per_hour)
    return sequence(
        "Notice",
        *(notice.Stimulated(board), notice.FreeToThink(board, looks)),
        *(notice.Ground(board, looks), notice.Deliberate(board), notice.SpeakUp(board)),
    )


def _map(board: Blackboard, placed: places.Places) -> Behaviour:
    survey = mapping.Survey(board, placed)
    work = sequence("Survey", mapping.Due(survey), mapping.Depth(survey), mapping.Fuse(survey), memory=True)
    return sequence("Map", mapping.Ready(survey), chores.Quiet(board), work)


def _learn(board: Blackboard) -> Behaviour:
    work = first_of(
        "Chores",
        chores.Inspect(board),
        chores.AuditTracks(board),
        objects.VerifyObjects(board),
        text.ReadText(board),
        objects.ReviewObjects(board),
        memory=True,
    )
    return sequence("Learn", chores.Quiet(board), work)


def _dream(board: Blackboard) -> Behaviour:
    stages = first_of(
        "Stages",
        identities.MergeIdentities(board),
        narrate.NarrateDays(board),
        revise.ReviseDocuments(board),
        constitution.ReviewConstitution(board),
        sleep.Wake(board),
    )
    return sequence("Dream", sleep.LongQuiet(board), sleep.TimeToDream(board), stages)
