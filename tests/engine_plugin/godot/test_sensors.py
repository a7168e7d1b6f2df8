"""Sensors, stacked frames, and what physics shows right after a reset."""

import numpy as np
import pytest
from support import slow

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


@pytest.mark.parametrize(
    ("params", "usual", "migrated"),
    [
        ({"crosses": True}, 0.5, 0.8),
        slow({"crosses": True, "exclude": False}, 0.8, 0.8),
        slow({"scale": 3}, 0.5, 0),
        ({"scale": 0.5, "scales_parent": True}, 0.5, 0.75),
    ],
)
def test_rays_pass_their_own_body_and_follow_their_scale_unless_the_game_is_migrated(
    lab, configure, params, usual, migrated
):
    old = configure("[gdrl]\ncontrollers_reset_themselves=true")
    for game, expected in ((lab, usual), (old, migrated)):
        for dimension in ("2D", "3D"):
            with GameEnv(
                game, params={"case": "own_body", "dimension": dimension, **params}
            ) as env:
                assert env.reset()[0]["rays"] == pytest.approx([expected], abs=1e-3)


def in_plane(values, dimension):
    """Vectors as pairs. In 3D their Y must be 0."""
    vectors = np.reshape(values, (-1, int(dimension[0])))
    assert dimension == "2D" or not vectors[:, 1].round(4).any()
    return vectors[:, [0, -1]]


def test_a_controller_observes_its_sensors_and_all_are_right_after_a_reset(world):
    game, dimension, _ = world
    params = {"case": "senses", "dimension": dimension, "places": [[9, 9]] * 3}
    with GameEnv(game, params=params) as env:
        assert list(env.observation_space) == ["Rays", "Grid", "Position", "Nearest", "Body"]
        assert not env.reset()[0]["Grid"].any()
        env.step(0)
        obs = env.reset(options={"places": [[-4, -2], [3, 0], [-4, -1.9]]})[0]
        turned = env.reset(options={"places": [[0, 3], [0, 30], [0, 40]], "turn": np.pi / 2})[0]
    assert obs["Rays"] == pytest.approx([0.75, 0, 0, 1], abs=0.01)
    grid = np.zeros((5, 3, 2))
    grid[0, 0], grid[3:, 1, 1] = [2, 1], 1
    assert obs["Grid"].tolist() == grid.ravel().tolist()
    assert in_plane(obs["Position"], dimension)[0] == pytest.approx([-0.8, -0.4])
    nearest = obs["Nearest"].reshape(3, -1)
    expected = np.array([[0.6, 0], [-0.8, -0.38], [-0.8, -0.4]])
    assert nearest[:, 0].all() and in_plane(nearest[:, 1:], dimension) == pytest.approx(expected)
    assert turned["Rays"] == pytest.approx([0.75, 1, 1, 0], abs=0.01)
    assert turned["Nearest"].reshape(3, -1)[:, :2] == pytest.approx(
        np.array([[1, 0.6], [0, 0], [0, 0]])
    )


def test_a_body_sensor_reads_in_the_bodys_own_axes(world):
    game, dimension, _ = world
    params = {"case": "senses", "dimension": dimension, "places": [[9, 9]] * 3}
    pose = {"turn": np.pi / 2, "bend": np.pi, "velocity": [0, 5], "spin": 2.0}
    with GameEnv(game, params=params | pose) as env:
        body = env.reset()[0]["Body"]
    expected = {
        "2D": [0.5, 0, 0, 0, 1, -1, 0, 0.2],
        "3D": [0.5, 0, 0, 0, 0, 0, 0, 1, 0, -1, 0, 0, 0, 1, 0, 0, 0, -1, 0, -0.2, 0],
    }
    assert body == pytest.approx(expected[dimension], abs=1e-5)


def test_stacked_frames_reach_the_final_observation_and_never_the_next_episode(lab):
    with GameVecEnv(lab, params={"frames": 3, "die_at": [11]}) as env:
        stacks = [env.reset()["place"][0, :, 0].tolist()]
        for _ in range(5):
            obs, _, _, infos = env.step([[0]])
            stacks += [
                own["place"][:, 0].tolist() for own in [infos[0].get("terminal_observation")] if own
            ]
            stacks.append(obs["place"][0, :, 0].tolist())
    assert stacks == [[0, 0, 0], [0, 0, 3], [0, 3, 6], [3, 6, 9], [6, 9, 11], [0, 0, 0], [0, 0, 3]]
