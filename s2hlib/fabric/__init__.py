"""Fabric transfer: flat, evenly lit cloth of any size, from a garment, a swatch or a colour.

`sample` picks clean pixels and `light` evens them out. One of three methods then makes a tile
that wraps around: `grain` for plain cloth, `repeats` for stripes and checks, and `quilt` for any
other print. `colour` restores the median, and `cloth` lays the tile out. `sources` joins them.
"""

from s2hlib.fabric.cloth import Fabric
from s2hlib.fabric.sources import from_colour, from_photo, from_swatch

__all__ = ["Fabric", "from_colour", "from_photo", "from_swatch"]
