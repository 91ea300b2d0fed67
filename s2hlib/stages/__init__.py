"""What `s2h train` runs: one module for each model's recipe, and `run` to drive them."""
