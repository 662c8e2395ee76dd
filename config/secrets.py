"""Keeping passwords out of everything that is shown or logged."""

import re

_USER_INFO = re.compile(r"(?<=://)\S*@")
_QUERY_VALUE = re.compile(r"([?&][^\s=&]+=)[^\s&]+")


def hide_secrets(text: str) -> str:
    """Mask the credentials of any URL in `text`. Cameras take them before the host and in the query alike."""
    return _QUERY_VALUE.sub(r"\1***", _USER_INFO.sub("***@", text))
