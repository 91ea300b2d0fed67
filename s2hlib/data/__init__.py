"""Datasets, real and procedural, and their augmentation."""
