import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from s2hlib.frame import Frame, resize_labels


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 80), st.integers(0, 80), st.integers(1, 70), st.integers(1, 70))
def test_a_frame_crops_nothing_and_puts_it_back(top, left, height, width):
    mask = np.zeros((100, 120), np.uint8)
    mask[top : top + height, left : left + width] = 7
    frame = Frame.around(mask)
    assert frame.height == 2 * frame.width
    assert np.array_equal(frame.inverse().cut(frame.cut(mask)), mask)


def test_a_person_gets_five_percent_above_and_below():
    mask = np.zeros((600, 600), bool)
    mask[100:500, 300:380] = True
    assert Frame.around(mask) == Frame(80, 230, 440, 220, (600, 600))


def test_resizing_invents_no_label():
    labels = np.array([[2, 10], [10, 2]], np.uint8).repeat(5, 0).repeat(5, 1)
    for size in ((37, 37), (3, 3)):
        assert set(np.unique(resize_labels(labels, size))) == {2, 10}
