"""Several layers and batches in one model."""

import numpy as np
import pandas as pd
import pytest
import slow_recipe as slow
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import hcsnip as h

pytestmark = pytest.mark.filterwarnings("ignore:X lacks the layers")


@pytest.fixture(scope="module")
def layers(blurred):
    return {"rna": blurred.X.iloc[:, ::2], "protein": blurred.X.iloc[:, 1::2]}


def evidence(placed):
    """Each patient's part in the z-score of how well a layer's guide follows the outcome."""
    pull = slow.smoother(placed.components, placed.nuisance)
    return placed.guide * placed.excess / np.sqrt(2 * np.trace(pull @ pull)) / placed.excess.var()


def weights_for(z):
    return np.log1p(np.exp(z)) / np.log1p(np.exp(z)).sum(axis=-1, keepdims=True)


def test_weights_subtypes_and_lacking_layers_from_the_definitions(layers, blurred):
    model = h.SurvivalSnipper(metric="euclidean", n_clusters=3).fit(layers, blurred.y)
    placed = [slow.Placed(X, blurred.y, metric="euclidean") for X in layers.values()]
    parts = np.column_stack([evidence(each) for each in placed])
    weights = weights_for(parts.sum(axis=0))
    assert_allclose(model.layer_weights_[list(layers)], weights)

    def points(summaries, own_weights=weights):
        guide = (summaries[:, [1, 18]] * own_weights).sum(axis=1)
        components = np.delete(summaries * np.repeat(weights, 17) ** 0.5, [0, 1, 17, 18], axis=1)
        return np.column_stack([guide, components])

    known = np.hstack([np.column_stack([p.score, p.guide, p.components]) for p in placed])
    training = points(known, weights_for(parts.sum(axis=0) - 2 * parts))
    squares = (training**2).mean(axis=0)
    factors = np.sqrt(np.append(1.2 / squares[0], np.full(30, 1 / squares[1:].sum())) / 2.2)
    training *= factors
    centres = slow.fuzzy_centres(training, slow.group_means(training, model.labels_))

    def nearest(summaries):
        return cdist(points(summaries) * factors, centres).argmin(axis=1) + 1

    assert_array_equal(model.labels_, cdist(training, centres).argmin(axis=1) + 1)
    # The second layer's summaries are a ridge regression on the first's.
    first, second = known[:, :17], known[:, 17:]
    penalty = np.diag((first**2).sum(axis=0)) * (0.05 + 34 / 90)
    slopes = np.linalg.solve(first.T @ first + penalty, first.T @ second)
    new, score = placed[0].new(layers["rna"])
    new = np.column_stack([score, new / np.repeat(placed[0].factors, [1, 15])])
    new = np.hstack([new, new @ slopes])
    with pytest.warns(UserWarning, match="lacks the layers 'protein'.*Expect about"):
        found = model.margins({"rna": layers["rna"]})
    assert_array_equal(found.cluster, nearest(new))
    assert_allclose(found.risk_score, model.model_.prognosis.slope * new[:, [0, 17]] @ weights)
    agreement = np.mean(nearest(np.hstack([first, first @ slopes])) == nearest(known))
    assert agreement < 1 and set(found.expected_agreement) == {agreement}
    assert set(model.margins(layers).expected_agreement) == {1}


def test_a_wide_layer_of_noise_gets_little_weight(data):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 900)), data.X.index)
    model = h.SurvivalSnipper().fit({"noise": noise, "rna": data.X}, data.y)
    assert model.layer_weights_["noise"] < 0.05
    assert_array_equal(model.labels_, data.clinical.subtype)


def test_calls_count_half_as_much_as_the_same_measurements(blurred):
    calls = 1 * (blurred.X > 0)
    model = h.SurvivalSnipper(metric="euclidean").fit({"a": calls, "b": calls + 0.5}, blurred.y)
    assert_allclose(model.layer_weights_, [1 / 3, 2 / 3])


def test_patients_who_lack_a_layer_or_a_mutation_stay_in(data):
    mutated = pd.DataFrame(np.random.default_rng(0).random((120, 20)) < 0.03, data.X.index)
    given = {"a": data.X.iloc[:100, ::2], "b": data.X.iloc[20:, 1::2], "mutations": mutated}
    model = h.SurvivalSnipper().fit(given, data.y)
    assert adjusted_rand_score(model.labels_, data.clinical.subtype) > 0.9
    assert sum("20 patients lack it" in note for note in model.notes_) == 2
    assert not mutated.any(axis=1).all() and not any("'mutations': 0" in n for n in model.notes_)
    assert np.isfinite(model.risk_score({"mutations": mutated})).all()
    alone = [
        model.margins(row) for _, row in pd.concat(given, axis=1).astype(float)[::40].iterrows()
    ]
    assert_allclose(pd.concat(alone), model.margins(given)[::40])


def test_markers_of_a_layer_come_from_those_who_have_it(layers, blurred):
    given = layers | {"protein": layers["protein"][30:]}
    model = h.SurvivalSnipper().fit(given, blurred.y)
    found = model.markers(given, 1).set_index(["cluster", "layer"]).loc[1, "protein"]
    means = given["protein"][found.feature].groupby(model.labels_[30:] == 1).mean()
    assert found.difference == pytest.approx(means[True] - means[False])


def test_every_form_of_layers_gives_one_model(layers, blurred):
    expected = h.SurvivalSnipper().fit(layers, blurred.y).margins(layers)
    table = pd.concat(layers, axis=1)
    mixed = table.sort_index(axis=1, level=1)
    turned = {"protein": layers["protein"][::-1], "rna": layers["rna"]}
    for X in table, mixed, turned, {name: own.to_numpy() for name, own in layers.items()}:
        found = h.SurvivalSnipper().fit(X, blurred.y).margins(X)
        assert_allclose(found.sort_index(), expected, atol=1e-9)


def test_a_series_is_a_layer_of_one_feature(layers, blurred):
    burden = layers["protein"].iloc[:, 0]
    found, expected = (
        h.SurvivalSnipper().fit({"rna": layers["rna"], "burden": own}, blurred.y)
        for own in (burden, burden.to_frame())
    )
    assert_array_equal(found.risk_, expected.risk_)


def test_layers_and_batches_pass_through_scikit_learn(layers, blurred):
    X, y = pd.concat(layers | {"protein": layers["protein"][20:]}, axis=1), blurred.y
    study = np.arange(90) % 2
    expected = h.SurvivalSnipper().fit(X[30:], y[30:], batch=study[30:]).score(X[:30], y[:30])
    pipeline, known = make_pipeline(h.SurvivalSnipper()), {"survivalsnipper__batch": study}
    assert cross_val_score(pipeline, X, y, cv=3, params=known, error_score="raise")[0] == expected
    search = GridSearchCV(
        h.SurvivalSnipper(), {"n_clusters": ["auto", 2]}, cv=3, error_score="raise"
    )
    assert search.fit(X, y, batch=study).cv_results_["split0_test_score"][0] == expected
    assert search.best_estimator_.layers_ == ["rna", "protein"]


def test_layers_that_cannot_be_joined(layers, blurred):
    rna, protein = layers.values()
    for X, message in [
        ({"a": rna[:45], "b": protein[45:]}, "'a' and 'b' have no patient in common"),
        (pd.concat([rna, 2 * rna], keys=["a", "a"], axis=1), "name 'a' seems to be repeated"),
        ({1: rna, "1": protein}, "none may be repeated"),
        ({"a": rna, "b": protein[:4]}, "'b' has values for 4 patients"),
        ({"a": rna, "b": protein[:80].to_numpy()}, "differ in their rows"),
        (pd.concat(layers, axis=1)[1:].reindex(rna.index), "'P01' have no layer"),
    ]:
        with pytest.raises(h.InputError, match=message):
            h.SurvivalSnipper().fit(X, blurred.y)


def test_a_genes_several_probes_are_no_repeated_layer(layers, blurred):
    probes = blurred.X.set_axis([f"gene{j // 3}" for j in range(30)], axis=1)
    model = h.SurvivalSnipper().fit(layers | {"array": probes}, blurred.y)
    assert "Layer 'array': 20 repeated feature names were averaged." in model.notes_


def test_a_layer_that_only_the_left_out_study_has_is_not_used(layers, blurred):
    study, given = np.arange(90) // 30, layers | {"protein": layers["protein"][:30]}
    found, expected = (
        h.SurvivalSnipper().cross_validate(X, blurred.y, batch=study, cv="batch")
        for X in (given, layers["rna"])
    )
    assert_allclose(found.risk_groups[["risk", "score"]][:30], expected.risk_groups.iloc[:30, 1:3])
    assert np.isnan(found.by_layer.at["protein", "c_index"])


def test_studies_on_other_scales_do_not_become_the_subtypes(data):
    rng, study = np.random.default_rng(0), np.arange(120) % 2
    X = data.X * rng.uniform(0.5, 2, (2, 90))[study] + rng.normal(0, 5, (2, 90))[study]
    y = data.y.assign(time=data.y.time * 10**study)
    model = h.SurvivalSnipper().fit(X[:100], y[:100], batch=study[:100])
    assert_array_equal(model.labels_, data.clinical.subtype[:100])
    assert_array_equal(model.predict(X[100:]), data.clinical.subtype[100:])
    with pytest.raises(h.InputError, match="merely repeat them.*batch="):
        h.SurvivalSnipper().fit(X, y, strata=study)
    with pytest.raises(h.InputError, match="fewer than 5 patients"):
        h.SurvivalSnipper().fit(X, y, batch=np.arange(120) < 4)


def test_outcomes_are_compared_within_strata_within_batches(blurred):
    study, sex = np.arange(90) // 45, np.arange(90) % 2
    slower = blurred.y.assign(time=blurred.y.time * 7.0 ** (2 * study + sex))
    models = [h.SurvivalSnipper().fit(blurred.X, y, sex, batch=study) for y in (blurred.y, slower)]
    assert_allclose(models[0].risk_, models[1].risk_)


def test_a_batchs_units_give_it_no_more_say_in_the_features_weights(blurred):
    study = np.arange(90) % 2
    X = blurred.X * np.random.default_rng(0).uniform(0.3, 3, (2, 30))[study]
    models = [
        h.SurvivalSnipper().fit(own, blurred.y, batch=study)
        for own in (X, X.mul(50**study, axis=0))
    ]
    assert_allclose(models[0].risk_, models[1].risk_)
