"""The paradigm as one value."""

from inducta.behavior.paradigm import Paradigm
from inducta.behavior.prediction.task import Prediction

paradigm = Paradigm(task=Prediction)
