"""The errors for each class, of cross-validated predictions or of another cohort's."""

from collections.abc import Sequence

import pandas as pd

from widebench.evaluation.intervals import Interval, Uncertainty

CLASS_HEADERS = {
    "false_negatives": "missed",
    "false_positives": "wrongly called so",
    **{
        f"{rate}_{end}": f"{rate} {word}"
        for rate in ("sensitivity", "specificity")
        for end, word in (("low", "from"), ("high", "to"))
    },
    **{
        f"{rate}{end}": rate.upper() + word
        for rate in ("ppv", "npv")
        for end, word in (("", ""), ("_low", " from"), ("_high", " to"))
    },
}


def limits(name: str, interval: Interval) -> dict[str, float]:
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}


def per_class(uncertainty: Uncertainty, names: Sequence[str]) -> pd.DataFrame:
    """Counts may name a last class more than ``names`` does, for samples that got no prediction."""
    counts, rows = uncertainty.counts, []
    for code, name in enumerate(names):
        sensitivity, specificity = uncertainty.rates(code)
        rows.append(
            {
                "class": name,
                "samples": round(counts[code].sum()),
                "false_negatives": counts[code].sum() - counts[code, code],
                "false_positives": counts[:, code].sum() - counts[code, code],
                **limits("sensitivity", sensitivity),
                **limits("specificity", specificity),
            }
        )
    return _whole(pd.DataFrame(rows), ["false_negatives", "false_positives"])


def predictive_values(uncertainty: Uncertainty, n_classes: int) -> pd.DataFrame:
    pairs = map(uncertainty.predictive_values, range(n_classes))
    return pd.DataFrame([limits("ppv", positive) | limits("npv", negative) for positive, negative in pairs])


def confusion_table(uncertainty: Uncertainty, names: Sequence[str]) -> pd.DataFrame:
    """A row per true class, and a column ``called_<class>`` per prediction."""
    called = [f"called_{name}" for name in names]
    frame = pd.DataFrame(uncertainty.counts, columns=called)
    frame.insert(0, "class", list(names))
    return _whole(frame, called)


def _whole(frame: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Counts are shown as such, unless they are means over repeats that disagree."""
    frame[columns] = frame[columns].round(8)
    return frame if (frame[columns] % 1).any(axis=None) else frame.astype(dict.fromkeys(columns, int))
