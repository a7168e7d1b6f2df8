"""What docs/protocol.md asks of every engine. A game's episodes must end within STEPS steps."""

import itertools
import os
import socket

import msgpack
import pytest

from gdrl.bridge.compare import difference
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import Autoreset
from gdrl.bridge.wire import old_dialect
from gdrl.bridge.wire.framing import frame
from gdrl.training.diagnostics.check.trial import Trial, divergence

STEPS = 24
WELCOME = {
    "type": "welcome",
    "protocol": 1,
    "seed": 2**63 - 1,
    "autoreset": "same_step",
    "action_repeat": None,
    "realtime": False,
    "spin_usec": 0,
    "demonstrate": False,
}


def launch(plugin, **options):
    return Pool(plugin.game, PoolOptions(params=plugin.params, max_restarts=0, **options))


def first(steps, count=STEPS):
    return list(itertools.islice(steps, count + 1))


def ended(batch):
    return set(batch.endings.ids.tolist()) if batch.endings else set()


def began(batch):
    return set(batch.decisions.ids[batch.decisions.began].tolist())


class Wire:
    """A trainer that sends whatever it is given."""

    def __init__(self, plugin, spawn):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.settimeout(60)
            own = {"GDRL_PORT": str(listener.getsockname()[1]), "GDRL_TOKEN": "secret"}
            variables = {**os.environ, **plugin.game.variables, "GDRL_HOST": "127.0.0.1", **own}
            self.process = spawn(*plugin.game.command(60), env=variables)
            self.sock = listener.accept()[0]
        self.sock.settimeout(60)
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.file = self.sock.makefile("rb")

    def send(self, **message):
        self.sock.sendall(frame(msgpack.packb(message)))

    def receive(self):
        body = self.file.read(int.from_bytes(self.file.read(4), "little"))
        return msgpack.unpackb(body, strict_map_key=False)


@pytest.fixture
def wire(plugin, spawn):
    wire = Wire(plugin, spawn)
    with wire.sock, wire.file:
        yield wire


def test_it_speaks_first_skips_what_it_does_not_know_and_quits_when_told(plugin, wire):
    hello = wire.receive()
    assert (hello["type"], hello["token"]) == ("hello", "secret") and hello["protocol"] >= 1
    future = {"ünknown": [None, True, -1, -200, 70_000, 1.5, b"\0", "x" * 300, {"a": [0] * 20}]}
    welcome = frame(msgpack.packb({**WELCOME, "params": plugin.params, **future}))
    for byte in old_dialect.GREETING + welcome:
        wire.sock.sendall(bytes([byte]))
    spec = wire.receive()
    assert (spec["type"], spec["autoreset"]) == ("spec", "same_step")
    wire.send(type="reset", seed=None, options={}, **future)
    assert len(wire.receive()["batches"]) == len(spec["policies"])
    wire.send(type="close")
    assert wire.process.wait(30) == 0


def test_an_unknown_message_is_answered_with_an_error(plugin, wire):
    wire.receive()
    wire.send(**WELCOME, params=plugin.params)
    wire.receive()
    wire.send(type="levitate")
    answer = wire.receive()
    assert answer["type"] == "error" and "levitate" in answer["message"]


def test_under_same_step_autoreset_an_episode_begins_as_the_last_one_ends(plugin):
    with launch(plugin) as pool:
        start, *steps = (batches[0] for batches in first(Trial(0).play(pool)))
        assert began(start) == set(pool.agents(0)) and not start.endings
    assert any(map(ended, steps))
    for batch in steps:
        assert began(batch) == ended(batch)
        assert not batch.decisions.rewards[batch.decisions.began].any()


def test_under_next_step_autoreset_an_agent_sits_out_one_step(plugin):
    with launch(plugin, autoreset=Autoreset.NEXT_STEP) as pool:
        steps = [batches[0] for batches in first(Trial(0).play(pool))]
    assert any(map(ended, steps[:-1]))
    for before, batch in itertools.pairwise(steps):
        assert ended(batch).isdisjoint(batch.decisions.ids.tolist())
        assert began(batch) == ended(before)


def test_a_seed_gives_the_same_episodes_after_other_play_and_in_another_process(plugin):
    with launch(plugin, seed=1) as pool, launch(plugin, seed=1) as other:
        expected = first(Trial(5).play(pool))
        first(Trial(6).play(other), 7)
        assert divergence(other, Trial(5).play(other), expected) is None
        assert any(difference(step, expected[0], str) for step in expected[1:])


def test_a_snapshot_goes_on_the_same_way_every_time(plugin):
    with launch(plugin, seed=1, journal=True) as pool:
        if "snapshots" not in pool.spec.capabilities:
            pytest.skip("It announces no snapshots.")
        trial = Trial(5)
        *_, batches = first(trial.play(pool), 3)
        state = pool.get_state()
        expected = first(trial.go_on(pool, batches, 3), 12)
        for _ in range(2):
            assert divergence(pool, trial.go_on(pool, pool.set_state(state), 3), expected) is None
