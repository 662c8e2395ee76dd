"""What the model may do besides talk."""

from models.roles import Tool

STAY_SILENT = Tool(
    "stay_silent",
    "Say nothing. Use it when the words are not meant for you: people talking to each other, a television, "
    'an echo of your own voice, or a listener\'s "mm-hm" while you speak. Weigh who is in view and where '
    "the voice came from. Never use it for a question, a request, a correction or a stop addressed to you.",
    {
        "type": "object",
        "properties": {"reason": {"type": "string", "description": "Why, in a few words."}},
        "required": ["reason"],
    },
)
