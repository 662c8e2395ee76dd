"""Keeping passwords out of everything that is shown or logged."""

import re

_USER_INFO = re.compile(r"(?<=://)\S*@")
_QUERY_VALUE = re.compile(r"([?&][^\s=&]+=)([^\s&]+)")


def hide_secrets(text: str) -> str:
    """Mask the credentials of any URL in `text`. Cameras take them before the host and in the query alike."""
    return _QUERY_VALUE.sub(r"\1***", _USER_INFO.sub("***@", text))


def hide_in_url(url: str) -> str:
    """For a value that is one URL or path, where a space does not end a password."""
    return hide_secrets(url.replace(" ", "%20")) if "://" in url else url


def restore_secrets(edited: str, original: str) -> str:
    """Put back what `hide_in_url` took from `original`, wherever `edited` still has its mask."""
    if "://" not in edited:
        return edited
    original = original.replace(" ", "%20")
    values = {name[1:]: value for name, value in _QUERY_VALUE.findall(_USER_INFO.sub("", original))}
    edited = re.sub(r"(?<=[?&])([^\s=&]+=)\*\*\*(?=&|$)", lambda mask: mask[1] + values[mask[1]], edited)
    return re.sub(r"(?<=://)\*\*\*@", lambda _: _USER_INFO.findall(original)[0], edited)
