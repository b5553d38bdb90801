"""Tables of runs: the papers' own, ablations and sweeps."""
