"""An analysis from start to finish: the estimators' results as a page, tables and figures."""
