"""The Notice branch: from a change in the room to silence, a reflection or a remark."""
