"""Are the two sides' downstream scores practically equivalent?"""

import numpy as np
import pandas as pd

from widebench.evaluation.bayes import within_task
from widebench.parity.evidence import Evidence
from widebench.parity.subjects import Subject

ALL_CLASSIFIERS = "mean"
COLUMNS = ["method", "classifier", "folds", "port_mcc", "r_mcc", "p_equivalent"]


def equivalence(subject: Subject, evidence: Evidence) -> pd.DataFrame:
    """baycomp's correlated t test on the MCC of each classifier that follows a method, and on their mean."""
    trials = [
        trial
        for trial in evidence.trials(subject)
        if trial.probe.gated and evidence.port[trial].downstream and evidence.r[trial].downstream
    ]
    ours, theirs = evidence.scores(evidence.port, trials).align(evidence.scores(evidence.r, trials), "inner")
    both = ours.notna() & theirs.notna()
    ours, theirs = ours.where(both), theirs.where(both)
    if ours.shape[1] > 1:
        ours, theirs = (side.assign(**{ALL_CLASSIFIERS: side.mean(axis=1)}) for side in (ours, theirs))
    rows = []
    for classifier in ours:
        port, in_r = ours[classifier].dropna(), theirs[classifier].dropna()
        probability = _p_equivalent(port, in_r)
        rows.append((subject.id, classifier, len(port), port.mean(), in_r.mean(), probability))
    return pd.DataFrame(rows, columns=COLUMNS)


def _p_equivalent(port: pd.Series, in_r: pd.Series) -> float:
    if len(port) < 2:
        return np.nan
    # Every fold counts as half of a 2-fold repeat. That overstates the correlation between tasks' folds.
    return within_task(port, in_r, ("port", "R"), len(port) / 2).p_equivalent
