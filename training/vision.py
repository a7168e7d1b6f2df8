"""Convolutional networks, sized to a game's pictures."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn

from gdrl.training.flat import Layout

FEATURES = 128
#: Bytes are divided by this, less 1, which gives -1 to 1.
HALF_RANGE = 127.5
#: Layers are added until a picture has no more places than this.
_SMALL_ENOUGH = 64


class Eye(nn.Module):
    """For flat pictures of height by width by channels, perhaps after an axis of frames."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.shape = frames, *sides, colours = shape if len(shape) == 4 else (1, *shape)
        channels, self.layers = frames * colours, nn.Sequential()
        while not self.layers or math.prod(sides) > _SMALL_ENOUGH:
            step = 4 if not self.layers and min(sides) >= 48 else 2
            kernel = min(2 * step, sides[0]), min(2 * step, sides[1])
            filters = min(16 + 8 * len(self.layers), 64)
            self.layers.extend([nn.Conv2d(channels, filters, kernel, step), nn.ReLU()])
            sides = [(side - size) // step + 1 for side, size in zip(sides, kernel, strict=True)]
            channels = filters
        last = nn.Linear(channels * math.prod(sides), FEATURES)
        self.layers.extend([nn.Flatten(), last, nn.ReLU()])

    def forward(self, rows: Tensor) -> Tensor:
        # Channels stay last in memory, where torch's CPU convolutions are fastest.
        pixels = rows.reshape(-1, *self.shape).permute(0, 2, 3, 1, 4).flatten(3)
        features: Tensor = self.layers((pixels / HALF_RANGE - 1).permute(0, 3, 1, 2))
        return features


class Vision(nn.Module):
    """Replaces each picture in flat observations by its features. Other columns pass through."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.eyes = nn.ModuleList(map(Eye, layout.pictures))
        self._layout = layout

    @staticmethod
    def width_for(layout: Layout) -> int:
        return layout.numbers + FEATURES * len(layout.pictures)

    def forward(self, rows: Tensor) -> Tensor:
        if not self._layout.pictures:
            return rows
        widths = map(math.prod, self._layout.pictures)
        numbers, *pictures, rest = rows.split(
            [self._layout.numbers, *widths, rows.shape[1] - self._layout.width], dim=1
        )
        seen = (eye(picture) for eye, picture in zip(self.eyes, pictures, strict=True))
        return torch.cat([numbers, *seen, rest], dim=1)
