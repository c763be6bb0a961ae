"""Survival-guided subtypes by snipping a clustering tree at varying heights.

The method is that of Obulkasim, Meijer and van de Wiel (2015), BMC Bioinformatics 16:15.
"""

import lazy_loader

# The public names are listed in __init__.pyi, and load on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
