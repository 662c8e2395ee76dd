"""Keeping passwords out of everything that is shown or logged."""

import re

_USER_INFO = re.compile(r"(?<=://)\S*@")
_NAME = r"(?<=[?&/;])[^\s=?&/;]+="
# A value runs to the next &, since in /user=a_password=b_channel=1 nothing tells where the password ends.
_VALUE = re.compile(rf"({_NAME})([^\s&]+)")
_AT_IN_A_VALUE = re.compile(rf"(?<=://)\S*{_NAME}\S*@\S*")  # either side of the @ may be the secret


def hide_secrets(text: str) -> str:
    """Mask the credentials of any URL in `text`. Cameras take them in the path and the query too."""
    return _VALUE.sub(r"\1***", _USER_INFO.sub("***@", _AT_IN_A_VALUE.sub("***", text)))


def hide_in_url(url: str) -> str:
    """For a value that is one URL or path, where a space does not end a password."""
    return hide_secrets(url.replace(" ", "%20")) if "://" in url else url


def restore_secrets(edited: str, original: str) -> str:
    """Put back what `hide_in_url` took from `original`, wherever `edited` still has its mask."""
    if "://" not in edited:
        return edited
    original = original.replace(" ", "%20")
    values = dict(_VALUE.findall(_USER_INFO.sub("", original)))
    edited = re.sub(rf"({_NAME})\*\*\*(?=&|$)", lambda mask: mask[1] + values[mask[1]], edited)
    edited = re.sub(r"(?<=://)\*\*\*$", lambda _: _AT_IN_A_VALUE.findall(original)[0], edited)
    return re.sub(r"(?<=://)\*\*\*@", lambda _: _USER_INFO.findall(original)[0], edited)
