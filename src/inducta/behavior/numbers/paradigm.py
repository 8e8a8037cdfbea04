"""The number game: see examples of a concept, and judge other numbers."""

from inducta.behavior.numbers import analysis, columns, fit, models, scoring
from inducta.behavior.numbers.task import NumberGame
from inducta.behavior.paradigm import Paradigm

paradigm = Paradigm(
    NumberGame,
    title="Judgments in the number game",
    lead="Participants saw a few examples of a concept, and judged whether other items belong to "
    "it. Which do they accept after each set of examples, and which model agrees?",
    columns={**columns.questions(columns.LARGEST), **columns.ANSWERS},
    complete=columns.complete,
    models=models.models_for,
    hold_out=scoring.HOLD_OUT,
    analysis=analysis.analyze,
    fit=fit.fit,
    prepare=analysis.prepare,
    tests=analysis.power_tests,
)
