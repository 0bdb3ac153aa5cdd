"""Every selector, by key."""

import pkgutil
from functools import cache
from importlib import import_module

from featpick import selectors
from featpick.errors import unknown_name
from featpick.selectors.base import Selector


@cache
def registry() -> dict[str, type[Selector]]:
    """Return the classes of this package that declare a method, supervised ones first."""
    found = [
        member
        for module in pkgutil.iter_modules(selectors.__path__, f"{selectors.__name__}.")
        for member in vars(import_module(module.name)).values()
        if isinstance(member, type) and issubclass(member, Selector) and "method" in vars(member)
    ]
    found.sort(key=lambda selector: (not selector.method.uses_target, selector.method.key))
    return {selector.method.key: selector for selector in found}


def lookup(key: str) -> type[Selector]:
    """Return the class for a registry key.

    >>> lookup("info_gain").__name__
    'InfoGain'
    """
    if key not in registry():
        raise unknown_name("method", key, registry())
    return registry()[key]
