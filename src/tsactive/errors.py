"""The error for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and the remedy.

    Commands print it without a traceback.
    """


def unknown(kind: str, name: object, valid: Iterable[object], remedy: str = "") -> InputError:
    """The error for a name that is not one of `valid`, with the likeliest intended one."""
    names = [str(choice) for choice in valid]
    close = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Valid: {', '.join(names)}. {remedy}".strip())


def check_count(value: object, name: str, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {value!r}. Give a whole number from {least} up.")
