"""Frozen, pretrained networks. They come from Hugging Face by name, on first use."""

from collections.abc import Callable
from functools import cache
from importlib import resources
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from s2hlib.errors import InputError
from s2hlib.files import cache_folder, replacing


def pretrained(name: str, **settings: Any) -> nn.Module:
    """A frozen timm model."""
    import huggingface_hub as hub

    file = f"timm/{name}", "model.safetensors"
    try:
        if not hub.try_to_load_from_cache(*file):  # ask once: timm would retry for a minute
            hub.get_hf_file_metadata(hub.hf_hub_url(*file))
        import timm

        model = timm.create_model(name, pretrained=True, **settings)
    except Exception as error:  # each of the hub's HTTP clients has its own kinds
        advice = "its first use needs the network"
        cause = type(error).__name__
        raise InputError(f"timm/{name}: cannot download this model ({cause}); {advice}") from error
    return model.eval().requires_grad_(False)


class Normalise(nn.Module):
    """From [-1, 1] to the ImageNet statistics that every backbone here expects."""

    mean: Tensor
    std: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor([-0.030, -0.088, -0.188]).view(3, 1, 1), False)
        self.register_buffer("std", torch.tensor([0.458, 0.448, 0.450]).view(3, 1, 1), False)

    def forward(self, pictures: Tensor) -> Tensor:
        return (pictures - self.mean) / self.std


class Pyramid(nn.Module):
    """The first stages of a classifier: (B, 3, H, W) in [-1, 1] to one feature map a stage."""

    def __init__(self, *stages: nn.Module) -> None:
        super().__init__()
        self.normalise, self.stages = Normalise(), nn.ModuleList(stages)
        self.eval().requires_grad_(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        features = [self.normalise(pictures)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]


def vgg() -> Pyramid:
    """VGG-16 up to relu3_3: 64, 128 and 256 channels at full, half and quarter size."""
    from torchvision.models.vgg import cfgs, make_layers  # a slower import than torch itself

    layers = make_layers(cfgs["D"][:9])
    _fill(layers, "vgg16", lambda: pretrained("vgg16.tv_in1k").get_submodule("features"))
    return Pyramid(layers[:4], layers[4:9], layers[9:])


def resnet() -> Pyramid:
    """ResNet-18 up to layer 3: 64, 128 and 256 channels at 1/4, 1/8 and 1/16 size."""
    from torchvision.models import resnet18

    net = resnet18()
    del net.layer4, net.fc
    _fill(net, "resnet18", lambda: pretrained("resnet18.tv_in1k"))
    first = nn.Sequential(net.conv1, net.bn1, net.relu, net.maxpool, net.layer1)
    return Pyramid(first, net.layer2, net.layer3)


@cache
def lpips_weights() -> list[Tensor]:
    """How much LPIPS counts each channel of `vgg`'s stages, each (1, C, 1, 1)."""

    def from_package() -> dict[str, Tensor]:
        with resources.files("lpips").joinpath("weights/v0.1/vgg.pth").open("rb") as file:
            return torch.load(file, "cpu", weights_only=True)

    saved = kept("lpips", from_package)
    return [saved[f"lin{stage}.model.1.weight"].float() for stage in range(3)]


def fetch_all() -> None:
    """Put the layers that the losses use in the cache, for training or teaching offline."""
    for fetch in (vgg, resnet, lpips_weights):
        fetch()


def _fill(part: nn.Module, name: str, whole: Callable[[], nn.Module]) -> None:
    def needed() -> dict[str, Tensor]:
        return {key: t for key, t in whole().state_dict().items() if key in part.state_dict()}

    part.load_state_dict(kept(name, needed))


def kept(name: str, fetch: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    """Keep just the layers in use in the cache, which then is enough to train offline."""
    path = cache_folder() / f"{name}.safetensors"
    if not path.exists():
        with torch.random.fork_rng(devices=[]):
            tensors = {key: t.half() if t.ndim > 1 else t for key, t in fetch().items()}
        with replacing(path) as scratch:
            save_file(tensors, scratch)
    return load_file(path)
