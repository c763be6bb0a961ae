"""How well subtypes hold in new patients: python benchmarks/held_out.py"""

import warnings

import cohorts
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from measuring import header, row
from scipy.cluster.hierarchy import fcluster
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import train_test_split
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import hcsnip as h
from hcsnip.kernels.logrank import logrank_scores

SPLITS = 20
UNTUNED = ("gbm", "chop", "vdv", "brca")


def observed_over_expected(labels, y):
    expected = logrank_scores(np.array(y.time, float), np.array(y.event, bool)) + y.event
    return y.event.groupby(labels).sum() / expected.groupby(labels).sum()


def one_height(X, y):
    cl = h.HCsnipper(X.T, minclus=max(5, len(X) // 20), candidates="fixed")
    if len(cl.admissible) == 0:
        return np.ones(len(X), int)
    return cl.admissible[h.surv_measure(cl.admissible, y.time, y.event).argmax()]


def unpruned(X, y, new, labels, method, r_compat=False):
    """One patient at a time is never pruned."""
    both, n = np.vstack([X, new]), len(X)
    data = both.T if r_compat else 1 - np.corrcoef(both)

    def assign(i):
        rows = [*range(n), i]
        part = data[:, rows] if r_compat else data[np.ix_(rows, rows)]
        return h.cluster_pred(
            part, labels, y.time, y.event, [n], method=method, r_compat=r_compat
        ).labels[0]

    return observed_over_expected(labels, y)[[assign(i) for i in range(n, len(both))]]


def ridge_cox(X, y, new):
    """On the principal axes, which leaves the fit as it is; the penalty is the total variance."""
    axes = np.linalg.svd(X, full_matrices=False)[2].T
    model = CoxPHSurvivalAnalysis(alpha=X.var().sum(), ties="efron")
    return model.fit((X @ axes).to_numpy(), Surv.from_arrays(y.event, y.time)).predict(
        (new @ axes).to_numpy()
    )


def one_split(X, y, seed, with_peers):
    warnings.simplefilter("ignore")
    X, new, y, new_y = train_test_split(
        X, y.astype({"event": bool}), test_size=1 / 3, random_state=seed
    )
    model, plain = h.SurvivalSnipper().fit(X, y), h.SurvivalSnipper(guidance=0).fit(X, y)
    risks = {
        "**`SurvivalSnipper()`**": model.predict_risk(new),
        "`SurvivalSnipper(guidance=0)`": plain.predict_risk(new),
    }
    X, new = ((part - X.mean()).fillna(0) for part in (X, new))
    risks["Ridge Cox on all features (scikit-survival), which gives no subtypes"] = ridge_cox(
        X, y, new
    )
    if with_peers:
        means = KMeans(3, n_init=10, random_state=seed).fit(X[plain.features_])
        risks["The same screen, then 3-means"] = observed_over_expected(means.labels_, y)[
            means.predict(new[plain.features_])
        ]
        risks["Best one-height cut by BIC, nearest centroid"] = unpruned(
            X, y, new, one_height(X, y), "centroid"
        )
        best = h.perm_test(h.HCsnipper(X.T), y.time, y.event, nperm=1).best
        risks["R's functions with `conc` put right, unpruned"] = unpruned(X, y, new, best, "conc")
        risks["R's default `conc`, unpruned"] = unpruned(X, y, new, best, "conc", r_compat=True)
    scores = {
        name: concordance_index_censored(new_y.event, new_y.time, risk)[0]
        for name, risk in risks.items()
    }
    return scores | {"clusters": model.n_clusters_}


def concordance(names, with_peers):
    results = {}
    for name in names:
        X, y = cohorts.load(name)
        results[name] = pd.DataFrame(
            Parallel(-1)(delayed(one_split)(X, y, seed, with_peers) for seed in range(SPLITS))
        )
    table = pd.concat(results)
    header("Mean held-out C", "Mean", *names)
    for method, values in (
        table.drop(columns="clusters").groupby(level=0, sort=False).mean().items()
    ):
        row(method, *(f"{value:.3f}" for value in (values.mean(), *values)))
    row(
        "Median clusters of the default",
        table.clusters.median(),
        *table.clusters.groupby(level=0, sort=False).median(),
    )


def recovery(seed, **design):
    data = h.datasets.simulate_cohort(200, 500, random_state=seed, **design)
    truth, X = data.clinical.subtype, data.X - data.X.mean()
    tree = h.HCsnipper(X.T).hc
    oracle = max(adjusted_rand_score(truth, fcluster(tree, k, "maxclust")) for k in range(2, 15))
    found = h.SurvivalSnipper().fit(data.X, data.y).labels_, one_height(X, data.y)
    return *(adjusted_rand_score(truth, labels) for labels in found), oracle


def depths():
    header(
        "Adjusted Rand index, 50 cohorts of 200",
        "`SurvivalSnipper()`",
        "One height, by BIC",
        "One height, knowing the truth",
    )
    for title, design in {
        "3 subtypes, below a split that survival ignores": {"separation": 1.5, "nuisance": 2.5},
        "4 subtypes, likewise": {"separation": 2, "nuisance": 3, "hazard_ratios": (2, 0.3, 1, 8)},
        "3 subtypes that one height does separate": {"separation": 1.5},
    }.items():
        row(
            title,
            *(
                f"{value:.2f}"
                for value in np.mean([recovery(seed, **design) for seed in range(50)], axis=0)
            ),
        )


if __name__ == "__main__":
    concordance(cohorts.SIX, with_peers=True)
    concordance(UNTUNED, with_peers=False)
    depths()
