"""DINOv2-small (Oquab et al. 2023), the frozen vision transformer under the parser.

Its weights come from timm once. Running them here spares every later start from importing timm,
which takes longer than parsing a photo, and from asking the network whether they have changed.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.nets.backbones import Normalise, kept, pretrained

NAME = "vit_small_patch14_dinov2.lvd142m"
PATCH, WIDTH, HEADS, GRID = 14, 384, 6, 37  # GRID: patches along a side, as it was trained
TAPS = (7, 11)  # the blocks whose tokens are the features


class Block(nn.Module):
    """Attention, then a small network on each token. Each adds to the tokens (B, N, WIDTH)."""

    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.attn = nn.ModuleDict(
            {"qkv": nn.Linear(WIDTH, 3 * WIDTH), "proj": nn.Linear(WIDTH, WIDTH)}
        )
        self.mlp = nn.ModuleDict(
            {"fc1": nn.Linear(WIDTH, 4 * WIDTH), "fc2": nn.Linear(4 * WIDTH, WIDTH)}
        )
        self.ls1, self.ls2 = (nn.ParameterDict({"gamma": torch.ones(WIDTH)}) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (
            self.attn["qkv"](self.norm1(x)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        )
        heard = F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
        x = x + self.ls1["gamma"] * self.attn["proj"](heard)
        return x + self.ls2["gamma"] * self.mlp["fc2"](F.gelu(self.mlp["fc1"](self.norm2(x))))


class Dino(nn.Module):
    """Pictures (B, 3, 14h, 14w) to the tokens of blocks 8 and 12 side by side, (B, 768, h, w)."""

    def __init__(self) -> None:
        super().__init__()
        self.normalise = Normalise()
        with torch.device("meta"):  # no time is spent on random weights
            self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, WIDTH, PATCH, PATCH)})
            self.cls_token = nn.Parameter(torch.empty(1, 1, WIDTH))
            self.pos_embed = nn.Parameter(torch.empty(1, 1 + GRID**2, WIDTH))
            self.blocks = nn.ModuleList(Block() for _ in range(TAPS[-1] + 1))
            self.norm = nn.LayerNorm(WIDTH, 1e-6)
        saved = kept("dinov2", lambda: pretrained(NAME).state_dict())
        self.load_state_dict({key: tensor.float() for key, tensor in saved.items()}, assign=True)
        self.eval().requires_grad_(False)

    def forward(self, pictures: Tensor, wanted: Tensor | None = None) -> Tensor:
        """Patches that are not `wanted`, bool (h, w), take no time and get zeros for features."""
        patches = self.patch_embed["proj"](self.normalise(pictures))
        grid = patches.shape[2:]
        places = self.pos_embed[:, 1:].mT.unflatten(2, (GRID, GRID))
        places = F.interpolate(places.cpu(), grid, mode="bicubic", antialias=True)  # MPS cannot
        first = (self.cls_token + self.pos_embed[:, :1]).expand(len(patches), -1, -1)
        tokens = (patches + places.to(patches)).flatten(2).mT
        chosen = slice(None) if wanted is None else wanted.flatten()
        x, taps = torch.cat([first, tokens[:, chosen]], 1), []
        for index, block in enumerate(self.blocks):
            x = block(x)
            if index in TAPS:
                taps.append(self.norm(x[:, 1:]))
        features = taps[0].new_zeros(*tokens.shape[:2], len(TAPS) * WIDTH)
        features[:, chosen] = torch.cat(taps, 2)
        return features.mT.unflatten(2, grid)
