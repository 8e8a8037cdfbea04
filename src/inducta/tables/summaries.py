"""Find the rows that sum up other rows, by their numbers.

A row's evidence is −log₁₀ of the chance that a row of data would match the other rows' sum, mean
or standard deviation as closely as it does, added over the columns. A label or a gap that sets the
row apart adds to that, but never suffices to leave it out.
"""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

SURE, DOUBTFUL = 5.0, 3.5
"""The evidence at which rows are left out, and at which the user is asked."""
_ODD, _NAMED, _MISMATCH = 1.5, 2.0, 1.5
_COLUMNS, _LABEL_COLUMNS, _CLOSING_ROWS, _LONGEST_GROUP = 12, 8, 8, 2000
_NAME = re.compile(r"\b((grand|sub) ?)?(totals?|sum|means?|averages?|median)\b\W*(n\W+\d+\W*)?")


class Summary(NamedTuple):
    """The positions of some rows, and the evidence that they are no data."""

    rows: tuple[int, ...] = ()
    evidence: float = 0.0


def find(frame: pd.DataFrame) -> Summary:
    """Totals, subtotals, means and the statistics beside them, unless the evidence is slight."""
    is_text = np.array([dtype.kind == "O" for dtype in frame.dtypes])
    if len(frame) < 3 or is_text.all():
        return Summary()
    table = _Table(
        [frame.iloc[:, i].to_numpy() for i in np.flatnonzero(~is_text)[:_COLUMNS]],
        [frame.iloc[:, i].array for i in np.flatnonzero(is_text)[:_LABEL_COLUMNS]],
    )
    with np.errstate(all="ignore"):
        best, parts = table.closing(()), table.subtotals()
        if not set(parts.rows) <= set(best.rows):
            closing = table.closing(parts.rows)
            if closing.evidence < DOUBTFUL:
                closing = Summary()
            # A grand total that adds up only without the subtotals bears them out.
            borne_out = closing.evidence > best.evidence + 2
            if parts.evidence >= DOUBTFUL or borne_out:
                evidence = max(parts.evidence, 1) + closing.evidence
                return Summary(parts.rows + closing.rows, evidence if borne_out else parts.evidence)
        if best.evidence < DOUBTFUL:
            others = table.elsewhere(), table.only_named(), table.without_mean()
            best = max(others, key=lambda found: found.evidence)
    return best if best.evidence >= DOUBTFUL else Summary()


class _Table:
    def __init__(self, numbers: list[np.ndarray], labels: list[Any]) -> None:
        self.numbers, self.labels, self.size = numbers, labels, len(numbers[0])

    def values(self, rows: slice | np.ndarray) -> np.ndarray:
        """These rows' numbers, as (columns × rows)."""
        return np.array([column[rows] for column in self.numbers], dtype=float)

    def closing(self, subtotals: tuple[int, ...]) -> Summary:
        """The last rows, if they describe all the data above."""
        start = max(self.size - _CLOSING_ROWS, 2, *(row + 1 for row in subtotals))
        tail, best = self.values(slice(start, None)), Summary()
        above = [np.delete(c[:start], subtotals) if subtotals else c[:start] for c in self.numbers]
        total, count = np.array([_sum_and_count(column) for column in above]).T[:, :, None]
        slack = _rounding(tail)
        for i in range(tail.shape[1]):
            if _may_be_central(tail[:, i:], slack[:, i:], total, count, 1 / 2).any():
                block = np.delete(np.arange(start + i), list(subtotals))
                found = self.judge(range(start + i, self.size), block)
                best = max(best, found, key=self._support)
            cells = tail[:, i : i + 1]
            total, count = total + np.nan_to_num(cells), count + ~np.isnan(cells)
        return best

    def _support(self, summary: Summary) -> float:
        """The evidence, less a price for each row that looks like data."""
        return summary.evidence + sum(0.5 if self.oddness(row) else -2 for row in summary.rows[:-1])

    def elsewhere(self) -> Summary:
        """A total in any other row, or a mean in the first."""
        if self.size > 20 * _LONGEST_GROUP:
            rows = {0} if self.oddness(0) else set()
        else:
            rows = {0, int(np.nan_to_num(self.numbers[-1]).argmax())} - {self.size - 1}
        found = [self.judge(range(r, r + 1), np.delete(np.arange(self.size), r)) for r in rows]
        return max(found, key=lambda summary: summary.evidence, default=Summary())

    def only_named(self) -> Summary:
        """A doubt about a last row that is called a summary, but whose numbers do not add up."""
        last = self.size - 1
        if not self.is_named(last):
            return Summary()
        # `average` can be a level like any other, but `total` hardly.
        total = any("total" in str(column[last]).lower() for column in self.labels)
        return Summary((last,), DOUBTFUL) if self.oddness(last) + total > _NAMED else Summary()

    def without_mean(self) -> Summary:
        """A doubt about an odd last row that holds the columns' spreads, counts or extremes."""
        last = self.size - 1
        row = self.values(np.array([last]))[:, 0]
        filled = ~np.isnan(row)
        if filled.sum() < 2 or not row[filled].any() or not self.oddness(last):
            return Summary()
        data, row = self.values(slice(last))[filled], row[filled]
        if (row == data.T).all(axis=1).any():
            return Summary()  # Coarse values recur by chance.
        slack = _rounding(row)
        spread = any(
            _score(data, row, np.abs(row - s) <= slack, slack) > _ODD for s in _spreads(data)
        )
        found = spread or _is_order_statistic(data, row, 1e-9 * np.abs(row))
        return Summary((last,), DOUBTFUL) if found else Summary()

    def subtotals(self) -> Summary:
        """Rows that each sum up, or average, the rows since the one before."""
        found: list[Summary] = []
        start = 0
        while summary := self._next_subtotal(start):
            found.append(summary)
            start = summary.rows[-1] + 1
            if len(found) == 20 and sum(s.evidence - 1 for s in found) < DOUBTFUL:
                return Summary()
        if not found or (len(found) == 1 and start == self.size):
            return Summary()
        evidence = sum(summary.evidence - 1 for summary in found)
        if self.size - start > max(2 * start / len(found), _CLOSING_ROWS):
            evidence = evidence / len(found) - 2  # The later groups have none.
        return Summary(tuple(row for summary in found for row in summary.rows), evidence)

    def _next_subtotal(self, start: int) -> Summary | None:
        values = self.values(slice(start, start + _LONGEST_GROUP))
        totals, counts = np.nancumsum(values, axis=1), (~np.isnan(values)).cumsum(axis=1)
        cells = values[:, 1:]
        hits = _may_be_central(cells, _rounding(cells), totals[:, :-1], counts[:, :-1], 2 / 3)
        rows = (np.flatnonzero(hits) + start + 1).tolist()
        # Where many rows match by chance, the largest are the likeliest to be totals.
        rows = sorted(sorted(rows, key=lambda r: -np.nansum(np.abs(values[:, r - start])))[:12])
        for row in filter(self._stands_alone, rows):
            if row == start + 1:
                # A group of one row has a subtotal that repeats it, which only a name can show.
                if self.is_named(row):
                    return Summary((row,), 1.0)
                continue
            block, around = np.arange(start, row), self._around(row)
            best = self.judge(range(row, row + 1), block, around)
            chances = np.log10(len(block)) + 0.5  # Any of the group's rows could have matched.
            if best.evidence < chances + 0.3:
                continue
            for end in range(row + 2, min(row + _CLOSING_ROWS, self.size) + 1):
                longer = self.judge(range(row, end), block, around)
                if longer.evidence < best.evidence + 1:
                    break
                best = longer
            return Summary(best.rows, best.evidence - chances)
        return None

    def _around(self, row: int) -> np.ndarray:
        near = np.arange(max(row - 200, 0), min(row + 200, self.size))
        return near[near != row]

    def _stands_alone(self, row: int) -> bool:
        """Whether a row has a label or a gap that sets it off from its neighbours."""
        for column in self.labels:
            above, label, *below = map(str, column[row - 1 : row + 2].tolist())
            if label != above and label not in below:
                return True
        return any(np.isnan(c[row]) > np.isnan(c[row - 1]) for c in self.numbers)

    def is_named(self, row: int) -> bool:
        """Whether a label has a word such as `total` in it."""
        return any(_NAME.search(str(column[row]).lower()) for column in self.labels)

    def oddness(self, row: int) -> float:
        """The evidence of a label that is unlike those above, or of a gap where they have none."""
        near = slice(max(row - 200, 0), max(row - _CLOSING_ROWS, row // 2, min(row, 2)))
        near = near if row else slice(1, 200)
        odd = any(np.isnan(c[row]) and not np.isnan(c[near]).any() for c in self.numbers)
        named = False
        for column in self.labels:
            label, others = column[row], column[near].tolist()
            words = [other for other in others if isinstance(other, str)]
            if not isinstance(label, str):
                odd |= len(words) == len(others)
            elif label not in words:
                named |= bool(_NAME.fullmatch(label.lower()))
                odd |= 2 * len(set(words)) <= len(words)
                odd |= all(word[-1].isdigit() for word in words) and not label[-1].isdigit()
        return _ODD * (odd and len(self.numbers[0][near]) > 1) + _NAMED * named

    def judge(self, rows: range, block: np.ndarray, usual: np.ndarray | None = None) -> Summary:
        """The evidence that each of `rows` is a statistic of `block`, and one its sum or mean.

        The rows `usual` show how often a value occurs by chance, if `block` is too short for that.
        """
        data = self.values(block)
        chance = data if usual is None else self.values(usual)
        count = (~np.isnan(data)).sum(axis=1)
        total = np.nansum(data, axis=1)
        spreads = _spreads(data)
        sd, evidence, central = spreads[0], 0.0, False
        for row in self.values(np.array(rows)).T:
            row, slack = np.where(count > 0, row, np.nan), _rounding(row)
            exact = _is_central(row, slack, total, count, 0)
            fits = _is_central(row, slack, total, count, 1e-3)
            score = _score(chance, row, fits, np.where(exact, slack, 1e-3 * np.abs(row)))
            # A column that is constant in a group matches its mean in any row of that group.
            score *= bool((fits & ((sd > 1e-9 * np.abs(row)) | (row * count != total))).any())
            spread = 0.0
            if len(rows) > 1:
                spread = max(_score(chance, row, np.abs(row - s) <= slack, slack) for s in spreads)
            if not (score or spread or (len(rows) > 1 and _is_order_statistic(data, row, slack))):
                return Summary()
            evidence, central = evidence + max(score, spread), central or score > max(spread, 0)
        if not central:
            return Summary()
        return Summary(tuple(rows), evidence + max(map(self.oddness, rows)))


def _sum_and_count(column: np.ndarray) -> tuple[float, int]:
    total = column.sum(dtype=float)
    if np.isnan(total):
        return np.nansum(column), int(np.count_nonzero(~np.isnan(column)))
    return total, len(column)


def _spreads(data: np.ndarray) -> list[np.ndarray]:
    """Each column's standard deviation with n − 1 and with n, standard error and variance."""
    count = (~np.isnan(data)).sum(axis=1)
    mean = np.nansum(data, axis=1) / count
    variance = np.nansum((data - mean[:, None]) ** 2, axis=1) / (count - 1)
    sd = np.sqrt(variance)
    return [sd, sd * np.sqrt(1 - 1 / count), sd / np.sqrt(count), variance]


def _is_central(
    cells: np.ndarray, slack: np.ndarray, total: np.ndarray, count: np.ndarray, share: float
) -> np.ndarray:
    """Which cells are the mean, or the sum to within a `share` that rounded rows may have lost."""
    is_sum = np.abs(cells - total) <= np.maximum(slack, share * np.abs(total))
    return (is_sum | (np.abs(cells - total / count) <= slack)) & (count > 0) & np.isfinite(total)


def _may_be_central(
    cells: np.ndarray, slack: np.ndarray, total: np.ndarray, count: np.ndarray, least: float
) -> np.ndarray:
    """Which rows have a sum or mean in at `least` this share of their cells."""
    fits = _is_central(cells, slack, total, count, 1e-3).sum(axis=0)
    return (fits > 0) & (fits >= least * (~np.isnan(cells)).sum(axis=0))


def _score(data: np.ndarray, row: np.ndarray, fits: np.ndarray, slack: np.ndarray) -> float:
    """The evidence of the cells that fit, less a penalty for those that do not."""
    misses = (~fits & ~np.isnan(row)).sum()
    if not fits.any() or misses > fits.sum():
        return 0.0
    evidence = 1e-9 - _MISMATCH * misses
    for column, cell, half in zip(data[fits], row[fits], slack[fits], strict=True):
        distance = np.abs(column[~np.isnan(column)] - cell)
        if k := int(np.sqrt(len(distance))):
            # The column's density at the cell, from the k nearest values.
            reach = np.partition(distance, k - 1)[k - 1]
            chance = max(k / len(distance) * half / max(reach, half), np.mean(distance <= half))
            evidence -= np.log10(np.clip(2 * chance, 1e-15, 1))
    return max(float(evidence), 0.0)


def _is_order_statistic(data: np.ndarray, row: np.ndarray, slack: np.ndarray) -> bool:
    """Whether a row holds the columns' counts, extremes, medians or quartiles."""
    filled = ~np.isnan(row)
    if not filled.any():
        return False
    quantiles = np.nanquantile(data[filled], [0, 0.25, 0.5, 0.75, 1], axis=1)
    statistics = np.vstack([(~np.isnan(data[filled])).sum(axis=1), quantiles])
    return bool((np.abs(statistics - row[filled]) <= slack[filled]).all(axis=1).any())


def _rounding(values: np.ndarray) -> np.ndarray:
    """Half a unit of each number's last decimal. An infinity gets NaN, and so matches nothing."""
    slack = np.where(np.isinf(values), np.nan, 1e-9 * np.abs(values))
    unit = np.zeros_like(values)
    for decimals in range(7, -1, -1):
        unit[np.abs(values.round(decimals) - values) <= 1e-4 * slack] = 10.0**-decimals
    return unit / 2 + slack
