# %% [markdown]
# # The companion methods
#
# Methods that surround tree snipping, each on simulated data whose truth is known. Figures are
# saved in the working folder.

# %%
import numpy as np
from scipy.cluster.hierarchy import linkage
from sklearn.linear_model import LogisticRegression

import hcsnip

# %% [markdown]
# ## Do known classes sit together in the tree?
#
# Here tumour grade shifts the profiles, while the hospital has nothing to do with them. PQA scores
# each along the tree's leaves: near 1 for classes in runs, near 0 for a random order.

# %%
rng = np.random.default_rng(0)
grade = rng.integers(3, size=120)
hospital = rng.choice(["north", "south", "east", "west"], size=120)
profiles = rng.normal(size=(120, 40)) + 0.55 * rng.normal(size=(3, 40))[grade]
tree = linkage(profiles, "ward")

by_grade = hcsnip.pqa(np.array(["G1", "G2", "G3"])[grade], tree, random_state=0)
print("Grade:   ", by_grade)
print("Hospital:", hcsnip.pqa(hospital, tree, random_state=0))

# %% [markdown]
# The noise share is how much of a perfect order must be scrambled to score the same. The classes
# must be known apart from the tree: clusters cut from it are runs by construction.

# %%
figure = by_grade.plot()
figure.savefig("pqa.png")

# %% [markdown]
# ## Do subtype markers beat one marker for all cases?
#
# A published study trained one classifier for each of five subtypes. Their errors of 12% to 24%
# look far better than the 44% of one classifier for all cases, until they stand beside the error
# of calling everyone a control.

# %%
published = hcsnip.evaluate_markers(
    counts={
        "subtype": [1, 2, 3, 4, 5, "without_subtypes"],
        "cases": [28, 34, 37, 37, 62, 198],
        "true_positives": [0, 0, 0, 0, 1, 116],
        "controls": 198,
        "false_positives": [0, 0, 0, 0, 1, 93],
    }
)
print(published)
published.plot().savefig("markers.png")

# %% [markdown]
# With data, `evaluate_markers` cross-validates a classifier and finds the subtypes inside each
# training fold. Here one subtype raises five features and the other lowers them, so one linear
# classifier fails where one for each subtype succeeds. Read the "Any positive" row: a patient
# counts as a case if any subtype's classifier says so.

# %%
is_case = np.arange(160) >= 80
levels = rng.normal(size=(160, 20))
levels[80:120, :5] += 2
levels[120:, :5] -= 2
print(
    hcsnip.evaluate_markers(
        levels, is_case, n_subtypes=2, classifier=LogisticRegression(), random_state=0
    )
)

# %% [markdown]
# ## How large an effect, and how many patients, does a study need?
#
# Plan for three subtypes, each with 15 raised markers among 200 features. The threshold is the
# effect, in standard deviations, at which k-means misassigns 5% of 60 patients.

# %%
design = hcsnip.power.Design(n_samples=60, n_features=200, n_clusters=3, n_markers=15)
curve = hcsnip.power.error_curve(design, random_state=0)
print(curve)
curve.plot().savefig("power.png")
print(hcsnip.power.sample_size(design, 1.3, [30, 60, 100, 200], random_state=0))

# %% [markdown]
# Finding the subtypes is one thing, and showing that they differ in survival another. This runs
# the corrected permutation test on simulated cohorts. Twenty cohorts and a lenient level keep the
# example quick; keep the defaults for a real plan.

# %%
print(
    hcsnip.power.survival_power(
        design, 2, [1, 4, 16], n_samples=45, alpha=0.1, n_repeats=20, random_state=0
    )
)

# %% [markdown]
# ## Which features define the clusters?
#
# Sparse k-means weights the features as it clusters, and tunes how many to keep by comparing with
# shuffled copies. The true markers here are the first 45.

# %%
X, subtypes = design.simulate(effect=2, random_state=0)
model = hcsnip.SparseKMeans(n_clusters=3, random_state=0).fit(X)
print(f"{len(model.selected())} features kept; markers hold {sum(model.weights_[:45] ** 2):.1%}")
print(f"Misassigned: {hcsnip.power.misclassification(subtypes, model.labels_):.0%}")
model.path_.plot().savefig("sparse.png")

# %% [markdown]
# A sparse tree does the same for hierarchical clustering, and is ready to be snipped.

# %%
sparse_tree = hcsnip.sparse_linkage(X, s=5, method="ward")
print(sparse_tree)
print(hcsnip.HCsnipper(hc=sparse_tree.hc, dis=sparse_tree.dis))
