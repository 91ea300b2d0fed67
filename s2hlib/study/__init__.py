"""The papers' user studies: making one, taking it, and counting its answers."""

from s2hlib.study.design import Study, preference, realism
from s2hlib.study.sitting import Sitting
from s2hlib.study.tally import tally

__all__ = ["Sitting", "Study", "preference", "realism", "tally"]
