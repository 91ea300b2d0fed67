"""The reference's bag in the drawn one's outline, with its own flaps, buckles and shine."""

from functools import lru_cache

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.frame import resize
from s2hlib.guided.textures import Box
from s2hlib.labels import Region
from s2hlib.reference import Reference

STRETCH = 1.3  # how much wider or narrower than it was a bag may be made
ZOOM = 1.7  # and how much larger. Any more would look coarse, so a small bag lends its cloth
WHOLE = 0.42  # of its box. Less is a scrap, which would be filled out like a kaleidoscope
STRAP = 9  # pixels of layout: a narrower part of a drawn bag is plain
RIM = 0.011  # of a person's height: it may show the street, and a strap is no wider than two


@lru_cache(1)
def bag_of(person: Reference) -> np.ndarray | None:
    """Someone's largest bag, less its rim and straps, filled out to its box: uint8 (H, W, 3)."""
    depth = cv2.distanceTransform(np.uint8(person.regions == Region.BAG), cv2.DIST_L2, 3)
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(
        np.uint8(depth > RIM * person.height)
    )
    if count == 1:
        return None
    largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    left, top, width, height, area = stats[largest]
    if area < WHOLE * width * height:
        return None
    here = np.s_[top : top + height, left : left + width]
    core = pieces[here] == largest
    nearest = ndimage.distance_transform_edt(~core, return_distances=False, return_indices=True)
    mirrored = 2 * nearest - np.indices(core.shape)  # the nearest alone would leave streaks
    inside = ndimage.map_coordinates(core, mirrored, order=0)
    return person.photo[here][tuple(np.where(inside, mirrored, nearest))]


def fills(person: Reference, mask: np.ndarray) -> bool:
    """Whether someone has a bag that is large enough for a layout's `mask`."""
    if (bag := bag_of(person)) is None:
        return False
    drawn = cv2.connectedComponentsWithStats(_bodies(mask))[2][1:, [3, 2]] / len(mask)
    return bool((drawn < ZOOM * np.divide(bag.shape[:2], len(person.photo))).all())


def carried(bag: np.ndarray, mask: np.ndarray, box: Box) -> np.ndarray:
    """A `bag_of` someone on each bag of a layout's `mask`: float (*box.size, 3)."""
    result = np.empty((*box.size, 3), np.float32)
    result[:] = cv2.mean(bag)[:3]
    cover = box.enlarged(_bodies(mask).astype(np.float32))
    parts, _ = ndimage.label(cv2.dilate(cover, np.ones((5, 5))) > 0)
    for index, span in enumerate(ndimage.find_objects(parts), 1):
        part = parts[span] == index
        zooms = np.divide(part.shape, bag.shape[:2])
        height, width = (np.maximum(zooms, zooms.max() / STRETCH) * bag.shape[:2]).astype(int) + 1
        top, left = (height - len(part)) // 2, (width - part.shape[1]) // 2
        middle = resize(bag, (height, width))[top : top + len(part), left : left + part.shape[1]]
        result[span][part] = middle[part]
    return result


def _bodies(mask: np.ndarray) -> np.ndarray:
    """Drawn bags, uint8 (H, W), without their straps."""
    core = cv2.erode(mask.view(np.uint8), np.ones((STRAP, STRAP), np.uint8))
    return cv2.dilate(core, np.ones((2 * STRAP + 1,) * 2, np.uint8)) & mask
