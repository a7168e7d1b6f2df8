"""Encoders, which turn observations into features. Each picture has a CNN that is sized to it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from gdrl.training.rollout.observations import ObservationLayout, SetOfThings

#: Of a picture, and of a set of things.
FEATURES, SET_FEATURES = 128, 32
#: Bytes are divided by this, less 1, which gives -1 to 1.
HALF_RANGE = 127.5
#: Layers are added until a picture has no more places than this.
_SMALL_ENOUGH = 64


class ImageEncoder(nn.Module):
    """Turns a picture into features. Its shape may begin with an axis of stacked frames."""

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

    def forward(self, pictures: Tensor) -> Tensor:
        # Channels stay last in memory, where torch's CPU convolutions are fastest.
        pixels = pictures.reshape(-1, *self.shape).permute(0, 2, 3, 1, 4).flatten(3)
        features: Tensor = self.layers((pixels / HALF_RANGE - 1).permute(0, 3, 1, 2))
        return features


class SetEncoder(nn.Module):
    """Turns each thing into features with the same two layers, and adds those up: a deep set.

    It has no biases, so an empty row adds nothing.
    """

    def __init__(self, things: SetOfThings) -> None:
        super().__init__()
        self.things = things
        self.first = nn.Linear(things.row_width, SET_FEATURES, bias=False)
        self.second = nn.Linear(SET_FEATURES, SET_FEATURES, bias=False)

    def forward(self, rows: Tensor) -> Tensor:
        each = self.first.forward(rows.reshape(-1, self.things.row_width)).relu_()
        return self.second.forward(each).relu_().view(len(rows), -1, SET_FEATURES).sum(1)


def count_features(layout: ObservationLayout, sets: Sequence[SetOfThings] = ()) -> int:
    of_sets = sum(SET_FEATURES + own.row_width - own.key.width for own in sets)
    return layout.numbers + FEATURES * len(layout.picture_keys) + of_sets


class ObservationEncoder(nn.Module):
    """Takes each observation by its key and in its shape. Gives numbers, pictures, and then sets.

    Of a set, the first row stays among the numbers, since the nearest thing often matters most.
    """

    def __init__(self, layout: ObservationLayout, sets: Sequence[SetOfThings] = ()) -> None:
        super().__init__()
        self.eyes = nn.ModuleList(ImageEncoder(key.shape) for key in layout.picture_keys)
        self.sets = nn.ModuleList(map(SetEncoder, sets))
        self._layout, self._row_widths = layout, {own.key.key: own.row_width for own in sets}

    def forward(self, observations: Mapping[str, Tensor]) -> Tensor:
        parts = []
        for key in self._layout.number_keys:
            own, width = observations[key.key], self._row_widths.get(key.key)
            own = own.flatten(1) if own.ndim > 2 else own
            parts.append(own[:, :width] if width else own)
        for encoder, key in zip(self.eyes, self._layout.picture_keys, strict=True):
            parts.append(encoder(observations[key.key]))
        for encoder, name in zip(self.sets, self._row_widths, strict=True):
            parts.append(encoder.forward(observations[name]))
        return torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]


class RowEncoder(nn.Module):
    """The same for SB3 and RLlib, which pass flat rows. Later columns pass through.

    Checkpoints hold it under the name `vision`, and its image encoders under `eyes`.
    """

    def __init__(self, layout: ObservationLayout) -> None:
        super().__init__()
        self.eyes = nn.ModuleList(ImageEncoder(key.shape) for key in layout.picture_keys)
        self._layout = layout

    def forward(self, rows: Tensor) -> Tensor:
        layout = self._layout
        if not layout.pixels:
            return rows
        widths = [4 * layout.numbers, *(key.width for key in layout.picture_keys)]
        numbers, *pictures, rest = rows.split([*widths, rows.shape[1] - layout.width], dim=1)
        if layout.numbers:
            # The libraries may have cast the row to float, which keeps the value of each byte.
            as_bytes = numbers.to(torch.uint8).flatten().clone()
            numbers = as_bytes.view(torch.float32).reshape(len(rows), layout.numbers)
        features = (encoder(own) for encoder, own in zip(self.eyes, pictures, strict=True))
        return torch.cat([numbers, *features, rest], dim=1)
