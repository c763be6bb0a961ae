"""What every layer shares: errors, limits, input checks, threads and safe writing."""
