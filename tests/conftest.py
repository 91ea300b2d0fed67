import numpy as np
import pytest

from s2hlib import Sketch2Human, images
from s2hlib.data import people
from s2hlib.data.mannequin import random_mannequin
from s2hlib.experiments.memory import digest
from s2hlib.labels import REGION_COLOURS
from s2hlib.nets.dino import Dino
from s2hlib.samples import DRAWINGS


@pytest.fixture(scope="session", autouse=True)
def one_look_at_each_picture():
    """DINOv2 is frozen and slow, and many tests show it the same photo."""
    forward, seen = Dino.forward, {}

    def remembering(self, pictures, wanted=None):
        if wanted is not None or pictures.is_cuda or pictures.requires_grad:
            return forward(self, pictures, wanted)
        if (key := digest(pictures.cpu().numpy())) not in seen:
            seen[key] = forward(self, pictures)
        return seen[key].clone()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Dino, "forward", remembering)
        yield


@pytest.fixture(scope="session")
def model():
    return Sketch2Human.load()


@pytest.fixture(scope="session")
def photo(model, tmp_path_factory):
    """A stand-in for a real photo, of known colours: a red top over blue trousers."""
    wear = {"top": "#b02828", "trousers": "#284090"}
    path = tmp_path_factory.mktemp("photo") / "photo.png"
    images.save(model.generate(DRAWINGS["trousers"], wear=wear, size=640), path)
    return path


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    """A folder of prepared people: four mannequins in flat colours."""
    folder = tmp_path_factory.mktemp("people")
    maps = [random_mannequin(np.random.default_rng(i), novice=0.0).regions for i in range(4)]
    for kind, cut in (("bodies", np.s_[:]), ("heads", np.s_[:128, 64:192])):
        people.write(folder, kind, [people.encode((REGION_COLOURS[m[cut]], m[cut])) for m in maps])
    return folder
