"""One participant's way through the blocks: which trials follow, and what feedback says.

All of it follows from the design, the participant's number and their responses so far.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from inducta.study.procedure import Block, Criterion
from inducta.study.task import MAX_TRIALS, History, Task, Trial

Responses = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Part:
    """One block in one condition. `index` is its place in the study file, and seeds its trials."""

    task: Task
    block: Block
    index: int = 0

    @cached_property
    def feedback(self) -> bool:
        """Whether each response is followed by feedback."""
        return self.task.feedback is True and self.task.overrides("reveal", "is_correct", "reward")

    @cached_property
    def criterion(self) -> Criterion | None:
        """What ends the block early."""
        return self.task.criterion if isinstance(self.task.criterion, Criterion) else None

    @cached_property
    def is_responsive(self) -> bool:
        """Whether what follows a trial depends on its response."""
        return self.criterion is not None or self.task.is_adaptive()

    @cached_property
    def length(self) -> int:
        """The most trials in the block, with its attention checks."""
        return self.task.planned_trials() + self.task.attention_checks

    def draw(self, number: int) -> list[Trial]:
        """All of the block's trials, drawn without regard to any response."""
        rng = self._rng(number)
        trials = self.task.draw_for(number, rng)
        for place in self._check_places(len(trials), rng):
            trials.insert(place + 1, self.task.draw_check(trials[place], rng))
        return self._named(trials)

    def following(self, number: int, history: History) -> list[Trial]:
        """The trials that come once `history` is answered. None ends the block."""
        if not self.task.is_adaptive():
            if self.task.overrides("trials_for") and not (history or self.block.name):
                return self.task.trials_for(number)
            return [] if history else self.draw(number)
        done, rng = len(history), self._rng(number, len(history) + 1)
        trials = list(self.task.next_trials(history, rng)) if done < MAX_TRIALS else []
        planned = self.length - self.task.attention_checks
        count = len(trials)
        for place in self._check_places(planned, self._rng(number)):
            if done <= place < done + count:
                trials.insert(place - done + 1, self.task.draw_check(trials[place - done], rng))
        return self._named(trials)

    def criterion_is_met(self, history: History) -> bool:
        """Whether enough of the latest responses are right."""
        if self.criterion is None:
            return False
        latest = history[-self.criterion.window :]
        return sum(bool(self.task.is_correct(*pair)) for pair in latest) >= self.criterion.correct

    def _rng(self, number: int, step: int = 0) -> np.random.Generator:
        place = [self.index, step] if self.index or step else []
        return np.random.default_rng([self.task.seed, number, *place])

    def _check_places(self, trials: int, rng: np.random.Generator) -> list[int]:
        """The trials that a check follows, from last to first."""
        count = self.task.attention_checks
        places = (np.arange(count) + rng.uniform(0.25, 0.75, count)) * trials / max(count, 1)
        return places[::-1].astype(int).tolist()

    def _named(self, trials: list[Trial]) -> list[Trial]:
        name = self.block.name
        return [replace(trial, block=name) for trial in trials] if name else trials


class Step(NamedTuple):
    """What follows the responses so far.

    `new`, if not None, replaces every unanswered trial. The first `released` trials may be shown
    and answered, and `more` says whether a further step follows them.
    """

    new: list[Trial] | None
    released: int
    more: bool


class Session:
    """The blocks of one participant, in their order."""

    def __init__(self, number: int, condition: str, parts: Sequence[Part], has_bonus: bool) -> None:
        self.number, self.condition, self._has_bonus = number, condition, has_bonus
        self.parts = {part.block.name: part for part in parts}

    def fixed_trials(self) -> list[Trial]:
        """Every block in full."""
        return [trial for part in self.parts.values() for trial in part.draw(self.number)]

    def step(self, trials: Sequence[Trial], responses: Responses) -> Step:
        """The first step, or the one that is due when all released trials have responses."""
        done = len(responses)
        if not done:
            return self._release(self._opening(list(self.parts.values())), 0)
        part = self.parts[trials[done - 1].block]
        history = self.history(trials, responses, part.block.name)
        if not part.criterion_is_met(history):
            if done < len(trials):
                return Step(None, done + 1, True)
            if new := part.following(self.number, history):
                return self._release(new, done)
        return self._release(self._opening(self._after(part.block.name)), done)

    def history(self, trials: Sequence[Trial], responses: Responses, block: str) -> History:
        """The answered trials of one block."""
        pairs = zip(trials, responses, strict=False)
        return [pair for pair in pairs if pair[0].block == block and not pair[0].instruction]

    def length(self, trials: Sequence[Trial]) -> int:
        """The most trials that there will be in all, given those drawn and the last one's block."""
        block = trials[-1].block
        left = self.parts[block].length - sum(trial.block == block for trial in trials)
        return len(trials) + max(left, 0) + sum(part.length for part in self._after(block))

    def score(self, trials: Sequence[Trial], responses: Responses) -> float:
        """The points won outside practice.

        With a bonus, each trial that a criterion spares wins one, or learning would cost money.
        """
        total = 0.0
        for name, part in self.parts.items():
            if part.criterion and self._has_bonus and not part.block.practice:
                history = self.history(trials, responses, name)
                if part.criterion_is_met(history):
                    total += part.task.planned_trials() - len(history)
        for trial, response in zip(trials, responses, strict=False):
            part = self.parts[trial.block]
            if not (trial.instruction or part.block.practice):
                total += part.task.reward(trial, response) or 0
        return total

    def checks_passed(self, trials: Sequence[Trial], responses: Responses) -> list[bool]:
        """Whether each answered attention check was passed."""
        pairs = zip(trials, responses, strict=False)
        return [bool(self.parts[t.block].task.passes(t, r)) for t, r in pairs if t.instruction]

    def feedback(self, trials: Sequence[Trial], responses: Responses) -> dict[str, Any] | None:
        """What the participant is told about their last response, if anything."""
        if not responses:
            return None
        trial, response = trials[len(responses) - 1], responses[-1]
        part = self.parts[trial.block]
        if trial.instruction or not part.feedback:
            return None
        correct = part.task.is_correct(trial, response)
        return {
            "position": len(responses) - 1,
            "response": response,
            "truth": part.task.reveal(trial, response),
            "correct": None if correct is None else bool(correct),
            "points": part.task.reward(trial, response),
            "score": None if part.block.practice else self.score(trials, responses),
        }

    def _after(self, block: str) -> list[Part]:
        return list(self.parts.values())[list(self.parts).index(block) + 1 :]

    def _opening(self, parts: list[Part]) -> list[Trial]:
        """The trials of these blocks, as far as they are known before any further response."""
        trials: list[Trial] = []
        for part in parts:
            own = part.following(self.number, [])
            trials += own
            if own and part.is_responsive:
                break
        return trials

    def _release(self, new: list[Trial], done: int) -> Step:
        for place, trial in enumerate(new, start=done + 1):
            if self.parts[trial.block].criterion:
                return Step(new, place, True)
        return Step(new, done + len(new), bool(new) and self.parts[new[-1].block].is_responsive)
