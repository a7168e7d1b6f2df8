"""Torch's Adam, without its wrappers for the compiler, which takes over a second to load.

Torch does not promise how its methods are wrapped, so pyproject.toml bounds its version.
"""

from __future__ import annotations

import inspect

import torch


class Adam(torch.optim.Adam):
    add_param_group = inspect.unwrap(torch.optim.Adam.add_param_group)
    load_state_dict = inspect.unwrap(torch.optim.Adam.load_state_dict)
    state_dict = inspect.unwrap(torch.optim.Adam.state_dict)
    zero_grad = inspect.unwrap(torch.optim.Adam.zero_grad)
    step = torch.no_grad()(inspect.unwrap(torch.optim.Adam.step))
