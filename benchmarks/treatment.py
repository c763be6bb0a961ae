"""The treatment rule in simulated trials of 240: python benchmarks/treatment.py [TRIALS [ROW…]].

Survival is exponential, so every patient's true restricted mean is known. Advice, intervals and
gains are judged in new patients. The rows on real profiles need the public cohorts.
"""

import sys
import warnings
from functools import cache

import numpy as np
import pandas as pd
from cohorts import SHARED
from measuring import header, row
from sklearn.linear_model import RidgeCV

import hcsnip
from hcsnip.datasets import simulate_cohort
from hcsnip.datasets.simulated import draw_survival
from hcsnip.learning.treatment_means import pseudo_values
from hcsnip.support.outcome import Survival

N, NEW = 240, 360
RATE = np.log(2) / 60
REAL = {"expression": "multiomics/METABRIC.mrna", "mutations": "trials/OAK.mutation"}


@cache
def real(kind):
    return pd.read_csv(SHARED / f"cohorts/{REAL[kind]}.tsv.xz", sep="\t", index_col=0).T


def subtypes(hazards, ratios, separation=1.0, frailty=0.0):
    """`ratios` are arm B's hazard over arm A's. `frailty` is risk that no profile shows."""

    def draw(rng):
        data = simulate_cohort(N + NEW, 200, hazards, separation=separation, random_state=rng)
        subtype = data.clinical["subtype"].to_numpy() - 1
        risk = np.take(hazards, subtype) * np.exp(frailty * rng.standard_normal(N + NEW))
        return data.X, risk, np.take(ratios, subtype)

    return draw


def profiles(kind, ratio=1.0, prognosis=0.0, interaction=0.0):
    """Real profiles. The last two are log hazard ratios per SD of the first principal component."""

    def draw(rng):
        X = real(kind).sample(N + NEW, random_state=rng)
        axis = first_component(kind)[X.index].to_numpy()
        return X, np.exp(prognosis * axis), ratio * np.exp(interaction * axis)

    return draw


@cache
def first_component(kind):
    centred = (real(kind) - real(kind).mean()).fillna(0)
    axis = np.linalg.svd(centred, full_matrices=False)[0][:, 0]
    return pd.Series(axis / axis.std(), centred.index)


def sparse_effect(rng):
    """Five of 200 independent features set the effect, and there are no subtypes."""
    X = pd.DataFrame(rng.standard_normal((N + NEW, 200)))
    return X, np.ones(N + NEW), np.exp(X.iloc[:, :5].sum(axis=1).to_numpy() / np.sqrt(5))


NO_EFFECT = {
    "Noise": subtypes((1,), (1,)),
    "Three prognostic subtypes": subtypes((1, 3, 9), (1, 1, 1)),
    "Real expression": profiles("expression"),
    "Real mutations": profiles("mutations"),
}
ONE_BETTER = {
    "Subtypes without prognosis": subtypes((1, 1), (0.55, 0.55)),
    "Subtypes with hazards 1, 3 and 9": subtypes((1, 3, 9), (0.55,) * 3),
    "The same, blurred": subtypes((1, 3, 9), (0.55,) * 3, separation=0.4),
    "Hazards 1 and 9, and unmeasured risk": subtypes((1, 9), (0.55, 0.55), frailty=0.7),
    "Real expression, strongly prognostic": profiles("expression", 0.55, prognosis=1),
    "Real mutations, no prognosis": profiles("mutations", 0.55),
}
INTERACTION = {
    "Opposite ratios of 3": subtypes((1, 1), (3, 1 / 3)),
    "The same, with hazards 1 and 3": subtypes((1, 3), (3, 1 / 3)),
    "Ratios 3, 1 and 1/3; hazards 1, 3 and 9": subtypes((1, 3, 9), (3, 1, 1 / 3)),
    "Ratios 2, 0.5 and 0.5": subtypes((1, 1, 1), (2, 0.5, 0.5)),
    "Opposite ratios of 1.5": subtypes((1, 1), (1.5, 1 / 1.5)),
    "A gradient in real expression": profiles("expression", interaction=1),
    "Five single features, no subtypes": sparse_effect,
}


def ridge_choice(X, y, in_b, horizon):
    """Who gets B, by ridge regression of pseudo-values on the features, arm and their products."""
    scaled = ((X - X[:N].mean()) / X[:N].std().replace(0, 1)).fillna(0).to_numpy()
    times, sign = np.empty(N), np.where(in_b, 1.0, -1.0)[:, None]
    for arm in (in_b, ~in_b):
        times[arm] = pseudo_values(Survival(y.time[arm].values, y.event[arm].values), horizon)
    unpenalised = 1000  # a column this large is hardly shrunk
    design = np.hstack([unpenalised * sign, sign * scaled[:N], scaled[:N]])
    slopes = RidgeCV(np.logspace(1, 5, 17)).fit(design, times).coef_
    return unpenalised * slopes[0] + scaled[N:] @ slopes[1 : 1 + X.shape[1]] > 0


def one_trial(design, seed, with_gain):
    rng = np.random.default_rng(seed)
    X, risk, ratio = design(rng)
    in_b, rates = rng.permutation(N) % 2 == 1, RATE * np.array([risk, risk * ratio])
    y = draw_survival(np.where(in_b, rates[1, :N], rates[0, :N]), 0.3, rng).set_axis(X.index[:N])
    arm = np.where(in_b, "B", "A")
    model = hcsnip.TreatmentSelector().fit(X[:N], y, arm)
    advice, horizon, ratio = model.recommend(X[N:]), model.horizon_, ratio[N:]
    under_a, under_b = -np.expm1(-rates[:, N:] * horizon) / rates[:, N:]
    truth = under_a - under_b
    found = {
        "anyone": (model.summary().query("n_1 + n_2 > 0")["arm"] != "no preference").any(),
        "better": (advice["arm"] == np.where(truth > 0, "A", "B"))[ratio != 1].mean(),
        "worse": (advice["arm"] == np.where(truth > 0, "B", "A"))[ratio != 1].mean(),
        "interaction": model.interaction_pvalue_ <= 0.05,
        "covered": advice["rmst_low"].le(truth).mul(advice["rmst_high"].ge(truth)).mean(),
        "ratio covered": advice["ci_low"].le(1 / ratio).mul(advice["ci_high"].ge(1 / ratio)).mean(),
    }
    if not with_gain:
        return found

    def gain_of(gets_b):
        return np.where(gets_b, under_b, under_a).mean() - max(under_a.mean(), under_b.mean())

    b_is_better = model.overall_.loc["whole trial", "rmst_difference"] < 0
    gain = gain_of(np.where(advice["arm"] == "no preference", b_is_better, advice["arm"] == "B"))
    stated = model.cross_validate(X[:N], y, arm, random_state=seed, n_jobs=1).iloc[0]
    # What the interval is about: the gain over the arm that this trial finds better.
    target = gain - gain_of(b_is_better)
    return found | {
        "gain covered": stated["ci_low"] - 1e-9 <= target <= stated["ci_high"] + 1e-9,
        "supported": stated["ci_low"] > 0,
        "gain": gain,
        "ridge": gain_of(ridge_choice(X, y, in_b, horizon)),
        "possible": gain_of(truth < 0),
    }


def measure(designs, n_trials, wanted):
    """Gains, which take longest, are left out where no rule can gain, but for one such row."""
    results = {}
    for name, design in designs.items():
        if not wanted or any(word in name for word in wanted):
            with_gain = name in (*INTERACTION, "Subtypes with hazards 1, 3 and 9")
            trials = (one_trial(design, seed, with_gain) for seed in range(n_trials))
            results[name] = pd.DataFrame(trials).astype(float).mean()
            print(name, results[name].round(4).to_dict(), file=sys.stderr)
    return results


def show(title, results, columns, form="{:.1%}"):
    header(title, *columns.values())
    for name, found in results.items():
        if set(columns) <= set(found.index):
            row(name, *(form.format(found[column]) for column in columns))


def main(n_trials=500, *wanted):
    warnings.simplefilter("ignore")
    n_trials, test = int(n_trials), {"interaction": "Interaction p ≤ 0.05"}
    advised = {"better": "Advised their better arm", "worse": "Advised the worse", **test}
    show("No effect", measure(NO_EFFECT, n_trials, wanted), {"anyone": "Anyone advised", **test})
    uniform = measure(ONE_BETTER, n_trials, wanted)
    show("One arm better for all", uniform, advised)
    varying = measure(INTERACTION, n_trials, wanted)
    show("A real interaction", varying, advised | {"supported": "Gain claimed"})
    intervals = {"covered": "Patient's difference", "ratio covered": "Patient's ratio"}
    show("Coverage of 95% intervals", varying, intervals | {"gain covered": "Gain"})
    gains = {"gain": "The rule", "ridge": "Ridge regression", "possible": "The best possible"}
    show("True gain over the best single arm, in months", varying | uniform, gains, "{:z.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
