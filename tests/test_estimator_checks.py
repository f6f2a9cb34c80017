"""scikit-learn's and imbalanced-learn's own checks, over every public estimator."""

from unittest import SkipTest

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.utils.estimator_checks import estimator_checks_generator as sampler_checks
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import estimator_checks_generator

from widebench import classification, reduction, resampling, selection
from widebench.errors import InputError
from widebench.reduction.base import VARIANTS

pytestmark = pytest.mark.filterwarnings("ignore::widebench.errors.NoiseWarning")

QUICK = {"n_estimators": 25, "n_agents": 4, "n_iterations": 2, "random_state": 0}

# Where R's own behaviour breaks a check. Each of these must fail, and no other may.
TRANSFORM_REPEATS_FIT = ("check_transformer_general", "check_transformer_data_not_an_array")
OFF_CENTRE = dict.fromkeys(TRANSFORM_REPEATS_FIT, "the out-of-sample estimator moves even a training row")
EXPECTED_FAILURES = {
    **{f"{method}-rdimtools": OFF_CENTRE for method in ("LLE", "MDS", "MetricMDS", "NPE", "SNE")},
    "SLPE-rdimtools": dict.fromkeys(TRANSFORM_REPEATS_FIT, "R returns the training rows out of order"),
    "LEA-rdimtools": {
        **OFF_CENTRE,
        "check_estimators_dtypes": "R stops on duplicated rows",
        "check_positive_only_tag_during_fit": "R stops on duplicated rows, which iris has",
        "check_estimators_nan_inf": "R needs more than the check's ten rows",
        "check_fit2d_1feature": "R needs more than the check's ten rows",
    },
}


def public(module):
    for member in (getattr(module, name) for name in module.__all__):
        if isinstance(member, type) and issubclass(member, BaseEstimator):
            known = member().get_params()
            quick = member(**{name: value for name, value in QUICK.items() if name in known})
            if "variant" in known:
                yield from (
                    clone(quick).set_params(variant=v) for v in getattr(member, "_variants", VARIANTS)
                )
            else:
                yield quick


SAMPLERS, CLASSIFIERS = list(public(resampling)), list(public(classification))
ESTIMATORS = [*public(reduction), *public(selection), *SAMPLERS, *CLASSIFIERS]


def name(estimator):
    return "-".join(filter(None, [type(estimator).__name__, getattr(estimator, "variant", None)]))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=name)
def test_passes_the_libraries_own_checks(estimator):
    checks = list(estimator_checks_generator(estimator))
    if estimator in SAMPLERS:
        checks += sampler_checks(estimator)
    failures = {}
    for instance, check in checks:
        try:
            check(instance)
        except SkipTest:
            continue
        except Exception as error:
            failures[check.func.__name__] = error
    assert len(checks) > 20
    assert set(failures) == set(EXPECTED_FAILURES.get(name(estimator), ())), failures


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=name)
def test_names_a_value_that_is_not_finite(real_fold, estimator, value):
    X, y, _, _ = real_fold("Colon", 10)
    X[3, 4] = value
    with pytest.raises(ValueError, match="NaN" if np.isnan(value) else "infinit"):
        clone(estimator).fit(X, y)


@pytest.mark.parametrize("estimator", CLASSIFIERS + SAMPLERS, ids=name)
def test_names_a_lone_class(estimator):
    with pytest.raises(InputError, match="one class: tumour"):
        clone(estimator).fit(np.eye(4), ["tumour"] * 4)


def test_a_grid_search_tunes_a_pipeline_of_every_kind_of_stage(real_fold):
    X, y, X_test, y_test = real_fold("SRBCT_1", 500)
    pipeline = make_pipeline(SAMPLERS[0], selection.SVMRFE(), reduction.MMC(), CLASSIFIERS[0])
    (sampler, _), *_, (classifier, _) = pipeline.steps
    grid = {sampler: SAMPLERS, "svmrfe__n_features_to_select": [10, 40], classifier: CLASSIFIERS}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    assert search.score(X_test, y_test) > max(y_test.mean(), 1 - y_test.mean())
