"""RLlib's own networks for DQN and SAC, behind a CNN for each picture."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces
from ray.rllib.algorithms.dqn.dqn_catalog import DQNCatalog
from ray.rllib.algorithms.sac.sac_catalog import SACCatalog
from ray.rllib.core import Columns
from torch import nn

from gdrl.training.learners.networks.encoders import RowEncoder, count_features


class PictureEncoder(nn.Module):
    def __init__(self, vision: RowEncoder, inner: Any) -> None:
        super().__init__()
        self.vision, self.inner = vision, inner

    def forward(self, batch: dict[str, Any], **_: Any) -> Any:
        return self.inner({**batch, Columns.OBS: self.vision(batch[Columns.OBS])})


class _WithPictures:
    def __init__(self, observation_space: Any, action_space: Any, model_config_dict: Any) -> None:
        self._layout = model_config_dict["layout"]
        features = spaces.Box(-np.inf, np.inf, (count_features(self._layout),), np.float32)
        super().__init__(features, action_space, model_config_dict)  # type: ignore[call-arg]

    def build_encoder(self, framework: str) -> Any:
        return self._with_pictures(super().build_encoder(framework))  # type: ignore[misc]

    def _with_pictures(self, encoder: Any) -> Any:
        layout = self._layout
        return PictureEncoder(RowEncoder(layout), encoder) if layout.pixels else encoder


class Dqn(_WithPictures, DQNCatalog):
    pass


class Sac(_WithPictures, SACCatalog):
    def build_qf_encoder(self, framework: str) -> Any:
        return self._with_pictures(super().build_qf_encoder(framework))
