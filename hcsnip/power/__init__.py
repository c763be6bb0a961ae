"""Planning a study: the effect and the number of patients that finding subtypes needs.

The simulations follow Andreev, Gillespie, Helfand and Merion (2016), doi:10.4172/jpb.S14-005.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
