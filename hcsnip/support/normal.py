"""The normal distribution's quantile that every 95% interval uses."""

Z = 1.959963984540054
