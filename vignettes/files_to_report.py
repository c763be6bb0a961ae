# %% [markdown]
# # From cohort files to a report and a new patient
#
# The example cohort in data/ is simulated: 160 patients, 120 genes and three true subtypes.
# `main([...])` below is the `hcsnip` command with those arguments. Results go to the folder
# `example-results` in the working directory.

# %%
import json
from pathlib import Path

import pandas as pd

import hcsnip
from hcsnip.cli import main

# A notebook has no __file__; open it in vignettes/.
DATA = Path(globals().get("__file__", "notebook")).resolve().parents[1] / "data"
profiles, clinical, new = (
    str(DATA / name) for name in ("profiles.csv", "clinical.csv", "new_profiles.csv")
)
results = Path("example-results")

# %% [markdown]
# ## Read the files
#
# The matrix has genes in rows, and the clinical table a row for each patient. They are joined by
# identifier. Check the counts, and how the status was understood, before going on.

# %%
cohort = hcsnip.read_cohort(profiles, clinical, time="months", event="died")
print(cohort)

# %% [markdown]
# ## Find and test subtypes
#
#     hcsnip fit data/profiles.csv data/clinical.csv --time months --event died \
#         --out example-results
#
# 99 permutations keep this quick, but allow no p-value below 0.01. Keep the default of 999 for a
# result that you will publish.

# %%
options = f"--time months --event died --permutations 99 --seed 0 --out {results}"
assert main(["fit", profiles, clinical, *options.split()]) == 0

# %% [markdown]
# Open `example-results/report.html` in a browser. Its numbers are also in summary.json. The
# p-value allows for the search for subtypes. The C-index is measured in patients who were held out
# of the fit. The medians and hazard ratios below are those to expect in new patients.

# %%
summary = json.loads((results / "summary.json").read_text())
print(f"p = {summary['pvalue']:.3g}, cross-validated C = {summary['c_index']:.2f}")
print(pd.DataFrame(summary["clusters"]).round(2).to_string(index=False))

# %% [markdown]
# Here the truth is known, so the clusters can be set against it.

# %%
clusters = pd.read_csv(results / "clusters.csv", index_col="sample")["cluster"]
print(pd.crosstab(cohort.clinical["subtype"], clusters))

# %% [markdown]
# The report's figures are in `example-results/figures`, and `hcsnip.plots` draws them anew.

# %%
figure = hcsnip.plots.marker_heatmap(cohort.X, clusters, n_markers=24)
figure.savefig("markers.png")

# %% [markdown]
# ## Assign new patients
#
#     hcsnip predict example-results/model.json data/new_profiles.csv
#
# `risk` is the subtype's hazard ratio to the typical training patient. A `margin` near 0 means that
# the runner-up cluster fits almost as well.

# %%
assert main(["predict", str(results / "model.json"), new]) == 0

# %% [markdown]
# The same file serves in Python. A patient's cluster does not depend on who else is assigned.

# %%
model = hcsnip.load_model(results / "model.json")
patient = hcsnip.read_profiles(new).loc["P161"]
print(f"P161 belongs to cluster {model.predict(patient)[0]} of {model.n_clusters_}.")
