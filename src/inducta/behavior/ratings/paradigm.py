"""The paradigm as one value."""

from inducta.behavior.paradigm import Paradigm
from inducta.behavior.ratings.task import Predictability

paradigm = Paradigm(task=Predictability)
