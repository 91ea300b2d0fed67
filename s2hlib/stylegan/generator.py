"""The generator: z to w by the mapping network, and W+ to a picture and its parsing."""

import math
from dataclasses import dataclass
from typing import NamedTuple, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.labels import Region
from s2hlib.stylegan.layers import LIMIT, Dense, Noise, StyledConv, ToImage, activate, upsample
from s2hlib.weights import Model


@dataclass(frozen=True)
class GeneratorConfig:
    channels: tuple[int, ...] = (128, 160, 192, 160, 128, 64, 32)  # at heights 4, 8, 16, ...
    aspect: int = 2  # height over width
    z_dim: int = 128
    w_dim: int = 256
    mapping_layers: int = 4
    mapping_rate: float = 1.0
    limit: float | None = LIMIT  # activations are clamped to this
    parsed: int | None = None  # only this many blocks have a toSeg; an official file has none

    @property
    def size(self) -> tuple[int, int]:
        """The picture's height and width."""
        height = 2 ** (len(self.channels) + 1)
        return height, height // self.aspect

    @property
    def styles(self) -> int:
        """How many vectors a code in W+ has."""
        return 2 * len(self.channels)


STYLEGAN_HUMAN = GeneratorConfig((512, 512, 512, 512, 512, 256, 128, 64, 32), 2, 512, 512, 8, 0.01)
LARGE = 15  # the last style of a generator 512 pixels tall
SHARED = 9  # the styles up to 64 pixels, where kernels are larger than features


class Person(NamedTuple):
    """What G(w) gives."""

    picture: Tensor  # (B, 3, H, W), about [-1, 1]
    logits: Tensor  # (B, 18, H, W), one channel for each `Region`

    @property
    def regions(self) -> Tensor:
        """The parsing map (B, H, W)."""
        return self.logits.argmax(1)


class Halfway(NamedTuple):
    """All that later layers need from the earlier ones. Keep it, and they need not run again."""

    styles: int  # how many have been read, which is also how many convolutions have run
    features: Tensor  # the last convolution's output (B, C, h, w)
    person: Person | None  # the sum of the toRGB and toSeg layers so far

    def pick(self, index: Tensor | slice) -> "Halfway":
        """Some of the batch."""
        person = self.person and Person(*(part[index] for part in self.person))
        return Halfway(self.styles, self.features[index], person)


class Mapping(nn.Module):
    """Bends Gaussian z (B, z_dim) into w (B, w_dim), which follows the data's distribution."""

    w_avg: Tensor

    def __init__(self, config: GeneratorConfig) -> None:
        super().__init__()
        for index in range(config.mapping_layers):
            inputs = config.w_dim if index else config.z_dim
            self.add_module(f"fc{index}", Dense(inputs, config.w_dim, rate=config.mapping_rate))
        self.register_buffer("w_avg", torch.zeros(config.w_dim))

    def forward(self, z: Tensor, truncation: float = 1.0) -> Tensor:
        """`truncation` below 1 pulls w towards the average person: safer, and less varied."""
        x = z * torch.rsqrt(z.square().mean(1, keepdim=True) + 1e-8)
        for layer in self.children():
            x = activate(layer(x))
        return self.w_avg + truncation * (x - self.w_avg)


class Block(nn.Module):
    """One resolution. The first starts from a learned constant, the others by doubling."""

    def __init__(self, config: GeneratorConfig, level: int) -> None:
        super().__init__()
        width, w_dim, limit = config.channels[level], config.w_dim, config.limit or math.inf
        size = (4 << level, (4 << level) // config.aspect)
        if level == 0:
            self.const = nn.Parameter(torch.randn(width, *size))
        else:
            self.conv0 = StyledConv(config.channels[level - 1], width, w_dim, size, True, limit)
        self.conv1 = StyledConv(width, width, w_dim, size, False, limit)
        self.torgb = ToImage(width, 3, w_dim, limit)
        if config.parsed is None or level < config.parsed:
            self.toseg = ToImage(width, len(Region), w_dim)  # the semantic branch


class Generator(Model):
    """StyleGAN2 with a semantic branch (Sketch2Human, Section III-A1)."""

    Config = GeneratorConfig

    def __init__(self, config: GeneratorConfig) -> None:
        super().__init__(config)
        self.mapping = Mapping(config)
        levels = range(len(config.channels))
        self.synthesis = nn.ModuleDict({f"b{4 << level}": Block(config, level) for level in levels})

    def forward(self, ws: Tensor, noise: Noise = "const", blocks: int | None = None) -> Person:
        """Paint codes in W+, (B, styles, w_dim). toRGB shares its style with the next block.

        With `blocks`, stop after that many, at a smaller size.
        """
        levels = len(self.config.channels[:blocks])
        return self.finish(self.begin(ws, 0), ws[:, : 2 * levels], noise)

    def begin(
        self, ws: Tensor, cut: int, noise: Noise = "const", start: Halfway | None = None
    ) -> Halfway:
        """Run the layers that read the first `cut` styles, less any that `start` has behind it."""
        blocks = cast(list[Block], list(self.synthesis.values()))
        state = start or Halfway(0, blocks[0].const.expand(len(ws), -1, -1, -1), None)
        for style in range(state.styles, min(cut, self.config.styles - 1)):
            level, w, person = (style + 1) // 2, ws[:, style], state.person
            if style % 2:
                person = self._added(state, level - 1, w)
            layer = blocks[level].conv0 if style % 2 else blocks[level].conv1
            state = Halfway(style + 1, layer(state.features, w, noise), person)
        return state

    def finish(self, start: Halfway, ws: Tensor, noise: Noise = "const") -> Person:
        """Go on from `begin`, with the later styles of `ws`. The early layers do not run again."""
        last = ws.shape[1] - 1
        if ws.is_cpu and len(ws) > 1 and last >= LARGE:  # one person's features fit a CPU's cache
            start = self.begin(ws, SHARED, noise, start)
            each = (slice(index, index + 1) for index in range(len(ws)))
            people = [self.finish(start.pick(one), ws[one], noise) for one in each]
            picture = torch.cat([person.picture for person in people])
            if self.config.parsed == 0:
                return Person(picture, people[0].logits.expand(len(ws), -1, -1, -1))
            return Person(picture, torch.cat([person.logits for person in people]))
        picture, logits = self._added(self.begin(ws, last, noise, start), last // 2, ws[:, last])
        if self.config.parsed != 0 and logits.shape[2:] != picture.shape[2:]:
            logits = F.interpolate(logits, picture.shape[2:], mode="bilinear")
        return Person(picture, logits.expand(-1, -1, *picture.shape[2:]))

    def _added(self, state: Halfway, level: int, w: Tensor) -> Person:
        """The picture and parsing so far, doubled, plus one block's corrections."""
        block, x = cast(Block, self.synthesis[f"b{4 << level}"]), state.features
        picture, parses = block.torgb(x, w), hasattr(block, "toseg")
        if state.person is None:
            blank = picture.new_zeros(len(x), len(Region), 1, 1)
            return Person(picture, block.toseg(x, w) if parses else blank)
        earlier, logits = state.person
        if parses:
            logits = upsample(logits) + block.toseg(x, w)
        return Person(upsample(earlier) + picture, logits)

    def broadcast(self, w: Tensor) -> Tensor:
        """W to W+: the same w (B, w_dim) for every layer, (B, styles, w_dim)."""
        return w[:, None].expand(-1, self.config.styles, -1)

    def sample(self, count: int, truncation: float = 1.0, seed: int | None = None) -> Tensor:
        """Random codes in W+. A seed gives the same codes on every device."""
        shape, device = (count, self.config.z_dim), self.mapping.w_avg.device
        if seed is None:
            z = torch.randn(shape, device=device)
        else:
            z = torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(device)
        return self.broadcast(self.mapping(z, truncation))
