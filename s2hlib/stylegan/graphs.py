"""Painting on a CUDA card: in half precision, and replayed from a recording.

A picture is some hundreds of small kernels, and Python starts them more slowly than a card runs
them. A CUDA graph records them once, and then starts them all with one call.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from s2hlib.stylegan.generator import Generator, Person
from s2hlib.stylegan.layers import Noise


class Recording(NamedTuple):
    key: tuple  # all that the graph takes for granted
    graph: torch.cuda.CUDAGraph
    ws: Tensor  # it reads from here
    person: Person  # and writes to here


_recordings: WeakKeyDictionary[Generator, dict[Noise, Recording]] = WeakKeyDictionary()


@torch.no_grad()
def replayed(generator: Generator, ws: Tensor, noise: Noise = "const") -> Person:
    """`generator(ws, noise)` without gradients, in the fastest way that the device has."""
    if not ws.is_cuda:
        return generator(ws, noise)
    places = (tensor.data_ptr() for tensor in (*generator.parameters(), *generator.buffers()))
    key, known = (ws.shape, *places), _recordings.setdefault(generator, {})
    with torch.cuda.device(ws.device):
        if noise not in known or known[noise].key != key:
            known[noise] = _record(
                generator, ws.clone(memory_format=torch.contiguous_format), noise, key
            )
        known[noise].ws.copy_(ws)
        known[noise].graph.replay()
    return Person(*(part.clone() for part in known[noise].person))


def _record(generator: Generator, ws: Tensor, noise: Noise, key: tuple) -> Recording:
    graph, aside = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    half = torch.autocast("cuda", torch.float16, cache_enabled=False)
    with torch.random.fork_rng(devices=[ws.device]), half:
        aside.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(aside):  # the first runs choose algorithms, which cannot be recorded
            for _ in range(2):
                generator(ws, noise)
        torch.cuda.current_stream().wait_stream(aside)
        with torch.cuda.graph(graph):
            person = generator(ws, noise)
    return Recording(key, graph, ws, person)
