"""Which items of two reporting guidelines a report answers, and which only the author can."""

import pandas as pd

from widebench.report.page import Block, Table, Text

_TRIPOD, _DOME = "TRIPOD+AI", "DOME"
# The guideline, its item, what the results give, and what is left to the author.
_ITEMS = (
    (_TRIPOD, "1–4 title, abstract, background, objectives", "", "all"),
    (_TRIPOD, "5, 6 data sources, dates, participants", "", "all"),
    (
        _TRIPOD,
        "7 data preparation",
        "What was read; methods.txt",
        "all that was done before the table was saved",
    ),
    (_TRIPOD, "8 outcome", "the classes and their sizes", "its definition, and who assessed it how"),
    (_TRIPOD, "9 predictors", "signature.csv; how they were selected", "how and when they were measured"),
    (_TRIPOD, "10 sample size", "the numbers of samples and groups", "why that size"),
    (_TRIPOD, "11 missing data", "how many cells, and how they were filled", "why they are missing"),
    (_TRIPOD, "12 analytical methods", "methods.txt; run.json", "differences between centres"),
    (_TRIPOD, "13 class imbalance", "any resampling or class weights; the calibration", ""),
    (_TRIPOD, "14 fairness", "", "all"),
    (_TRIPOD, "15 model output", "a class and calibrated probabilities", "why a threshold suits the use"),
    (
        _TRIPOD,
        "16 training against evaluation data",
        "the features' shift, by predict",
        "setting and eligibility",
    ),
    (_TRIPOD, "17–19 ethics, open science, patients' involvement", "the software's versions", "all else"),
    (
        _TRIPOD,
        "20, 21 participants and events",
        "the samples read and left out",
        "their flow and characteristics",
    ),
    (_TRIPOD, "22 model specification", "pipeline.zip; model.csv for a linear model", "where to get them"),
    (
        _TRIPOD,
        "23 performance",
        "scores with intervals; calibration and net benefit, by predict",
        "subgroups",
    ),
    (_TRIPOD, "24 model updating", "whether --adapt or --threshold was used", "any other change"),
    (_TRIPOD, "25–27 interpretation, limitations, usability", "the warnings", "all else"),
    (
        _DOME,
        "data: provenance, availability",
        "the numbers of samples in each class",
        "the source, and access",
    ),
    (
        _DOME,
        "data: splits, redundancy",
        "out_of_fold.csv; checks for related samples",
        "relations not in the table",
    ),
    (_DOME, "optimisation: algorithm, encoding, parameters, features", "methods.txt; run.json", ""),
    (
        _DOME,
        "optimisation: fitting, regularisation",
        "the correction for the winner's luck",
        "earlier tries on these data",
    ),
    (_DOME, "optimisation: meta-predictions", "", "whether a feature is another model's output"),
    (
        _DOME,
        "model: interpretability, output, time, software",
        "signature.csv; run.json",
        "where the model is kept",
    ),
    (_DOME, "evaluation: method, measures, confidence", "cross-validation; another cohort, by predict", ""),
    (_DOME, "evaluation: comparison", "leaderboard.csv; the covariates alone, if any", "published methods"),
)


def checklist() -> list[Block]:
    return [
        Text(
            "Journals ask for TRIPOD+AI (Collins et al., BMJ 385, e078378, 2024) for a clinical prediction "
            "model, and for DOME (Walsh et al., Nature Methods 18, 1122, 2021) for machine learning in "
            "biology. The results of compare and predict cover the analysis. Left to the author are above "
            "all the source of the samples, the definition of the outcome, the reason for the sample size, "
            "fairness, ethics and the interpretation. The table is a guide, and no substitute for their own "
            "checklists."
        ),
        Table(
            "checklist",
            pd.DataFrame(_ITEMS, columns=["guideline", "item", "in_the_results", "left_to_the_author"]),
            "The guidelines' items.",
            folded=True,
        ),
    ]
