"""A snipper's methods that describe its subtypes by their features."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from hcsnip import tables
from hcsnip.estimators.arguments import ProfilesLike
from hcsnip.estimators.refitting import Refitter
from hcsnip.model.inputs import split_layers
from hcsnip.model.layer import match_layers
from hcsnip.support.checks import check_count


class Describer(Refitter):
    def _prepared_layers(self, X: ProfilesLike, recenter: bool = False) -> dict[str, pd.DataFrame]:
        check_is_fitted(self)
        prepared, layers = {}, (self.model_.recentred(X) if recenter else self.model_).layers
        for i, new in match_layers(layers, split_layers(X)).items():
            bound = np.full(len(layers[i].spread), np.inf)
            scales = [replace(scale, low=-bound, high=bound) for scale in layers[i].scales]
            # The check of the means holds only for values that are clipped.
            layer = replace(layers[i], scales=scales, variation=None)
            values = np.full((len(new.profiles.values), len(layer.spread)), np.nan)
            for block in layer.read(new, checked=not recenter):
                values[block.rows] = block.scores * layer.spread
            prepared[layer.name] = pd.DataFrame(
                values, new.profiles.samples, layer.features.names, copy=False
            )
        return prepared

    def prepared_profiles(self, X: ProfilesLike, *, recenter: bool = False) -> pd.DataFrame:
        """The profiles on the model's scale: logged if need be, and centred on the training means.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            Samples × features.
        recenter : bool, default False
            As in `predict`.

        Returns
        -------
        DataFrame
            Samples × the features in use. A gap is 0, and a layer that a patient lacks is NaN.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(60, 30, random_state=0)
        >>> model = hcsnip.SurvivalSnipper().fit(data.X, data.y)
        >>> model.prepared_profiles(data.X).shape
        (60, 30)
        """
        prepared = self._prepared_layers(X, recenter)
        return pd.concat(prepared, axis=1) if self.layers_ else prepared.popitem()[1]

    def markers(self, X: ProfilesLike, n_markers: int = 10) -> pd.DataFrame:
        """The features that set each subtype apart most.

        There are no p-values, since the same features made the subtypes.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            The training profiles.
        n_markers : int, default 10
            How many for each subtype, and with layers for each layer.

        Returns
        -------
        DataFrame
            The `cluster`, the `layer` if there are any, the `feature`, its `difference` from the
            other patients' mean, and its `effect_size`: that difference in standard deviations.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(90, 60, random_state=0)
        >>> model = hcsnip.SurvivalSnipper().fit(data.X, data.y)
        >>> list(model.markers(data.X, n_markers=3))
        ['cluster', 'feature', 'difference', 'effect_size']
        """
        count, found = check_count(n_markers, "n_markers"), []
        for name, profiles in self._prepared_layers(X).items():
            labels, values = (
                self._training_labels(len(profiles), profiles.index),
                profiles.to_numpy(),
            )
            if not (rows := ~np.isnan(values[:, 0])).all():
                labels, values = labels[rows], values[rows]
            ranked = tables.ranked_markers(labels, values)
            top = ranked[ranked["rank"] <= count].drop(columns="rank")
            found.append(top.assign(feature=profiles.columns[top["feature"]]))
            if self.layers_:
                found[-1].insert(1, "layer", name)
        return pd.concat(found).sort_values("cluster", kind="stable", ignore_index=True)
