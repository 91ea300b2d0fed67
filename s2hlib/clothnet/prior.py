"""Where the codes really lie: a mixture of Gaussians, to sample from in place of N(0, I).

A KL weight that is low enough for sharp sketches leaves the codes in clumps, about one for each
kind of outfit. N(0, I) also draws from the gaps between them, which decode to patchwork.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Mixture(nn.Module):
    """Until it is fitted, every component is N(0, I)."""

    shares: Tensor  # (K,)
    centres: Tensor  # (K, D)
    roots: Tensor  # (K, D, D): each covariance is root @ root.T

    def __init__(self, components: int, latent: int) -> None:
        super().__init__()
        self.register_buffer("shares", torch.full((components,), 1 / components))
        self.register_buffer("centres", torch.zeros(components, latent))
        self.register_buffer("roots", torch.eye(latent).repeat(components, 1, 1))

    def sample(self, generator: torch.Generator, truncation: float = 1.0) -> Tensor:
        """One code (1, D). `truncation` scales its distance from its component's centre."""
        (k,) = torch.multinomial(self.shares.cpu(), 1, generator=generator)
        noise = torch.randn(self.centres.shape[1], generator=generator).to(self.centres)
        return (self.centres[k] + truncation * self.roots[k] @ noise)[None]

    @torch.no_grad()
    def refit(self, codes: Tensor) -> None:
        """One round of k-means on codes (N, D). A component left empty restarts at a code."""
        nearest = torch.cdist(codes, self.centres).argmin(1)
        self.shares.copy_(F.one_hot(nearest, len(self.shares)).float().mean(0))
        floor = 1e-4 * torch.eye(codes.shape[1], device=codes.device)
        for k in range(len(self.shares)):
            own = codes[nearest == k]
            own = own if len(own) > 1 else codes[torch.randint(len(codes), (1,))]
            self.centres[k] = own.mean(0)
            self.roots[k] = torch.linalg.cholesky(own.T.cov(correction=0) + floor)
