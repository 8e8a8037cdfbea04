"""Sort objects with features into two categories, with feedback on each."""

from inducta.behavior.categories.task import Categories
from inducta.behavior.paradigm import Paradigm

paradigm = Paradigm(Categories)
