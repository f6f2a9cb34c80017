"""Ten ports, written from each method's mathematics, for planted_faults.py to plant its faults in."""

import numpy as np
from scipy import stats


def _groups(x, g):
    """Values and group codes, from a list of samples or from values and labels."""
    if isinstance(x, list | dict):
        samples = list(x.values()) if isinstance(x, dict) else x
        x, g = np.concatenate(samples), np.repeat(np.arange(len(samples)), list(map(len, samples)))
    labels = np.asarray(g, object)
    known = ~np.isnan(np.asarray(x, float)) & (labels == labels)
    return np.asarray(x, float)[known], np.unique(labels[known], return_inverse=True)[1]


def _one_of(given, *choices):
    return next(choice for choice in choices if choice.startswith(given))


def t_test(x, y=None, alternative="two.sided", mu=0, paired=False, var_equal=False, conf_level=0.95):
    alternative = _one_of(alternative, "two.sided", "less", "greater")
    if paired:
        x, y = x - y, None
    first = x[~np.isnan(x)]
    if y is None:
        means = first.mean()
        shift = means
        freedom = len(first) - 1
        error = first.std(ddof=1) / np.sqrt(len(first))
    else:
        second = y[~np.isnan(y)]
        sizes = np.array([len(first), len(second)])
        means = np.array([first.mean(), second.mean()])
        shift = means[0] - means[1]
        variances = np.array([first.var(ddof=1), second.var(ddof=1)])
        if var_equal:
            freedom = sizes.sum() - 2
            pooled = np.nansum((sizes - 1) * variances) / freedom
            error = np.sqrt(pooled * (1 / sizes).sum())
        else:
            shares = variances / sizes
            error = np.sqrt(shares.sum())
            freedom = shares.sum() ** 2 / (shares**2 / (sizes - 1)).sum()
    t = (shift - mu) / error
    if alternative == "two.sided":
        p = 2 * stats.t.sf(abs(t), freedom)
        reach = stats.t.ppf((1 + conf_level) / 2, freedom) * error
        interval = [shift - reach, shift + reach]
    else:
        reach = stats.t.ppf(conf_level, freedom) * error
        p = stats.t.cdf(t, freedom) if alternative == "less" else stats.t.sf(t, freedom)
        interval = [-np.inf, shift + reach] if alternative == "less" else [shift - reach, np.inf]
    result = {"statistic": t, "parameter": freedom, "p_value": p, "conf_int": interval, "estimate": means}
    return result | {"null_value": mu, "stderr": error}


def p_adjust(p, method="holm", n=None):
    method = _one_of(method, "holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none")
    if method == "hommel":
        raise NotImplementedError("Hommel's method")
    adjusted = np.array(p, float)
    known = ~np.isnan(adjusted)
    count = known.sum() if n is None else n
    if method == "none" or count <= 1:
        return adjusted
    order = np.argsort(adjusted[known], kind="stable")
    ascending = adjusted[known][order]
    rank = np.arange(1, len(ascending) + 1)
    if method == "bonferroni":
        bounds = count * ascending
    elif method == "holm":
        bounds = np.maximum.accumulate((count - rank + 1) * ascending)
    elif method == "hochberg":
        bounds = np.minimum.accumulate(((count - rank + 1) * ascending)[::-1])[::-1]
    else:
        harmonic = (1 / np.arange(1, count + 1)).sum() if method == "BY" else 1
        bounds = np.minimum.accumulate((harmonic * count / rank * ascending)[::-1])[::-1]
    in_place = np.empty_like(bounds)
    in_place[order] = np.minimum(bounds, 1)
    adjusted[known] = in_place
    return adjusted


def kruskal_test(x, g=None):
    values, codes = _groups(x, g)
    total = len(values)
    ranks = stats.rankdata(values)
    sizes = np.bincount(codes)
    sums = np.bincount(codes, ranks)
    between = (sums**2 / sizes).sum()
    tied = np.unique(values, return_counts=True)[1]
    correction = 1 - (tied**3 - tied).sum() / (total**3 - total)
    h = (12 * between / (total * (total + 1)) - 3 * (total + 1)) / correction
    freedom = len(sizes) - 1
    p = stats.chi2.sf(h, freedom)
    return {"statistic": h, "parameter": freedom, "p_value": p}


def fligner_test(x, g=None):
    values, codes = _groups(x, g)
    sizes = np.bincount(codes)
    centres = np.array([np.median(values[codes == code]) for code in range(len(sizes))])
    residuals = values - centres[codes]
    ranks = stats.rankdata(np.abs(residuals))
    scores = stats.norm.ppf(0.5 + ranks / (2 * (len(values) + 1)))
    means = np.bincount(codes, scores) / sizes
    variance = scores.var(ddof=1)
    statistic = (sizes * (means - scores.mean()) ** 2).sum() / variance
    freedom = len(sizes) - 1
    p = stats.chi2.sf(statistic, freedom)
    return {"statistic": statistic, "parameter": freedom, "p_value": p}


def mood_test(x, y, alternative="two.sided"):
    first, second = x[np.isfinite(x)], y[np.isfinite(y)]
    m, n = len(first), len(second)
    total = m + n
    pooled = np.concatenate([first, second])
    # Tied values share the mean of their scores (Mielke, 1967).
    untied = (np.arange(1, total + 1) - (total + 1) / 2) ** 2
    _, place, counts = np.unique(pooled, return_inverse=True, return_counts=True)
    shared = np.add.reduceat(untied, np.cumsum(counts) - counts) / counts
    scores = shared[place]
    observed = scores[:m].sum()
    expected = m * (total**2 - 1) / 12
    variance = m * n / total * scores.var(ddof=1)
    z = (observed - expected) / np.sqrt(variance)
    below, above = stats.norm.cdf(z), stats.norm.sf(z)
    p = {"t": 2 * min(below, above), "l": below, "g": above}[alternative[0]]
    return {"statistic": z, "p_value": p}


def cov_wt(x, wt=None, cor=False, center=True, method="unbiased"):
    data = np.asarray(x, float)
    rows = len(data)
    weights = np.full(rows, 1 / rows) if wt is None else wt / wt.sum()
    middle = center
    if isinstance(center, bool):
        middle = weights @ data if center else 0
    deviations = data - middle
    scatter = deviations.T @ (weights[:, None] * deviations)
    covariance = scatter / (1 - weights @ weights) if method == "unbiased" else scatter
    result = {"cov": covariance, "center": middle, "n_obs": rows, "wt": weights}
    if cor:
        spread = np.sqrt(np.diag(covariance))
        correlation = covariance / np.outer(spread, spread)
        result["cor"] = correlation
    return result


def medpolish(x, eps=0.01, maxiter=10, trace_iter=True, na_rm=False):
    median = np.nanmedian if na_rm else np.median
    residuals = np.array(x, float)
    overall, rows, columns = 0.0, np.zeros(residuals.shape[0]), np.zeros(residuals.shape[1])
    previous = 0.0
    for _ in range(maxiter):
        row_medians = median(residuals, axis=1)
        residuals = residuals - row_medians[:, None]
        rows = rows + row_medians
        common = median(columns)
        columns, overall = columns - common, overall + common
        column_medians = median(residuals, axis=0)
        residuals = residuals - column_medians
        columns = columns + column_medians
        common = median(rows)
        rows, overall = rows - common, overall + common
        size = np.nansum(np.abs(residuals))
        if size == 0 or abs(size - previous) < eps * size:
            break
        previous = size
    return {"overall": overall, "row": rows, "col": columns, "residuals": residuals}


# For each kernel: the power of 1 - u², and its canonical bandwidth.
_KERNELS = {
    "normal": (None, (4 * np.pi) ** -0.1),
    "box": (0, 4.5**0.2),
    "epanech": (1, 15**0.2),
    "biweight": (2, 35**0.2),
    "triweight": (3, (9450 / 143) ** 0.2),
}


def bkde(x, kernel="normal", canonical=False, bandwidth=None, gridsize=401, range_x=None, truncate=True):
    power, unit = _KERNELS[_one_of(kernel, *_KERNELS)]
    if bandwidth is None:
        width = unit * (243 / (35 * len(x))) ** 0.2 * x.std(ddof=1)
    else:
        width = unit * bandwidth if canonical else bandwidth
    support = 4 if power is None else 1
    low, high = (x.min() - support * width, x.max() + support * width) if range_x is None else range_x
    grid = np.linspace(low, high, gridsize)
    step = (high - low) / (gridsize - 1)
    position = (x - low) / step if truncate else np.clip((x - low) / step, 0, gridsize - 1)
    position = position[(position >= 0) & (position < gridsize - 1 + (not truncate))]
    left = np.floor(position).astype(int)
    share = position - left
    counts = (np.bincount(left, 1 - share, gridsize + 1) + np.bincount(left + 1, share, gridsize + 1))[:-1]
    reach = min(int(support * width / step), gridsize)
    u = np.arange(-reach, reach + 1) * step / width
    shape = np.exp(-(u**2) / 2) if power is None else (1 - u**2) ** power
    weights = shape / (shape.sum() * step * len(x))
    density = np.convolve(counts, weights)[reach : reach + gridsize]
    return {"x": grid, "y": density}


def _reference_width(x):
    lower, upper = np.quantile(x, [0.25, 0.75])
    spread = min(x.std(ddof=1), (upper - lower) / 1.34)
    return 1.06 * spread * len(x) ** -0.2


def kde2d(x, y, h=None, n=25, lims=None):
    count = len(x)
    limits = [x.min(), x.max(), y.min(), y.max()] if lims is None else lims
    across, up = np.broadcast_to(n, 2).astype(int)
    grid_x = np.linspace(limits[0], limits[1], across)
    grid_y = np.linspace(limits[2], limits[3], up)
    # MASS's h is four standard deviations of the kernel.
    widths = np.array([_reference_width(x), _reference_width(y)]) if h is None else np.broadcast_to(h, 2) / 4
    from_x = (grid_x[:, None] - x) / widths[0]
    from_y = (grid_y[:, None] - y) / widths[1]
    total = stats.norm.pdf(from_x) @ stats.norm.pdf(from_y).T
    density = total / (count * widths.prod())
    return {"x": grid_x, "y": grid_y, "z": density}


def hubers(y, k=1.5, mu=None, s=None, initmu=None, tol=1e-6):
    """Huber's proposal 2, for at most the 30 steps that MASS takes."""
    values = y[~np.isnan(y)]
    freedom = len(values) - (mu is None)
    location = mu if mu is not None else np.median(values) if initmu is None else initmu
    scale = s if s is not None else 1.4826 * np.median(np.abs(values - np.median(values)))
    inside = 2 * stats.norm.cdf(k) - 1
    consistency = inside + k**2 * (1 - inside) - 2 * k * stats.norm.pdf(k)
    for _ in range(30 if scale else 0):
        clipped = np.clip(values, location - k * scale, location + k * scale)
        new_location = clipped.mean() if mu is None else mu
        variance = ((clipped - new_location) ** 2).sum() / freedom
        new_scale = np.sqrt(variance / consistency) if s is None else s
        if max(abs(new_location - location), abs(new_scale - scale)) < tol * scale:
            break
        location, scale = new_location, new_scale
    return {"mu": location, "s": scale}
