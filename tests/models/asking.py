from models.roles import ChatRequest, Message, Tool


def tool(name, description, *parameters):
    properties = {parameter: {"type": "string"} for parameter in parameters}
    return Tool(name, description, {"type": "object", "properties": properties, "required": list(parameters)})


STAY_SILENT = tool("stay_silent", "Say nothing, when the words are not meant for you.", "reason")
CORRECT = tool("correct", "Replace a wrong fact.", "old", "new")


def request(words, tools=(), max_tokens=40):
    return ChatRequest([Message("system", "Answer briefly."), Message("user", words)], tools, max_tokens)


async def ask(chat, words, tools=()):
    return [item async for item in chat.stream(request(words, tools))]
