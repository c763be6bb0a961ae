"""Trees, candidates, quality indices and survival statistics: arrays in, arrays out."""
