"""From what the user wrote to strategy and model objects."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from tsactive.errors import InputError, unknown
from tsactive.experiments.settings import BASELINE
from tsactive.models import MODELS, Model
from tsactive.strategies import STRATEGIES, Strategy

_OWN = "For one of your own, write module:Class, where module.py is in the current folder."


def choose_strategies(choices: Any) -> dict[str, Strategy]:
    """Strategies by the names that results give them. The baseline is always among them."""
    if isinstance(choices, str):
        choices = [name.strip() for name in choices.split(",") if name.strip()]
    listed = list(choices) if isinstance(choices, Iterable) else [choices]
    pairs = choices.items() if isinstance(choices, Mapping) else [(name_of(c), c) for c in listed]
    chosen: dict[str, Strategy] = {}
    for name, choice in [*pairs, (BASELINE, BASELINE)]:
        strategy = _choose(choice, STRATEGIES, "strategy", "scores")
        if chosen.setdefault(str(name), strategy) is not strategy:
            raise InputError(
                f"Two strategies are called {name!r}. Give a dict of distinct names and "
                f"strategies, and leave {BASELINE!r} to the baseline."
            )
    return chosen


def choose_model(choice: Any) -> Model:
    return _choose(choice, MODELS, "model", "estimate")


def name_of(choice: Any) -> str:
    if isinstance(choice, str):
        return choice
    if hasattr(choice, "__name__"):
        return choice.__name__
    return (
        repr(choice).rpartition("<locals>.")[2] if is_dataclass(choice) else name_of(type(choice))
    )


def _choose(choice: Any, named: Mapping[str, Any], kind: str, method: str) -> Any:
    if isinstance(choice, str) and ":" not in choice:
        if choice not in named:
            raise unknown(kind, choice, named, _OWN)
        return named[choice]
    found = _imported(choice) if isinstance(choice, str) else choice
    if not hasattr(found, method):
        raise InputError(f"{name_of(choice)} is not a {kind}: it has no {method} method.")
    try:
        return found() if isinstance(found, type) else found
    except TypeError as error:
        raise InputError(
            f"{name_of(choice)} cannot be made without arguments ({error}). Give its parameters "
            "defaults, or name an instance in place of the class."
        ) from None


def _imported(reference: str) -> Any:
    module_name, _, name = reference.rpartition(":")
    # Last on the path, so that the user's files cannot shadow a library that is imported later.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    invalidate_caches()
    try:
        module = import_module(module_name.removesuffix(".py"))
    except Exception as error:
        raise InputError(
            f"Could not import {reference}. {type(error).__name__}: {error}. {_OWN}"
        ) from error
    if not hasattr(module, name):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise unknown("class", name, classes, f"These are the classes of {module!r}.")
    return getattr(module, name)
