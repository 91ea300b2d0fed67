import pytest
import torch
import torch.nn.functional as F

from s2hlib.device import one_hot
from s2hlib.inversion import EncoderWeights, embed, encoder_loss
from s2hlib.labels import Region
from s2hlib.losses import Balance, Perceptual, cross_entropy, dice, edge_loss
from s2hlib.nets.critics import latent_critic
from s2hlib.nets.encoder import Encoder, EncoderConfig
from s2hlib.statistics import region_means, with_stand_ins
from s2hlib.strokes import semantic_sketch


def test_an_edge_the_wrong_way_round_costs_less_than_none():
    step = torch.zeros(1, 1, 32, 32)
    step[..., 16:] = 0.5
    wrong, none = step.flip(3), torch.full_like(step, 0.25)
    assert edge_loss(wrong, step) < 0.1 * edge_loss(none, step)
    assert F.l1_loss(wrong, step) > F.l1_loss(none, step)


def test_dice_of_half_an_overlap():
    predicted, target = torch.zeros(2, 1, 1, 100, 100)
    predicted[..., :50], target[..., 25:75] = 1, 1
    assert dice(predicted, target) == pytest.approx(0.5, abs=1e-3)
    assert dice(target, target) == 0


def test_cross_entropy_matches_torch():
    logits, labels = torch.randn(2, 5, 4, 4), torch.randint(5, (2, 4, 4))
    torch.testing.assert_close(
        cross_entropy(logits, one_hot(labels, 5)), F.cross_entropy(logits, labels)
    )


@pytest.mark.parametrize("loudness", [1e-3, 1e3])
def test_balance_fixes_the_ratio_of_two_gradients(loudness):
    x = torch.zeros(2, requires_grad=True)
    first, second = Balance.apply(x, torch.tensor(0.5))
    (4 * first[0] + loudness * second[1]).backward()
    assert x.grad.tolist() == pytest.approx([4, 2])


def test_a_missing_region_borrows_from_its_stand_in():
    regions = torch.tensor([Region.TOP, Region.TROUSERS]).repeat_interleave(50).view(1, 10, 10)
    masks = one_hot(regions, len(Region))
    cues = with_stand_ins(region_means(regions[:, None].expand(1, 3, 10, 10).float(), masks), masks)
    assert cues[0, [Region.DRESS, Region.SKIRT], 0].tolist() == [Region.TOP, Region.TROUSERS]


def test_each_term_of_equation_1_alone_reaches_the_encoder(model):
    generator, encoder = model.latent.generator, Encoder(EncoderConfig())
    w = generator.sample(1, seed=0)
    person = generator(w)
    sketch = model.sketcher(person.picture)
    guess = embed(encoder, generator, semantic_sketch(person.regions, sketch))
    judges = generator, model.sketcher, Perceptual(), latent_critic(w.shape[2])
    terms = encoder_loss(guess, w, person.regions, sketch, *judges, EncoderWeights())
    for term in ("adversarial", "latent", "sketch", "cross-entropy", "dice"):
        encoder.zero_grad()
        terms[term].backward(retain_graph=True)
        assert next(encoder.parameters()).grad.abs().sum() > 0, term
    assert all(parameter.grad is None for parameter in generator.parameters())
