"""`sample`: the samplers of this package, with a warm-up that tunes them."""
