"""Each key of the blackboard in a line. Only states, counts and ids are read, so no line can hold words."""

from __future__ import annotations

from behaviors.blackboard import Blackboard, TurnView
from behaviors.scene import View


def board_values(board: Blackboard) -> dict[str, str]:
    """Keys that never change are left out, and so are services, whose state is their recovery machine's."""
    conversation, mind, sight, target = board.conversation, board.mind, board.sight, board.target
    stimulus = mind.stimuli.waiting.change.kind if mind.stimuli.waiting else "none"
    dream = board.dreams.current
    return {
        "board:conversation": f"floor {conversation.floor.state}, {len(conversation.turns)} open",
        "board:turn": _turn(conversation.next_turn),
        "board:has_loudspeaker": "yes" if board.has_loudspeaker() else "no",
        "board:history": f"{len(board.history.recent)} turns",
        "board:views": "; ".join(map(_view, board.views.values())) or "none",
        "board:target": f"{target.label} on {target.camera}" if target else "none",
        "board:focused_camera": board.focused_camera or "none",
        "board:governor": f"alertness {board.governor.alertness(board.clock.now()):.1f}",
        "board:sight": f"{len(sight.audits)} audits wait, {sight.dropped_audits} dropped",
        "board:recent_sounds": ", ".join(board.recent_sounds.labels(board.clock.now())) or "none",
        "board:witness": f"{len(board.witness.kinds)} kinds seen",
        "board:mind": f"{len(mind.owed)} reminders owed, stimulus: {stimulus}",
        "board:consent": "an action waits for a yes" if board.consent.held else "nothing waits",
        "board:announcements": f"{len(board.announcements)} wait",
        "board:dreams": f"dream {dream.number}, {len(dream.stages_done)} stages done" if dream else "awake",
    }


def _turn(turn: TurnView | None) -> str:
    if turn is None:
        return "none"
    stages = ", ".join(turn.draft.timings_ms).replace("_", " ")
    return f"{turn.id[:6]}, {turn.source}, {turn.state}" + (f" ({stages})" if stages else "")


def _view(view: View) -> str:
    return f"{view.camera}: {', '.join(sorted(track.label for track in view.tracks)) or 'nothing'}"
