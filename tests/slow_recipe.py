"""The estimators' recipe read literally, from libraries and definitions: the oracle for it."""

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sksurv.metrics import concordance_index_censored


def clipped(train, X):
    """`X` within the bounds that `train` sets: three deviations, found without its extremes."""
    train = np.asarray(train)
    low, high = np.sort(train, axis=0)[[1, -2] if len(train) >= 20 else [0, -1]]
    for _ in range(2):
        inside = train.clip(low, high)
        low, high = inside.mean(axis=0) + np.outer([-3, 3], inside.std(axis=0))
    return np.asarray(X).clip(low, high)


def z_scores(train, X):
    inside = clipped(train, train)
    return (clipped(train, X) - inside.mean(axis=0)) / inside.std(axis=0)


def profiles(train, X, metric="cor"):
    spread = clipped(train, train).std(axis=0)
    rows = z_scores(train, X) * spread / (spread + np.quantile(spread, 0.9, method="lower"))
    if metric not in ("cor", "spearman"):
        return rows
    rows = rankdata(rows, axis=1) if metric == "spearman" else rows
    rows = rows - rows.mean(axis=1, keepdims=True)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def excess_events(y, strata=None, power=0.5):
    """Tarone and Ware's scores; with a `power` of 0, the log-rank scores."""
    time, event, excess = np.asarray(y["time"]), np.asarray(y["event"]), np.zeros(len(y))
    strata = np.zeros(len(y)) if strata is None else np.asarray(strata)
    for stratum, moment in set(zip(strata[event], time[event], strict=True)):
        at_risk = (strata == stratum) & (time >= moment)
        dies = at_risk & event & (time == moment)
        weight = (at_risk.sum() / (strata == stratum).sum()) ** power
        excess += weight * (dies - at_risk * dies.sum() / at_risk.sum())
    return excess


def cox(y, columns, strata=None):
    table = pd.DataFrame(np.column_stack(columns), y.index).add_prefix("x").join(y)
    table["stratum"] = 0 if strata is None else np.asarray(strata)
    return CoxPHFitter().fit(table, "time", "event", strata="stratum")


def cumulative_hazard(y, predictor, times, strata=None):
    """Breslow's baseline, for untied times. With `strata`, each time is one patient's."""
    strata = np.zeros(len(y)) if strata is None else np.asarray(strata)
    time, event, relative = y["time"].to_numpy(), y["event"].to_numpy(), np.exp(predictor)
    same = strata[:, None] == strata
    steps = event / (((time >= time[:, None]) & same) @ relative)
    is_past = (time <= np.asarray(times)[:, None]) & (same if strata.any() else True)
    return (is_past * steps).sum(axis=1)


def cox_snell(y, design, strata=None):
    predictor = design @ cox(y, [design], strata).params_.to_numpy()
    return y.assign(time=cumulative_hazard(y, predictor, y["time"], strata) * np.exp(predictor))


def nuisance(n, strata=None, design=None):
    levels = pd.get_dummies(np.zeros(n) if strata is None else np.asarray(strata), dtype=float)
    return levels.to_numpy() if design is None else np.column_stack([levels, design])


def residuals(values, columns):
    return values - columns @ np.linalg.lstsq(columns, values, rcond=None)[0]


def ridge(rows, outcome, unpenalised):
    free = residuals(rows, unpenalised), residuals(outcome, unpenalised)
    return Ridge(5, fit_intercept=False).fit(*free).coef_


def left_out(rows, outcome, unpenalised):
    others = ~np.eye(len(rows), dtype=bool)
    fits = [ridge(rows[kept], outcome[kept], unpenalised[kept]) for kept in others]
    return (rows * fits).sum(axis=1)


def fading_axes(rows):
    """The first 20 principal axes, each with its variance lessened by that of the 21st."""
    pca = PCA(svd_solver="full").fit(rows)
    variance = pca.explained_variance_
    floor = variance[20] if len(variance) > 20 else 0
    return pca.components_[:20].T * np.sqrt(1 - floor / variance[:20])


class Placed:
    """The training patients' `guide`, `score` and `points`; `new` gives other patients'."""

    def __init__(self, X, y, strata=None, design=None, metric="cor", guidance=1.2):
        self.X, self.metric = X, metric
        self.excess = excess_events(y if design is None else cox_snell(y, design, strata), strata)
        self.nuisance = nuisance(len(X), strata, design)
        own = profiles(X, X, metric)
        self.mean, self.size = own.mean(axis=0), np.sqrt(own.var(axis=0).sum())
        self.rows = (own - self.mean) / self.size
        self.axes = fading_axes(self.rows)
        self.components = self.rows @ self.axes
        self.guide = left_out(self.components, self.excess, self.nuisance)
        self.score = left_out(self.rows, self.excess, self.nuisance)
        pull = smoother(self.components, self.nuisance)
        self.by_chance = np.trace(pull @ pull) * residuals(self.excess, self.nuisance).var()
        strength = max((self.guide**2).sum(), self.by_chance / 2)
        squares = np.array([strength, (self.components**2).sum()]) / len(X)
        self.factors = np.sqrt(np.array([guidance, 1]) / (1 + guidance) / squares)
        self.points = self._points(self.guide, self.components)

    def _points(self, guide, components):
        return np.column_stack([guide * self.factors[0], components * self.factors[1]])

    def new(self, X):
        """Their points, and their scores."""
        rows = (profiles(self.X, X, self.metric) - self.mean) / self.size
        guide = rows @ self.axes @ ridge(self.components, self.excess, self.nuisance)
        score = rows @ ridge(self.rows, self.excess, self.nuisance)
        return self._points(guide, rows @ self.axes), score


def fuzzy_centres(points, centres, exponent=1.5):
    for _ in range(500):
        membership = (cdist(centres, points) + 1e-9) ** (-2 / (exponent - 1))
        pull = (membership / membership.sum(axis=0)) ** exponent
        centres = pull @ points / pull.sum(axis=1, keepdims=True)
    return centres


def group_means(values, labels):
    return pd.DataFrame(values).groupby(np.asarray(labels)).mean().to_numpy()


def c_index(y, risk):
    return concordance_index_censored(y["event"], y["time"], np.asarray(risk), tied_tol=0)[0]


def influences(y, risk, strata=None):
    """The C-index, and how far each patient moves it: the delta method, pair by pair."""
    time, event, risk = y["time"].to_numpy(), y["event"].to_numpy(), np.asarray(risk)
    outlives = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = event[:, None] & outlives
    if strata is not None:
        pairs &= np.equal.outer(*[np.asarray(strata)] * 2)
    credit = (np.sign(risk[:, None] - risk) + 1) / 2
    index = credit[pairs].mean()
    surplus = pairs * (credit - index) / pairs.sum()
    return index, surplus.sum(axis=0) + surplus.sum(axis=1)


def alike_in(X, parts):
    """`X` without outliers and with one scale in all `parts`, so that any of them teach it."""
    by_part = np.tanh(X / 2).groupby(np.asarray(parts))
    scores = by_part.transform(lambda own: (own - own.mean()) / own.std(ddof=0))
    return scores * np.linspace(1, 2, X.shape[1])


def smoother(rows, unpenalised):
    """What turns outcomes into the ridge's fitted values, without each patient's own share."""
    matrix = rows @ ridge(rows, np.eye(len(rows)), unpenalised).T
    return matrix - np.diag(np.diag(matrix))
