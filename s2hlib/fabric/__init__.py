"""Fabric transfer: flat, evenly lit cloth of any size, from a garment, a swatch or a colour.

`sample` picks clean pixels, `light` evens them out, and `measures` tells prints from folds. One
method then makes a tile that wraps around: `grain` for plain cloth, `stripes`, `plaid` or `checks`
for regular patterns, and `quilt` for any other. `colour` restores the median, and `cloth` lays the
tile out. Start reading at `sources`, which joins these steps. `wrinkles` keeps what a tile cannot.
"""

from s2hlib.fabric.cloth import Fabric
from s2hlib.fabric.sources import from_colour, from_photo, from_swatch

__all__ = ["Fabric", "from_colour", "from_photo", "from_swatch"]
