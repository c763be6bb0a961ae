"""Cohort files to checked tables. docs/files.md states the rules."""

from hcsnip.readers.cohort import Cohort, read_cohort
from hcsnip.readers.join import Joined, join_profiles
from hcsnip.readers.profiles import read_profiles
from hcsnip.readers.tables import pick_column, read_table

__all__ = [
    "Cohort",
    "Joined",
    "join_profiles",
    "pick_column",
    "read_cohort",
    "read_profiles",
    "read_table",
]
