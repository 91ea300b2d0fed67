"""Borders from the strokes, labels from the network.

A network knows *what* is where, roughly; the drawing knows exactly where each thing ends. So the
strokes cut the frame into cells, and the pixels of each cell vote. Lengths are in pixels of the
512×256 frame.
"""

import cv2
import numpy as np

from s2hlib.labels import GARMENTS, Region
from s2hlib.obedience import obeyed

GAP = 3.0  # a ball of this radius cannot roll through a gap that counts as closed
WIDE_GAP = 7.0  # the same, for gaps that count as closed between different garments
SLACK = 5.0  # how far the network may misplace a border
SURE = 0.8  # a probability that the network does not give to a guess
SPECK = 12  # pixels; less than a pair of glasses
PINHOLE = 60  # pixels; a smaller gap between an arm and a waist looks like a tear
TEAR = 500  # pixels; a smaller gap counts only if it was drawn nearly all the way round
STICK = 32  # how far a line that leaves a thin limb is more of that limb
LIMBS = (Region.ARM, Region.LEG)
UNKNOWN = 0  # while labels spread, they are stored plus one
CLOTH = Region.TOP  # stands for every garment type until the types are decided

_TYPES = np.array(GARMENTS, np.uint8)
_UPPER = np.isin(_TYPES, (Region.TOP, Region.OUTER))
_LOWER = np.isin(_TYPES, (Region.SKIRT, Region.TROUSERS))
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_SQUARE = np.ones((3, 3), np.uint8)


def snap(probabilities: np.ndarray, strokes: np.ndarray) -> np.ndarray:
    """A region map (H, W) from probabilities (len(Region), H, W) and strokes (H, W)."""
    free = strokes == 0
    clearance = cv2.distanceTransform(free.astype(np.uint8), cv2.DIST_L2, 3)
    cells = find_cells(clearance)
    guess, confidence = _best_guess(probabilities)

    # Votes count for more away from the strokes, where a misplaced border cannot reach.
    weights = confidence * np.minimum(clearance, SLACK)
    votes = _tally(cells, guess, weights)
    # A lost limb is worse than a filled chink. Cloth gets no such favour, or a slit would close.
    votes[1 + votes[:, 1:].argmax(axis=1) != CLOTH, Region.BACKGROUND] *= 0.6
    regions = votes.argmax(axis=1).astype(np.uint8).take(cells)
    regions = obeyed(_with_undrawn_parts(regions, guess, confidence, clearance), cells, strokes)
    regions = _with_garment_types(regions, cells, clearance, probabilities)

    # Labels advance into a stroke from both sides, and meet along its middle.
    regions = _spread((regions + 1) * free, ~free)
    regions = np.where(regions == UNKNOWN, guess, regions - 1)
    # A limb drawn as a single line has no cell of its own.
    alone = cv2.dilate(regions, np.ones((5, 5), np.uint8)) == Region.BACKGROUND
    if (alone & ~free).any():
        line = ~free & (regions == 0) & (cv2.dilate(clearance, _SQUARE) > 0)
        limb = np.isin(regions, LIMBS).astype(np.uint8)
        fleshed = cv2.dilate(cv2.erode(limb, np.ones((7, 7))), np.ones((15, 15)))
        limbs = _spread(regions * (limb > fleshed), line, STICK) * alone
        known = alone & ~free & (guess != Region.BACKGROUND)
        limbs[known] = probabilities[:, known].argmax(axis=0)
        regions = np.where(regions == Region.BACKGROUND, cv2.dilate(limbs, _SQUARE), regions)
    return _without_specks(regions, clearance)


def find_cells(clearance: np.ndarray, radius: float = GAP) -> np.ndarray:
    """Number the cells (H, W) from 1, given each pixel's distance to a stroke; strokes get 0."""
    count, cores = cv2.connectedComponents((clearance > radius).astype(np.uint8), connectivity=4)
    cells = _spread(cores.astype(np.uint16), clearance > 0, steps=int(1.5 * radius) + 1)
    # What the ball never reached, a finger or a strap, makes cells of its own.
    narrow = (cells == UNKNOWN) & (clearance > 0)
    _, others = cv2.connectedComponents(narrow.astype(np.uint8), connectivity=4)
    return np.where(narrow, others + count - 1, cells)


def _spread(labels: np.ndarray, allowed: np.ndarray, steps: int = 64) -> np.ndarray:
    """Grow labels into the `allowed` pixels that are `UNKNOWN`, never jumping over a stroke."""
    labels = labels.copy()
    waiting = np.flatnonzero(allowed & (labels == UNKNOWN))
    for _ in range(steps):
        reached = cv2.dilate(labels, _CROSS).take(waiting)
        if not reached.any():
            break
        labels.put(waiting, reached)
        waiting = waiting[reached == UNKNOWN]
    return labels


def _best_guess(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest label and its probability, both (H, W), with all garments pooled as `CLOTH`."""
    confidence = probabilities[list(GARMENTS)].sum(axis=0)
    guess = np.full(confidence.shape, CLOTH, np.uint8)
    for region in Region:
        if region not in GARMENTS:
            guess[probabilities[region] > confidence] = region
            np.maximum(confidence, probabilities[region], out=confidence)
    return guess, confidence


def _tally(cells: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight (cells, len(Region)) that each cell gives to each label."""
    size = (int(cells.max()) + 1) * len(Region)
    votes = np.bincount((cells * len(Region) + labels).ravel(), weights.ravel(), size)
    return votes.reshape(-1, len(Region))


def _with_undrawn_parts(
    winners: np.ndarray, guess: np.ndarray, confidence: np.ndarray, clearance: np.ndarray
) -> np.ndarray:
    """Let parts that lost their cell's vote stay, where a border was plainly not drawn."""
    free = clearance > 0
    losing = free & (guess != winners)
    # The network's own borders: where its guess changes with no stroke in between.
    border = cv2.dilate(guess * free, _CROSS) != guess
    border |= cv2.dilate((255 - guess) * free, _CROSS) != 255 - guess
    kept = np.zeros(guess.shape, bool)
    for label in np.flatnonzero(np.bincount(guess[losing], minlength=1) > 2 * SPECK):
        mask = losing & (guess == label)
        count, parts = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)
        part, sure = parts[mask], confidence[mask] > SURE
        area, edge, sure_area, out_of_reach = (
            np.bincount(part, weight, count)
            for weight in (None, border[mask], sure, sure & (clearance[mask] > SLACK))
        )
        # A misplaced border leaves a sliver along a stroke. A real part reaches beyond that, or
        # else fills a narrow cell from side to side, so that its open edge is short, as a shoe's.
        plug = (area > SLACK * edge) & (sure_area > np.maximum(0.25 * area, SPECK))
        kept[mask] = (plug | (out_of_reach > np.maximum(2 * SPECK, 0.1 * area)))[part]
    if not kept.any():
        return winners
    # Near strokes even these parts are unreliable. Keep their middles, and regrow from there.
    middle = (clearance > SLACK - 1) | (clearance >= cv2.dilate(clearance, _SQUARE))
    seeds = np.where(kept, (guess + 1) * middle, (winners + 1) * (free & ~losing & middle))
    grown = _spread(seeds, free)
    return np.where(grown == UNKNOWN, winners, grown - 1)


def _with_garment_types(
    regions: np.ndarray, cells: np.ndarray, clearance: np.ndarray, probabilities: np.ndarray
) -> np.ndarray:
    """Replace `CLOTH` with one garment type per cell, unless the cell plainly holds more."""
    is_cloth = (regions == CLOTH) & (cells > 0)
    cloth = np.flatnonzero(is_cloth)
    if not cloth.size:
        return regions
    # A sleeve and a trouser leg that both leak into the background share a cell, but no vote.
    count, pieces = cv2.connectedComponents(is_cloth.astype(np.uint8), connectivity=4)
    _, cell = np.unique(cells.take(cloth) * count + pieces.take(cloth), return_inverse=True)
    row = cloth // cells.shape[1]
    own = np.stack([probabilities[garment].take(cloth) for garment in GARMENTS])
    wide = np.stack([cv2.blur(probabilities[g], (41, 41)).take(cloth) for g in GARMENTS])
    # Checks and pleats cut a garment into small cells, which also listen to their surroundings.
    area = np.bincount(cell)
    votes = _sums(cell, own + wide * (400 / (200 + area[cell])))
    votes *= own.sum(axis=1) ** 0.25  # in doubt, prefer a garment that is worn elsewhere
    choice = _TYPES[votes.argmax(axis=1)][cell]

    # An undrawn waist is the row that best divides top from bottom. Patches have no such row.
    above, below = own[_UPPER].sum(axis=0), own[_LOWER].sum(axis=0)
    both = np.minimum(np.bincount(cell, above > SURE), np.bincount(cell, below > SURE))
    for index in np.flatnonzero(both > np.maximum(0.12 * area, 200)):
        inside = cell == index
        lean = np.bincount(row[inside], (above - below)[inside]).cumsum()
        waist = lean.argmax()
        if min(lean[waist], lean[waist] - lean[-1]) > 0.7 * both[index]:
            top, bottom = (_TYPES[(votes[index] * side).argmax()] for side in (_UPPER, _LOWER))
            is_top = np.where(abs(row - waist) < 2 * SLACK, above > below, row < waist)
            choice[inside] = np.where(is_top, top, bottom)[inside]

    # A wider gap joins two garments. A larger ball parts them again, if one clearly disagrees.
    room = find_cells(clearance, WIDE_GAP).take(cloth)
    votes, area = _sums(room, own), np.bincount(room)
    heard = np.bincount(room, (own * (choice == _TYPES[:, None])).sum(axis=0))
    apart = (area > 300) & (votes.max(axis=1) > 3 * heard)
    choice = np.where(apart[room], _TYPES[votes.argmax(axis=1)][room], choice)

    regions = regions.copy()
    regions.put(cloth, choice)
    return regions


def _sums(groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Add up weights (K, N) within groups (N,), giving (groups, K)."""
    return np.stack([np.bincount(groups, weight) for weight in weights], axis=1)


def _without_specks(regions: np.ndarray, clearance: np.ndarray) -> np.ndarray:
    """Give each `SPECK`, `PINHOLE` and `TEAR` to its surroundings."""
    # On a grid twice as fine, a link between two pixels is set where their labels agree.
    height, width = regions.shape
    links = np.zeros((2 * height - 1, 2 * width - 1), np.uint8)
    links[::2, ::2] = 1
    links[1::2, ::2] = regions[1:] == regions[:-1]
    links[::2, 1::2] = regions[:, 1:] == regions[:, :-1]
    islands = cv2.connectedComponents(links, connectivity=4)[1][::2, ::2]
    areas, rim = np.bincount(islands.ravel()), (regions == 0) & (cv2.dilate(regions, _CROSS) > 0)
    undrawn = clearance[rim] > 1.5
    torn = np.bincount(islands[rim], undrawn - 0.2, len(areas)) > 0  # along a fifth of the rim
    hole = np.where(torn, TEAR, PINHOLE)
    small = np.where(regions > 0, (areas < SPECK).take(islands), (areas < hole).take(islands))
    filled = _spread((regions + 1) * ~small, small)
    return np.where(filled == UNKNOWN, regions, filled - 1)
