"""Columns that are read as features but are unlike the rest, such as an age among genes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from widebench.comparison.confounding import share_told
from widebench.comparison.question import TableQuestion
from widebench.comparison.reference import moments
from widebench.comparison.transforms import LOG_CPM
from widebench.data.readers.names import some
from widebench.data.readers.notes import Caution
from widebench.numerics.arrays import Floats, Mask

_FEWEST = 8  # features, to speak of a rest
_WIDE = 50  # features, among which a clinical word is out of place
_USUAL = 0.75  # the share of the columns that makes a trait the rule
_MOST_ODD = 30
_FAR = 4  # robust deviations
_ABOUT_THE_SAMPLE = re.compile(
    r"(age|sex|gender|bmi|weight|height|stage|grade|smok(er|ing)|rin|pmi|"
    r"(?P<technical>batch|plate|lane|run|site|cent(er|re)|chip|slide|flowcell))"
    r"([ _.-]?(id|no|number|years|at.*))?",
    re.I,
)


def unlike_columns(question: TableQuestion) -> Iterator[str]:
    """A warning if such a column follows the class or is taken for a count; else a plain note."""
    table = question.table
    odd = np.flatnonzero(_unlike(table.X, table.feature_names, table.reading.turned))
    if not len(odd):
        return
    names = [table.feature_names[j] for j in odd]
    telling = [
        name
        for j, name in zip(odd, names, strict=True)
        if share_told(list(map(str, table.X[:, j])), question.task.y)
    ]
    effect = f", and the class can be predicted from {some(telling)}" * bool(telling)
    effect += ". Counts per million divide such a column by the sample's total" * (
        question.transform == LOG_CPM
    )
    note = Caution(
        "unlike columns",
        f"in {table.name}, {some(names, 8)} {'is' if len(names) == 1 else 'are'} unlike the other "
        f"features{effect}. Give a fact about the subject to --covariates, and leave out one about the "
        "measurement with --exclude.",
    )
    yield note if effect else note.sentence


def _unlike(X: Floats, names: Sequence[str], turned: bool) -> Mask:
    """Odd in both name and values, or named as a fact about the sample."""
    found = [_ABOUT_THE_SAMPLE.fullmatch(name) for name in names]
    odd_names = _odd_names(names) if len(names) >= _FEWEST else np.zeros(len(names), bool)
    genes = np.mean([name.isupper() for name in names]) > _USUAL  # among which AGE or RIN may be one
    named = np.array(
        [
            bool(
                each and (each["technical"] or odd or len(names) >= _WIDE) and not (genes and name.isupper())
            )
            for each, odd, name in zip(found, odd_names, names, strict=True)
        ]
    )
    if turned or not odd_names.any():  # a list of features in rows seldom holds anything else
        return named
    return named | (odd_names & _odd_values(X))


def _odd_names(names: Sequence[str]) -> Mask:
    """The few that lack a pattern which most have: a numbered stem, a beginning, digits, or capitals only."""
    odd = np.zeros(len(names), bool)
    stems = [name.partition("__")[0] for name in names]
    for traits in (
        [re.sub(r"\d+", "#", stem) for stem in stems],
        [stem[:3] for stem in stems],
        [bool(re.search(r"\d", stem)) or None for stem in stems],
        [re.sub(r"\dorf", "", stem).isupper() or None for stem in stems],
    ):
        usual, count = Counter(traits).most_common(1)[0]
        if usual is not None and count >= max(_USUAL * len(names), len(names) - _MOST_ODD):
            odd |= [trait != usual for trait in traits]
    return odd


def _odd_values(X: Floats) -> Mask:
    """In being whole numbers, in having few values or negative ones, or in size or variation."""
    ordered = np.sort(X, axis=0)
    odd = np.zeros(X.shape[1], bool)
    for trait in (
        np.nansum(X % 1, axis=0) == 0,
        (np.diff(ordered, axis=0) > 0).sum(axis=0) < 2,
        ordered[0] < 0,
    ):
        odd |= trait != (trait.mean() > 0.5) if abs(trait.mean() - 0.5) >= _USUAL - 0.5 else False
    sizes, spreads = moments(np.abs(X))[0], moments(X)[1]
    for measure in (np.log(sizes), np.log(spreads / sizes)):
        distances = np.abs(measure - np.median(measure))
        odd |= distances > max(_FAR * 1.5 * np.median(distances), np.log(2))
    return odd
