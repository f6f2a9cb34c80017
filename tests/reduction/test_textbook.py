"""Each published method against scikit-learn, or else against its definition with p × p matrices."""

import numpy as np
import pytest
from scipy import linalg, optimize, stats
from scipy.spatial.distance import cdist, pdist
from scipy.special import log_softmax, softmax
from sklearn import decomposition, feature_selection, manifold, neighbors

from widebench import reduction

TOLERANCE = 1e-8


@pytest.fixture(scope="module")
def wide(three_classes):
    X, y, X_test = three_classes(90)
    return X + 0.5, y, X_test + 0.5


@pytest.fixture
def assert_projects(wide, error_up_to_sign):
    """Checks a fitted reducer's training and test rows against directions given as columns."""
    X, y, X_test = wide

    def check(model, directions):
        unit = directions / np.linalg.norm(directions, axis=0)
        expected = [(rows - X.mean(axis=0)) @ unit for rows in (X, X_test)]
        assert error_up_to_sign([model.fit_transform(X, y), model.transform(X_test)], expected) < TOLERANCE

    return check


def leading(matrix, count):
    return linalg.eigh(matrix)[1][:, ::-1][:, :count]


def neighbours_of(X, count):
    return neighbors.NearestNeighbors(n_neighbors=count).fit(X).kneighbors()[1]


def pair_scatter(X, weights):
    """½ Σ w_ij (x_i − x_j)(x_i − x_j)ᵀ."""
    gaps = X[:, None] - X
    return np.einsum("ij,ijk,ijl->kl", weights, gaps, gaps, optimize=True) / 2


def least_ratios(X, numerator, denominator, count):
    """The first generalised eigenvectors of two p × p matrices, among n/2 principal axes."""
    axes = decomposition.PCA(len(X) // 2, svd_solver="full").fit(X).components_.T
    return axes @ linalg.eigh(axes.T @ numerator @ axes, axes.T @ denominator @ axes)[1][:, :count]


def test_pca(wide, assert_projects):
    assert_projects(reduction.PCA(6), decomposition.PCA(6, svd_solver="full").fit(wide[0]).components_.T)


def test_lpe(wide, assert_projects):
    X = wide[0]
    scatter = sum(np.cov(X[members], rowvar=False) for members in neighbours_of(X, 5))
    assert_projects(reduction.LPE(6), leading(scatter, 6))


def test_pflpp(wide, assert_projects):
    X = wide[0] - wide[0].mean(axis=0)
    correlation = 1 - cdist(X, X, "correlation")
    similarity = (correlation - correlation.min()) / np.ptp(correlation)
    above = similarity > similarity.mean(axis=1)
    weights = similarity * (above & above.T & ~np.eye(len(X), dtype=bool))
    assert_projects(
        reduction.PFLPP(4), least_ratios(X, pair_scatter(X, weights), X.T * weights.sum(axis=1) @ X, 4)
    )


def test_random_projection_is_normal_and_keeps_distances(real_fold):
    X = real_fold("Colon")[0]
    model = reduction.RandomProjection(400, random_state=0).fit(X)
    assert stats.kstest(20 * model.components_.ravel(), "norm").pvalue > 0.001
    # A ratio has a standard deviation of 1/√800.
    assert pdist(model.embedding_) == pytest.approx(pdist(X), rel=5 / np.sqrt(800))


def test_fisher_score_ranks_as_the_f_test(wide):
    X, y, X_test = wide
    best_first = np.argsort(-feature_selection.f_classif(X, y)[0])[:20]
    assert np.array_equal(reduction.FisherScore(20).fit(X, y).transform(X_test), X_test[:, best_first])


def test_lsls(wide):
    X, y, _ = wide
    graph = neighbors.kneighbors_graph(X, 5).toarray()
    weights = np.maximum(graph, graph.T) * np.abs(1 - cdist(X, X, "cosine"))
    degrees = weights.sum(axis=1)
    roughness = np.diag(pair_scatter(X, np.where(y[:, None] == y, weights, -weights)))
    variance = np.diag(np.cov(X, rowvar=False, aweights=degrees, ddof=0))
    assert np.array_equal(reduction.LSLS(20).fit(X, y).selected_, np.argsort(roughness / variance)[:20])


def test_lfda(wide, assert_projects):
    X, y, _ = wide
    distances, n, sizes = cdist(X, X), len(X), np.bincount(y)[y]
    reach = distances[np.arange(n), neighbours_of(X, 7)[:, -1]]
    affinity, same = np.exp(-(distances**2) / np.outer(reach, reach)), y[:, None] == y
    within = pair_scatter(X, np.where(same, affinity / sizes, 0))
    between = pair_scatter(X, np.where(same, affinity * (1 / n - 1 / sizes), 1 / n))
    assert_projects(reduction.LFDA(4), least_ratios(X, -between, within, 4))


def test_mmc_keeps_the_directions_of_positive_margin(wide, assert_projects):
    X, y, _ = wide
    within = sum(np.mean(y == c) * np.cov(X[y == c], rowvar=False, ddof=0) for c in range(3))
    margin = np.cov(X, rowvar=False, ddof=0) - 2 * within
    assert_projects(
        reduction.MMC(variant="textbook"), leading(margin, (linalg.eigvalsh(margin) > 1e-9).sum())
    )


def test_save(wide, assert_projects):
    X, y, _ = wide
    pca = decomposition.PCA(np.bincount(y).min() - 1, whiten=True, svd_solver="full").fit(X)
    gaps = [np.eye(pca.n_components_) - np.cov(pca.transform(X[y == c]), rowvar=False) for c in range(3)]
    departure = sum(np.mean(y == c) * gap @ gap for c, gap in enumerate(gaps))
    assert_projects(
        reduction.SAVE(4), pca.components_.T / np.sqrt(pca.explained_variance_) @ leading(departure, 4)
    )


def test_slpe(wide, assert_projects):
    X, y = wide[0] - wide[0].mean(axis=0), wide[1]
    weights = (y[:, None] == y) & ~np.eye(len(y), dtype=bool)
    assert_projects(
        reduction.SLPE(), least_ratios(X, pair_scatter(X, weights), X.T * weights.sum(axis=1) @ X, 2)
    )


@pytest.mark.parametrize("method", [reduction.NPE, reduction.LEA])
def test_npe_and_lea(wide, assert_projects, method):
    X = wide[0] - wide[0].mean(axis=0)
    unexplained = X - manifold._locally_linear.barycenter_kneighbors_graph(X, 5) @ X
    assert_projects(method(4), least_ratios(X, unexplained.T @ unexplained, X.T @ X, 4))


def test_mds(wide, error_up_to_sign):
    squares = cdist(wide[0], wide[0], "sqeuclidean")
    expected = decomposition.KernelPCA(6, kernel="precomputed", eigen_solver="dense").fit_transform(
        -squares / 2
    )
    assert error_up_to_sign([reduction.MDS(6).fit_transform(wide[0])], [expected]) < TOLERANCE


def test_metric_mds_is_an_iterate_of_smacof_near_its_limit(wide):
    X = wide[0]
    found, points, stresses, gaps = (
        reduction.MetricMDS(3).fit_transform(X),
        reduction.MDS(3).fit_transform(X),
        [],
        [],
    )
    for _ in range(300):
        points = manifold.smacof(cdist(X, X), init=points, n_init=1, max_iter=1)[0]
        stresses.append(((pdist(points) - pdist(X)) ** 2).sum())
        gaps.append(np.abs(points - found).max())
    assert min(gaps) < TOLERANCE
    assert stresses[np.argmin(gaps)] == pytest.approx(stresses[-1], rel=1e-4)


def test_lle(wide, error_up_to_sign):
    X = wide[0]
    expected = manifold.locally_linear_embedding(X, n_neighbors=5, n_components=4, eigen_solver="dense")[0]
    assert error_up_to_sign([reduction.LLE(4).fit_transform(X)], [np.sqrt(len(X)) * expected]) < TOLERANCE


def test_sne_ends_within_a_hundredth_of_a_local_minimum(wide):
    X = wide[0]
    others = ~np.eye(len(X), dtype=bool)

    def closeness(rows):
        return -cdist(rows, rows, "sqeuclidean")[others].reshape(len(X), -1)

    def calibrated(row):
        def excess(precision):
            return stats.entropy(softmax(precision * row)) - np.log((len(X) - 1) / 3)

        return softmax(optimize.brentq(excess, 1e-6, 100) * row)

    wanted = np.array([calibrated(row) for row in closeness(X)])

    def divergence(points):
        return np.sum(wanted * (np.log(wanted) - log_softmax(closeness(points.reshape(-1, 2)), axis=1)))

    found = reduction.SNE(2).fit_transform(X).ravel()
    assert divergence(found) == pytest.approx(
        optimize.minimize(divergence, found, method="L-BFGS-B").fun, rel=0.01
    )


def test_out_of_sample_is_a_regression_on_the_neighbours_components(wide):
    X, _, X_test = wide
    embedding, expected = np.random.default_rng(0).normal(size=(len(X), 3)), []
    for row, members in zip(X_test, cdist(X_test, X).argsort(axis=1)[:, :5], strict=True):
        pca = decomposition.PCA(3, svd_solver="full").fit(X[members])
        slopes = np.linalg.lstsq(pca.transform(X[members]), embedding[members])[0]
        expected.append(embedding[members].mean(axis=0) + pca.transform([row])[0] @ slopes)
    model = reduction.OutOfSample().fit(X, embedding)
    assert model.transform(X_test) == pytest.approx(np.array(expected), abs=TOLERANCE)
    assert np.array_equal(model.transform(X), embedding)
