"""The measurements behind every reported figure: `s2h evaluate NAME`."""
