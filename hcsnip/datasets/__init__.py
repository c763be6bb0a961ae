"""Example cohorts: three real ones, and a simulator with known subtypes."""

from hcsnip.datasets.dataset import Dataset
from hcsnip.datasets.real import load_breast_cancer, load_glioblastoma, load_leukemia
from hcsnip.datasets.simulated import simulate_cohort, write_example

__all__ = [
    "Dataset",
    "load_breast_cancer",
    "load_glioblastoma",
    "load_leukemia",
    "simulate_cohort",
    "write_example",
]
