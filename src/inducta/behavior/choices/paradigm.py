"""Choose between a right and a wrong value of a function."""

from inducta.behavior.choices import columns, fit, models
from inducta.behavior.paradigm import Paradigm

paradigm = Paradigm(
    title="Choices between two values of a function",
    lead="Participants saw points from a function, and chose between a right and a wrong value at "
    "a new input. Does a Gaussian process's posterior predict when they are right?",
    columns=columns.COLUMNS,
    join=columns.join,
    complete=columns.complete,
    models=models.MODELS,
    fit=fit.fit,
)
