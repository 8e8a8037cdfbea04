"""The paradigm as one value."""

from inducta.behavior.numbers.task import NumberGame
from inducta.behavior.paradigm import Paradigm

paradigm = Paradigm(task=NumberGame)
