"""Tuning the generator to one reference (Sketch2Human, Sections III-B and IV-C)."""
