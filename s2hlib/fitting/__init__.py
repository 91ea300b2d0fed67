"""The paper's method on any generator, such as an official checkpoint."""
