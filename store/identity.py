"""Who is who: names are claims, and aliases join entities without changing their rows."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from .database import column, rows
from .language import STOPWORDS, words

NAME = "name"  # the attribute
PERSON = "person"
THING = "thing"


def canonical(entity: str) -> str:
    """The entity that this one is shown as."""
    while target := column("SELECT target_id FROM alias WHERE entity_id = ? AND NOT undone", entity):
        entity = target[0]
    return entity


def group(entity: str) -> list[str]:
    """The canonical entity, then all that are merged into it."""
    (listed,) = column(
        "WITH RECURSIVE member(id) AS (SELECT ? UNION ALL"
        " SELECT entity_id FROM member JOIN alias ON target_id = id WHERE NOT undone)"
        " SELECT json_group_array(id) FROM member",
        canonical(entity),
    )
    return json.loads(listed)


def names(entity: str) -> list[str]:
    """Every name that the entity or an alias has had, the current one first."""
    return list(dict.fromkeys(_names(canonical(entity))))


def name_of(entity: str | None) -> str | None:
    return next(_names(canonical(entity)), None) if entity else None


def _names(profile: str) -> Iterator[str]:
    """It goes through the names and not the aliases, of which every visit adds one."""
    yield from column(
        "SELECT value FROM claim WHERE subject_id = ? AND key IS NOT NULL ORDER BY evidence_id DESC", profile
    )
    yield from column(
        "WITH RECURSIVE named(id, merged, claimed, value) AS ("
        " SELECT target_id, alias.evidence_id, claim.evidence_id, value"
        " FROM claim CROSS JOIN alias ON entity_id = subject_id WHERE key >= '' AND NOT undone UNION ALL"
        " SELECT target_id, merged, claimed, value FROM named JOIN alias ON entity_id = id WHERE NOT undone)"
        " SELECT value FROM named WHERE id = ? ORDER BY merged, claimed DESC",
        profile,
    )


def key_of(name: str) -> str:
    return next(iter(words(name)), name)


def called(name: str, or_first_name: bool = False) -> list[str]:
    """The entities that have or had this name, the most recently named first."""
    wanted = words(name)
    found = _starting([key_of(name)])
    whole = [entity for entity, _, had in found if words(had) == wanted]
    if not whole and or_first_name and len(wanted) == 1:
        return list(dict.fromkeys(entity for entity, kind, _ in found if kind == PERSON))
    return list(dict.fromkeys(whole))


def named_in(text: str) -> dict[str, str]:
    """The entities that a sentence names, each with the words that name it. A first name will do."""
    said = words(text)
    sentence = f" {' '.join(said)} "
    keys = [word for word in said if word not in STOPWORDS or f" {word.title()}" in text]
    found = {}
    for entity, kind, name in _starting(keys):
        if f" {(whole := ' '.join(words(name)))} " in sentence:
            found[entity] = whole
        elif kind == PERSON and key_of(name).title() in text:
            found.setdefault(entity, key_of(name))
    return found


def _starting(keys: Iterable[str]) -> list[tuple[str, str, str]]:
    return rows(
        "SELECT entity.id, kind, value FROM claim JOIN entity ON entity.id = subject_id"
        " WHERE key IN (SELECT value FROM json_each(?)) ORDER BY evidence_id DESC",
        json.dumps(list(keys)),
    )
