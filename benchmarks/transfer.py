"""Models on other platforms and on panels: transfer.py [refusals] [shifts] [adapt] [mixes] ...

It needs the scoreboard and its cohorts, in the folder that HCSNIP_SHARED names.
"""

import sys
import time
import warnings
from collections.abc import Iterator
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from cohorts import SHARED

import hcsnip

sys.path.insert(0, str(SHARED / "cohorts"))
import scoreboard

rng = np.random.default_rng(0)


@cache
def cohorts() -> dict[str, Any]:
    return {name: (X, y) for name, X, y in scoreboard.single_cohorts()}


@cache
def studies(disease: str) -> dict[str, Any]:
    folder = scoreboard.HERE / disease
    return {name: scoreboard.study(folder, name) for name in scoreboard.names_in(folder)}


def fits(count: int, most: int | None = None) -> Iterator[tuple[Any, ...]]:
    """A cohort's name, a model, its training profiles, and the held-out profiles and outcomes."""
    for name, (X, y) in cohorts().items():
        for train, test in scoreboard.splits(len(X), count):
            model = hcsnip.SurvivalSnipper().fit(X.iloc[train[:most]], y.iloc[train[:most]])
            yield name, model, X.iloc[train[:most]], X.iloc[test], y.iloc[test]


def is_refused(model: Any, X: pd.DataFrame) -> bool:
    try:
        model.predict(X)
    except hcsnip.InputError:
        return True
    return False


def show(rows: list[dict[str, Any]], *by: str) -> None:
    table = pd.DataFrame(rows).groupby(list(by), sort=False).mean(numeric_only=True)
    print(table.round(3).to_string(), table.mean().round(3).to_dict(), sep="\n", flush=True)


def drawn(X: pd.DataFrame, n: int) -> pd.DataFrame:
    return X.iloc[rng.choice(len(X), n, replace=n > len(X))]


def shifted(model: Any, known: pd.DataFrame, X: pd.DataFrame, shift: Any) -> pd.DataFrame:
    """Each feature moved by so many training deviations, on the logarithmic scale if need be."""
    if model.log_transformed_:
        return X * 2 ** (shift * np.log2(known + 1).std().fillna(0))
    return X + shift * known.std().fillna(0)


def refusals() -> None:
    """The share of sound batches that are refused."""
    rows = []
    for most in (None, 30):
        for name, model, known, new, _ in fits(2, most):
            row = {"training": most or "all", "cohort": name, "own": is_refused(model, known)}
            row["third"] = is_refused(model, new)
            for n in (1, 2, 5, 10):
                row[n] = np.mean([is_refused(model, drawn(new, n)) for _ in range(15)])
            row[1000] = is_refused(model, drawn(new, 1000))
            labels = model.model_.subtypes[0].assign(model.model_.summarise(new, False).summaries)
            row["pure"] = np.mean([is_refused(model, new[labels == k]) for k in set(labels)])
            rows.append(row)
    show(rows, "training", "cohort")
    for disease in ("lung", "pancreas", "glioma"):
        parts = studies(disease)
        X, y = (pd.concat({n: part[i] for n, part in parts.items()}, join="inner") for i in (0, 1))
        batch, is_known = X.index.get_level_values(0).to_numpy(), np.arange(len(X)) % 3 > 0
        X.index = y.index = X.index.map("/".join)
        model = hcsnip.SurvivalSnipper().fit(X[is_known], y[is_known], batch=batch[is_known])
        groups = [X[(batch == n) & (is_known == k)] for n in parts for k in (True, False)] + [X]
        print(disease, "pooled:", sum(is_refused(model, own) for own in groups), "of", len(groups))


def shifts() -> None:
    """The share of batches that are refused after a shift of one deviation in each feature."""
    rows = []
    for name, model, known, new, _ in fits(1):
        for kind in ("random signs", "all alike"):
            row = {"shift": kind, "cohort": name}
            for n in (1, 2, 5, 10, "third"):
                signs = rng.choice([-1, 1], (6, new.shape[1] if kind == "random signs" else 1))
                batches = [
                    shifted(model, known, new if n == "third" else drawn(new, n), own.squeeze())
                    for own in signs
                ]
                row[n] = np.mean([is_refused(model, batch) for batch in batches])
            rows.append(row)
    show(rows, "shift", "cohort")
    for disease in ("pancreas", "glioma"):
        parts = studies(disease)
        models = {name: hcsnip.SurvivalSnipper().fit(*part) for name, part in parts.items()}
        pairs = list(permutations(parts, 2))
        passed = [(a, b) for a, b in pairs if not is_refused(models[a], parts[b][0])]
        ran = sum(not is_refused(models[a].adapt(parts[b][0]), parts[b][0]) for a, b in pairs)
        print(f"{disease}: of {len(pairs)} pairs, {ran} run when adapted; not refused:", passed)


def adapt() -> None:
    """Held-out agreement with the full model, beside the expected one, on a simulated platform."""
    rows = []
    for _, model, known, new, _ in fits(2):
        labels, score = np.asarray(model.predict(new)), np.asarray(model.risk_score(new))
        for is_shifted, share, n in [
            (0, 0.45, 30),
            (1, 1, 10),
            (1, 1, 30),
            (1, 0.45, 10),
            (1, 0.45, 30),
        ]:
            moved = shifted(model, known, new, is_shifted * rng.normal(0, 1.5, new.shape[1]))
            moved = moved[model.features_.to_series().sample(frac=share, random_state=rng)]
            row = {"shifted": is_shifted, "features": share, "reference": n}
            try:
                local = model.adapt(moved[:n])
                rest = slice(n if len(new) > n + 15 else 0, None)
                found = local.margins(moved[rest])
            except hcsnip.InputError as error:
                print(error)
                continue
            row["expected"] = local.expected_agreement_
            row["found"] = np.mean(found["cluster"] == labels[rest])
            row["error"] = abs(row["expected"] - row["found"])
            row["score spread"] = found["risk_score"].std(ddof=0) / score[rest].std()
            rows.append(row)
    show(rows, "shifted", "features", "reference")


def mixes() -> None:
    """Agreement after adapting to patients of the lower-risk subtypes only."""
    rows = []
    for name, model, known, new, _ in fits(2):
        labels = np.asarray(model.predict(new))
        is_low = labels <= np.sort(labels)[max(11, len(labels) // 4)]
        row = {"cohort": name}
        for size in (0, 0.5, 1, 3):
            moved = shifted(model, known, new[is_low], rng.normal(0, size, new.shape[1]))
            row[size] = np.mean(model.predict(moved, recenter=True) == labels[is_low])
        rows.append(row)
    show(rows, "cohort")


def gaps() -> None:
    """The share of labels that change when values are blanked, and of patients then refused."""
    rows = []
    for _, model, _, new, _ in fits(1):
        labels = np.asarray(model.predict(new))
        for share in (0.1, 0.2, 0.35, 0.5, 0.71):
            blanked, found = new.mask(rng.random(new.shape) < share), []
            for i in range(30):
                one = blanked[i : i + 1]
                found.append(
                    np.nan if is_refused(model, one) else model.predict(one)[0] != labels[i]
                )
            changed = pd.Series(found, dtype=float)
            rows.append(
                {"blank": share, "refused": changed.isna().mean(), "changed": changed.mean()}
            )
    show(rows, "blank")


def panel(count: int = 4) -> None:
    """Held-out agreement of 50 features with the full model, and the C-index that they lose."""
    rows = []
    for name, model, known, new, y in fits(count):
        small = model.panel(known)
        if is_refused(small, new):
            print("refused", name)
            continue
        row = {"cohort": name, "expected": small.expected_agreement_}
        row["found"] = np.mean(small.predict(new[small.features_]) == model.predict(new))
        for method in ("predict_risk", "risk_score"):
            full, few = (scoreboard.c_index(y, getattr(m, method)(new)) for m in (model, small))
            row[f"loss, {method}"] = full - few
        rows.append(row)
    show(rows, "cohort")


def speed() -> None:
    """Processor seconds for 500 patients × 20,000 features."""
    data = hcsnip.datasets.simulate_cohort(1000, 20_000, random_state=0)
    X, new = data.X[:500], data.X[500:]
    model, moved = hcsnip.SurvivalSnipper().fit(X, data.y[:500]), new.iloc[:, ::2] + 2
    for name, call in {
        "fit": lambda: hcsnip.SurvivalSnipper().fit(X, data.y[:500]),
        "predict": lambda: model.predict(new),
        "adapt": lambda: model.adapt(moved),
        "panel": lambda: model.panel(X),
        "validate": lambda: model.validate(new, data.y[500:]),
    }.items():
        start = time.process_time()
        call()
        print(f"{name}: {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (refusals, shifts, adapt, mixes, gaps, panel, speed)}
    for name in sys.argv[1:] or parts:
        print(f"\n{parts[name].__doc__}")
        parts[name]()
