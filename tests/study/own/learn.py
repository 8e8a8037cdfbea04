"""A task of one's own: say whether a level is odd. A guess of 13 makes it raise."""

from typing import ClassVar

from pydantic import Field

from inducta.study import Strict, Task, Trial


class Guess(Strict):
    guess: int


class Learn(Task):
    columns: ClassVar = {"level": "The level", "guess": "The guess"}
    trials: int = Field(20, description="Trials.")
    staircase: bool = Field(False, description="Whether the level follows the guesses.")

    def default_instructions(self):
        return "Guess."

    def draw(self, rng):
        return [self.at(level) for level in rng.integers(100, size=self.trials).tolist()]

    def at(self, level):
        return Trial({"level": level}, {"level": level}, {"truth": level % 2})

    def is_adaptive(self):
        return self.staircase

    def next_trials(self, history, rng):
        if len(history) == self.trials:
            return []
        if history and history[-1][1]["guess"] == 13:
            raise RuntimeError("unlucky")
        return [self.at(sum(response["guess"] for _, response in history))]

    def draw_check(self, previous, rng):
        return Trial(previous.stimulus, answer={"guess": 7}, instruction="Say 7.")

    def response_model(self):
        return Guess

    def is_correct(self, trial, response):
        return response["guess"] == trial.answer["truth"]

    def reveal(self, trial, response):
        return trial.answer
