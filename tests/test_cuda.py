"""The GPU against the CPU. These skip without a CUDA card."""

import numpy as np
import pytest
import torch

from s2hlib import Sketch2Human
from s2hlib.experiments.bench import random_generator
from s2hlib.latent import on_white
from s2hlib.reference import Reference
from s2hlib.samples import DRAWINGS
from s2hlib.stages.catalogue import start
from s2hlib.stylegan import textbook
from s2hlib.stylegan.graphs import replayed
from s2hlib.weights import place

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


def test_a_replayed_graph_follows_new_codes_and_new_weights():
    generator = place(random_generator(), "cuda")
    for seed in range(3):
        ws = generator.sample(2, seed=seed)
        got, wanted = replayed(generator, ws).picture, textbook.synthesis(generator, ws)
        assert (got - wanted).norm() < 0.02 * wanted.norm()  # half precision
        generator.synthesis["b64"].conv1.weight.normal_()


def test_a_seed_fixes_a_replayed_graphs_noise():
    generator, pictures = place(random_generator(), "cuda"), []
    for seed in (0, 0, 1):
        torch.manual_seed(seed)
        pictures.append(replayed(generator, generator.sample(1, seed=0), "random").picture)
    assert torch.allclose(pictures[0], pictures[1], atol=0.01)
    assert not torch.allclose(pictures[0], pictures[2], atol=0.01)


@pytest.mark.parametrize("compiled", [False, True])
def test_training_picks_the_card_and_changes_the_weights(compiled, tiny_data, tmp_path):
    run = start("head-generator", tmp_path, {"photos": "2"}, tiny_data)
    weight = run.stage.generator.synthesis["b8"].conv1.weight
    before = weight.detach().clone()
    run.train(3, compiled=compiled)
    assert weight.is_cuda and weight.isfinite().all() and not torch.equal(weight, before)
