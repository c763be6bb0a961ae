# %% [markdown]
# # Several studies, several layers, and another platform
#
# This vignette learns subtypes from two studies with two kinds of measurement. It then tests them
# in a third study, and shrinks them to a small assay. The patients are simulated, so we know that
# there are three subtypes. Figures are saved in the working folder.
#
# A *layer* is one kind of measurement. Here the mRNA layer carries the subtypes, and the miRNA
# layer is pure noise. Study B's laboratory reports higher values than study A's.

# %%
import numpy as np
import pandas as pd

import hcsnip
from hcsnip import plots

data = hcsnip.datasets.simulate_cohort(300, 200, (1, 3, 9), separation=1.2, random_state=0)
rng = np.random.default_rng(0)

y = data.y[:180]
study = pd.Series(np.repeat(["A", "B"], 90), y.index)
mrna = data.X[:180] + np.outer(study == "B", rng.uniform(1, 3, 200))
mirna = pd.DataFrame(rng.normal(size=(180, 60)), y.index).add_prefix("miR-")
layers = {"mrna": mrna, "mirna": mirna[:150]}  # the last 30 patients have no miRNA

# %% [markdown]
# ## Learn from both studies
#
# `batch` names each patient's study. Without it, the clearest pattern in the data would be the
# laboratory. Each layer counts by how well it predicts survival, so the noise gets little weight.

# %%
model = hcsnip.SurvivalSnipper().fit(layers, y, batch=study)
print(model.summary().drop(columns="note").round(2), end="\n\n")
print(model.layer_weights_.round(2).to_string(), end="\n\n")
print(pd.crosstab(data.clinical["subtype"][:180], model.labels_, colnames=["found"]))

# %% [markdown]
# Could subtypes this good be chance? The test shuffles the outcomes within each study. We use 99
# shuffles to be quick; keep the default of 999 for a result that you will publish.

# %%
print(hcsnip.permutation_test(model, layers, y, batch=study, n_permutations=99, random_state=0))
model.plot().savefig("training.png")

# %% [markdown]
# ## Carry the model to another platform
#
# The third study measured only mRNA, in other units, and only every second gene. The model
# refuses such data, because it would assign them wrongly.

# %%
elsewhere, y_elsewhere = {"mrna": 2 * data.X.iloc[180:, ::2] + 5}, data.y[180:]
try:
    model.predict(elsewhere)
except hcsnip.InputError as refusal:
    print(refusal)

# %% [markdown]
# `adapt` learns the new platform's scale from its profiles, without their outcomes. `validate`
# then shows how the subtypes fare there. Each hazard ratio is against all other patients.
# A warning says that the missing layer is estimated, and how many patients that should affect.

# %%
local = model.adapt(elsewhere)
table = local.validate(elsewhere, y_elsewhere)
print(table[["size", "events", "hazard_ratio", "c_index", "score_c_index"]].round(2))
print(f"log-rank p = {table['pvalue'].iloc[0]:.1g}")

time, event, subtypes = y_elsewhere["time"], y_elsewhere["event"], local.predict(elsewhere)
plots.kaplan_meier(time, event, subtypes, time_label="Months", group_name="Subtype").savefig(
    "validation.png"
)

# %% [markdown]
# ## Shrink it to a panel
#
# A *panel* is a model that needs only a few features. `agreement` is the share of patients who
# keep the subtype that the full model gave them, so the table shows how small the assay can be.

# %%
panel = model.panel(layers, n_features=10)
print(panel.agreement_by_size_.round(2).to_string(index=False))
print(list(panel.features_))

# %% [markdown]
# ## The report, from Python
#
# `subtype_report` makes the same report as `hcsnip fit`. A notebook displays it if it is the last
# line of a cell, and `report.save("results")` writes it to a folder. Its tables and figures can
# also be used singly. This one is for a real cohort, which comes with scikit-survival.

# %%
breast = hcsnip.datasets.load_breast_cancer()
report = hcsnip.subtype_report(
    hcsnip.SurvivalSnipper(), breast, describe=["er", "grade"], time_unit="days", n_permutations=99
)
print(report)
print(report.tables["c_index"].round(2).to_string(index=False))
report.figures["heatmap"].savefig("heatmap.png")
