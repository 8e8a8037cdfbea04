"""A fitted model of people's answers in the number game. Asking it needs only NumPy."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from inducta.behavior.numbers.answers import NumberAnswers, checked_examples
from inducta.behavior.numbers.equations import Design, Evaluation, groups, softmax, unflatten
from inducta.behavior.numbers.hypotheses import MAX_NUMBER, hypotheses
from inducta.checks import whole
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.files import write_text

if TYPE_CHECKING:
    import pandas as pd

_FORMAT, _VERSION = "inducta number model", 1


@dataclass(frozen=True, repr=False, eq=False)
class NumberModel(Result):
    """Two Bayesian learners, similarity to the examples and a logistic response.

    `fit_numbers` and `human_numbers` return one. `source` says what it was fitted to, and a
    model that was loaded has the `name` of its file.

    Example:
        >>> from inducta import behavior
        >>> behavior.human_numbers().observe([10, 30, 80]).best(1)[0].name
        'multiples of 10'
    """

    _vector: np.ndarray
    source: str
    name: str = "fitted"

    max_number: ClassVar[int] = MAX_NUMBER

    def observe(self, examples: Any) -> NumberAnswers:
        """The predicted answers to one example set. Order and repeats make no difference.

        Args:
            examples: Numbers from 1 to 100.

        Returns:
            The answers, with their reasons.

        Example:
            >>> from inducta import behavior
            >>> behavior.human_numbers().observe([16, 8]).p_yes().shape
            (100,)
        """
        examples = checked_examples(examples)
        return NumberAnswers(self.name, examples, Evaluation(self._vector, Design.of([examples])))

    def p_yes(self, examples: Any, target: Any = None) -> Any:
        """The share of people who accept `target`. Without one, the profile of 1 to 100.

        Args:
            examples: Numbers from 1 to 100.
            target: A number, or several.

        Returns:
            One share, or an array of them.

        Example:
            >>> from inducta import behavior
            >>> behavior.human_numbers().p_yes([16, 8], [32, 33]).round().tolist()
            [1.0, 0.0]
        """
        return self.observe(examples).p_yes(target)

    def predict(self, judgments: Any) -> np.ndarray:
        """The probability of "yes" for each row of a table with the columns set and target.

        Args:
            judgments: A table with the columns set, such as "16 8", and target.

        Returns:
            A probability for each row.

        Example:
            >>> from inducta import behavior
            >>> behavior.human_numbers().predict({"set": ["16 8"], "target": [32]}).round().tolist()
            [1.0]
        """
        from inducta.behavior.columns import read_columns
        from inducta.behavior.numbers.columns import questions
        from inducta.behavior.numbers.judgments import Questions

        sets, row, column = Questions.of(read_columns(judgments, questions(MAX_NUMBER)))
        return Evaluation(self._vector, Design.of(sets)).p[row, column] if sets else np.zeros(0)

    def simulate(self, judgments: Any, *, people: Any = 10, rng: Any = None) -> pd.DataFrame:
        """Simulated independent answers of `people` (one number, or one a row) to each row.

        Args:
            judgments: A table with the columns set, such as "16 8", and target.
            people: How many answer each row.
            rng: A seed or a generator.

        Returns:
            The sets and targets, with the counts `yes` and `no`.

        Example:
            >>> from inducta import behavior
            >>> asked = {"set": ["16 8"], "target": [32]}
            >>> rows = behavior.human_numbers().simulate(asked, people=5)
            >>> (rows["yes"] + rows["no"]).tolist()
            [5]
        """
        from inducta.tables import as_frame, find_column

        frame = as_frame(judgments)
        if np.ndim(people) and len(people) != len(frame):
            raise InputError(f"Give people as one number, or one for each of {len(frame):,} rows.")
        for count in np.unique(people).tolist():
            whole("people", count, 1, 10**9)
        people = np.asarray(people, dtype=np.int64)
        yes = np.random.default_rng(rng).binomial(people, self.predict(frame))
        asked = frame[[find_column(frame, "set"), find_column(frame, "target")]]
        asked = asked.set_axis(["set", "target"], axis=1)
        return asked.assign(yes=yes, no=people - yes, simulated=True)

    def _tables(self) -> dict[str, dict[str, dict[str, float]]]:
        return {
            name: {
                row: dict(zip(group.columns, values.tolist(), strict=True))
                for row, values in zip(group.rows, table, strict=True)
            }
            for (name, group), table in zip(
                groups().items(), unflatten(self._vector).values(), strict=True
            )
        }

    @property
    def parameters(self) -> pd.DataFrame:
        """Every parameter: group, part, name, value."""
        import pandas as pd

        rows = [
            (group, part, name, value)
            for group, table in self._tables().items()
            for part, values in table.items()
            for name, value in values.items()
        ]
        return pd.DataFrame(rows, columns=["group", "part", "name", "value"])

    def to_json(self, **notes: str) -> str:
        """The text that `save` writes."""
        tables = NumberModel(self._vector.round(6), self.source)._tables()
        stored = {"format": _FORMAT, "version": _VERSION, "source": self.source, **notes}
        return json.dumps(stored | {"parameters": tables}, indent=1) + "\n"

    def save(self, path: str | Path, **notes: str) -> None:
        """Write the parameters as JSON, with any `notes`, such as a credit.

        Args:
            path: The file to write.
            **notes: Texts to keep beside the parameters.

        Example:
            >>> from inducta import behavior
            >>> behavior.human_numbers().save("model.json", credit="Bigelow and Piantadosi (2016)")
        """
        write_text(Path(path), self.to_json(**notes))

    @classmethod
    def load(cls, path: str | Path) -> NumberModel:
        """Read a model that `save` wrote."""
        try:
            stored = json.loads(Path(path).read_bytes())
            if (stored["format"], stored["version"]) != (_FORMAT, _VERSION):
                raise ValueError
            values = [
                stored["parameters"][name][row][column]
                for name, group in groups().items()
                for row in group.rows
                for column in group.columns
            ]
            vector = np.asarray_chkfinite(values, dtype=float)
            return cls(vector, str(stored["source"]), Path(path).stem)
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"{path} is not a number model of version {_VERSION}, as `inducta fit numbers` "
                "writes with --out."
            ) from None

    def summary(self) -> list[Block]:
        fitted = unflatten(self._vector)
        start = {name: group.mean for name, group in groups().items()}
        leading = np.argsort(-softmax(fitted["prior"]).sum(axis=0))[:6]
        cue, families = groups()["cue"], hypotheses().families
        names = [*cue.columns[:4], *(f"prior share: {families[f]}" for f in leading)]
        values = np.hstack(
            [np.vstack([θ["cue"].T[:4], softmax(θ["prior"]).T[leading]]) for θ in (fitted, start)]
        )
        shown = (values[:, [0, 2, 1, 3]].round(2) + 0).tolist()
        first, second = cue.rows
        return [
            f"A model of people's answers with {len(hypotheses().names)} concepts and "
            f"{len(self._vector)} parameters, fitted to {self.source}.",
            Table(
                ["parameter", first, "its start", second, "its start"],
                [(name, *row) for name, row in zip(names, shown, strict=True)],
            ),
            "A parameter stays near its start unless the answers say otherwise. "
            "Strong sampling is a size principle of 1 with both small-concept terms at 0. "
            "outlier: the log cost of an example that a concept leaves out.",
        ]


@cache
def human_numbers() -> NumberModel:
    """The model fitted to the 606 people of Bigelow and Piantadosi (2016).

    Returns:
        The model, which is read once.

    Example:
        >>> from inducta import behavior
        >>> behavior.human_numbers().p_yes([16, 8], 32) > 0.5
        True
    """
    return NumberModel.load(Path(__file__).with_name("human.json"))
