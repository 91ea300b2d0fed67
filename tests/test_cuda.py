"""The GPU against the CPU. These need no download, and skip without a CUDA card."""

import numpy as np
import pytest
import torch

from s2hlib import Sketch2Human
from s2hlib.latent import on_white
from s2hlib.reference import Reference
from s2hlib.samples import DRAWINGS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


@pytest.mark.parametrize("method", ["latent", "guided"])
def test_cuda_draws_what_the_cpu_draws(method):
    cpu, cuda = Sketch2Human.load(device="cpu"), Sketch2Human.load()
    person = cpu.latent.generator(cpu.latent.generator.sample(1, seed=0))
    reference = Reference(on_white(person)[0], person.regions[0].byte().numpy())
    pictures = [
        np.asarray(m.generate(DRAWINGS["coat"], reference, method), float) for m in (cpu, cuda)
    ]
    assert cuda.layout_network.last.weight.is_cuda
    assert np.abs(pictures[0] - pictures[1]).mean() < 2  # the devices' noise differs
