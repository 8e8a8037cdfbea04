"""Check the models that callers pass, singly or several by name."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from inducta.errors import InputError, choose, quote
from inducta.modeling.models import Model


def check_is_model(model: Any) -> None:
    """Refuse a bare function, or anything else that is no model."""
    if not isinstance(model, Model):
        raise InputError(
            f"{quote(model)} is not a model. Put @modeling.model(response=...) above its function."
        )


def by_name(models: Any, *, columns: bool = False) -> dict[str, Any]:
    """One model, a list or a mapping, as a mapping in which each model bears its name."""
    if not isinstance(models, Mapping):
        listed = list(models) if isinstance(models, list | tuple) else [models]
        models = {getattr(model, "name", str(model)): model for model in listed}
        if len(models) < len(listed):
            raise InputError("Two models have the same name. Give a mapping from name to model.")
    if not models:
        raise InputError("Give at least one model.")
    named = {}
    for name, model in models.items():
        if not (columns and isinstance(model, str)):
            check_is_model(model)
            model = dataclasses.replace(model, name=str(name))
        named[str(name)] = model
    return named


def own_settings(model: Model, models: Mapping[str, Model], settings: Any) -> dict[str, Any]:
    """The settings that concern a model's parameters. One that concerns no model is refused."""
    settings = {} if settings is None else dict(settings)
    for name in settings:
        choose("parameter", name, {key: None for m in models.values() for key in m.parameters})
    return {name: value for name, value in settings.items() if name in model.parameters}
