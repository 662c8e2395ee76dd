import json

from aiohttp import web

from tests.fakes.model_server import ModelServer


class SeeingServer(ModelServer):
    """It also describes photos, and calls the tool that `calls` gives for the end of the last message."""

    def __init__(self):
        self.shown, self.calls = [], {}
        super().__init__()

    @property
    def settings(self):
        return super().settings | {"vlm": super().settings["chat"]}

    async def _complete(self, request):
        body = await request.json()
        last = body["messages"][-1]["content"]
        if not body["stream"]:
            self.shown += [part["image_url"]["url"] for part in last[:-1]]
            form = json.dumps({"description": "A <b>red</b> kite", "answer": "A kite"})
            return web.json_response({"choices": [{"message": {"content": form}}]})
        for end, (name, arguments) in self.calls.items():
            if last.endswith(end):
                call = {"index": 0, "id": "1", "function": {"name": name, "arguments": json.dumps(arguments)}}
                event = json.dumps(
                    {"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]}
                )
                return web.Response(
                    text=f"data: {event}\n\ndata: [DONE]\n\n", content_type="text/event-stream"
                )
        return await super()._complete(request)
