"""Orange's header: a row of names, a row of types and a row of roles."""

import re

from featpick.io.head import Row

_TYPE = re.compile("c|continuous|d|discrete|s|string|text|t|time").fullmatch
_ROLES = re.compile(r"(?:(?:c|class|m|meta|i|ignore|w|weight|\S+=.*)(?: +|$))*").fullmatch


def has_header(head: list[Row]) -> bool:
    if len(head) < 3 or head[1].above != head[0].above + 1 or len(head[1].cells) != len(head[0].cells):
        return False
    # A discrete column may list its values in place of its type.
    types, roles = [cell for cell in head[1].cells if cell and " " not in cell], _roles(head)
    # Single letters could be data, but then they would fill the third row too.
    spelled_out = not all(len(role) == 1 for role in roles) or not roles
    return bool(types) and all(map(_TYPE, types)) and all(map(_ROLES, roles)) and spelled_out


def declared_columns(head: list[Row]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the positions of the columns of labels, and of those that are no features."""
    nominal = (j for j, kind in enumerate(head[1].cells) if kind[:1] in ("d", "s") or " " in kind)
    aside = (j for j, role in enumerate(_roles(head)) if re.match(r"(m|meta|i|ignore|w|weight)( |$)", role))
    return tuple(nominal), tuple(aside)


def _roles(head: list[Row]) -> list[str]:
    """A row without any role is empty, and so is not in the head."""
    return head[2].cells if head[2].above == head[1].above + 1 else []
