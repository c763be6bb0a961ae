# %% [markdown]
# # HCsnip's nine functions
#
# A tour for those who know the R package, on its two cohorts. They download on first use; to work
# offline, set `HCSNIP_DATA` to a folder that holds them. Figures are saved in the working folder.
#
# ## Snip the tree
#
# 116 adults with acute myeloid leukemia. We learn from the first 60 and keep the rest as new
# patients. As in R, rows are genes and columns are patients.

# %%
import matplotlib.pyplot as plt
import numpy as np

import hcsnip
from hcsnip import plots

leukemia = hcsnip.datasets.load_leukemia()
expr, time, status = leukemia.expr, leukemia.surv_time, leukemia.status
known, new = expr.columns[:60], expr.columns[60:]

cl = hcsnip.HCsnipper(expr[known], minclus=5)
print(cl)
print(f"Before the size limit: {len(cl.partitions):,} candidates")

# %% [markdown]
# ## Score the candidates
#
# `measure` asks how well a partition fits the profiles, and `surv_measure` how well it explains
# survival. For both of these defaults, higher is better.

# %%
g2 = hcsnip.measure(cl.admissible, cl.dis)
bic = hcsnip.surv_measure(cl.admissible, time[known], status[known])
print(f"Best by the profiles: row {g2.argmax()}. Best by survival: row {bic.argmax()}.")

# %% [markdown]
# ## Select one, and pay for the choice
#
# The winner has the best sum of the two ranks. Survival helped to choose it, so its log-rank
# p-value is too small. `perm_test` repeats the choice on shuffled outcomes to correct that.

# %%
r = hcsnip.perm_test(cl.admissible, time[known], status[known], bic, g2, random_state=0)
print(r)
plots.candidate_scores(bic, g2, r.best_index, survival_label="BIC", quality_label="g2").savefig(
    "candidates.png"
)
plots.snipped_tree(cl.hc, r.best).savefig("tree.png")

# %% [markdown]
# ## Assign new patients
#
# Their outcomes took no part in anything so far, so this log-rank p-value needs no correction.

# %%
predicted = hcsnip.cluster_pred(
    expr,
    r.best,
    time[known],
    status[known],
    te_index=new,
    te_surv_time=time[new],
    te_status=status[new],
    method="centroid",
    plot_it=True,
)
print(predicted)
predicted.figure.savefig("new_patients.png")

# %% [markdown]
# ## Two checks
#
# `RSF_eval` gives a survival forest's error in the new patients: 0 is perfect and 0.5 is chance.
# `EnvioPlot` shows how varied the profiles are within each cluster.

# %%
error = hcsnip.RSF_eval(
    r.best, time[known], status[known], predicted.labels, time[new], status[new], random_state=0
)
print(f"Forest error: {error:.2f}")
entropy = hcsnip.EnvioPlot(expr[known], parti=r.best)
plt.savefig("entropy.png")

# %% [markdown]
# ## Choose between two treatments
#
# Of 120 glioblastoma patients, the first 60 had Avastin and the rest Temodar. Thirty of each form
# the two trees. Each other patient is matched to a cluster in both, and gets the drug whose cluster
# did better. **These arms were not randomised**, so this shows the method and is no evidence about
# the drugs.

# %%
gbm = hcsnip.datasets.load_glioblastoma()
trial = gbm.expr.columns[np.r_[0:30, 60:90]]
t = hcsnip.TwoHC_assign(
    gbm.expr[trial],
    index1=range(30),
    index2=range(30, 60),
    new_X=gbm.expr.drop(columns=trial),
    surv_time=gbm.surv_time[trial],
    status=gbm.status[trial],
)
print(t)
print("Arm, cluster in arm 1, cluster in arm 2:", t.assign[:3], sep="\n")

# %% [markdown]
# `TwoHC_perm` deals the patients to the arms anew and rebuilds both trees each time. In its figure,
# ranks near 1 and risk ratios below 1 belong to patients for whom the choice matters most.

# %%
test = hcsnip.TwoHC_perm(t, nperm=1000, random_state=0)
print(test)
test.plot().savefig("two_treatments.png")
