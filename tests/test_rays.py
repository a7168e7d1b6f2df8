"""Ray sensors, and what physics shows right after a reset."""

import numpy as np
import pytest

from gdrl.wrappers.gym import GameEnv
from gdrl.wrappers.sb3 import GameVecEnv

BODIES = ["StaticBody", "CharacterBody", "RigidBody", "Area"]


@pytest.fixture(params=["2D", "3D", "Jolt 3D"])
def world(request, lab):
    game, dimension = lab, request.param[-2:]
    if "Jolt" in request.param:
        game = request.getfixturevalue("configure")('[physics]\n3d/physics_engine="Jolt Physics"')
    return game, dimension, {"case": f"sight_{dimension.lower()}"}


@pytest.mark.parametrize("body", BODIES)
def test_the_first_observation_sees_what_the_reset_moved(world, body):
    game, dimension, params = world
    with GameEnv(game, params={**params, "body": body + dimension}) as env:
        for distance in (2, 8, 5):
            obs, _ = env.reset(options={"distance": distance} if distance != 2 else None)
            assert 10 * (1 - obs["rays"][0]) == pytest.approx(distance, abs=0.01)
            assert 10 * (1 - env.step(0)[0]["rays"][0]) == pytest.approx(distance, abs=0.01)


def test_a_contact_of_the_last_episode_does_not_reach_the_next(world):
    game, dimension, params = world
    params = {**params, "body": "CharacterBody" + dimension, "trap_at": 5, "reset_after": 6}
    with GameVecEnv(game, params=params) as env:
        env.reset()
        assert [env.step([0])[0]["entries"][0, 0] for _ in range(5)] == [0] * 5


def test_2d_rays_run_clockwise_from_behind(lab):
    with GameEnv(lab, params={"case": "sight_2d", "columns": 4}) as env:
        for index, degrees in enumerate([-135, -45, 45, 135]):
            rays = env.reset(options={"degrees": degrees})[0]["rays"]
            assert rays == pytest.approx(0.8 * np.eye(4)[index], abs=1e-3)


@pytest.mark.parametrize(("class_mask", "flag"), [(1, 1), (2, 0)])
def test_3d_rays_run_by_column_and_can_tell_what_they_hit(lab, class_mask, flag):
    params = {"case": "sight_3d", "columns": 2, "rows": 2, "classes": True}
    with GameEnv(lab, params={**params, "class_mask": class_mask}) as env:
        for index, shift in enumerate([(-0.6, -0.6), (-0.6, 0.6), (0.6, -0.6), (0.6, 0.6)]):
            rays = env.reset(options={"shift": shift})[0]["rays"].reshape(4, 2)
            expected = np.outer(np.eye(4)[index], [1 - 0.2 / np.cos(np.radians(15)) ** 2, flag])
            assert rays == pytest.approx(expected, abs=1e-3)
