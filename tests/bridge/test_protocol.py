"""The wire: the sans-IO protocol, the server's listener, and the addon's msgpack."""

import contextlib
import json
import random
import socket
import tracemalloc

import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import run_script

from gdrl.bridge.errors import GameError
from gdrl.bridge.server import MAX_PENDING, Connection, HandshakeSettings, Server
from gdrl.bridge.spec import Autoreset
from gdrl.bridge.wire import limits, old_dialect
from gdrl.bridge.wire.framing import FrameReader, frame
from gdrl.bridge.wire.protocol import Protocol, Welcome, encode

WELCOME = Welcome(0, Autoreset.SAME_STEP)
HELLO = {"type": "hello", "protocol": 1, "token": "secret", "engine": "test", "game": "test"}
EYE = {"key": "eye", "kind": "box", "dtype": "uint8", "shape": [2, 3, 1], "low": 0, "high": 255}
MOVE = {"key": "move", "kind": "discrete", "choices": 3}
SPEC = {
    "type": "spec",
    "tick_rate": 60,
    "action_repeat": 1,
    "autoreset": "same_step",
    "policies": [{"name": "p", "observations": [EYE], "actions": [MOVE], "masked": True}],
    "agents": [[4, 0, "Four"]],
}
ROWS = {
    "ids": np.int32(4).tobytes(),
    "obs": [bytes(range(6))],
    "rewards": np.float64(0.1).tobytes(),
}
BATCH = {**ROWS, "masks": [b"\1\0\1"], "began": bytes(4), "endings": {**ROWS, "reasons": b"\1"}}
STEP = {"type": "step", "batches": [BATCH]}


def converse(messages, cut=1 << 20):
    peer, events = Protocol("secret", 0, print), []
    for data, answer in zip(
        messages, [lambda: peer.welcome(WELCOME), lambda: peer.reset(0, {}), list], strict=True
    ):
        for start in range(0, len(data), cut):
            peer.feed(data[start : start + cut])
            event = peer.next_event()
        if event is None:
            break
        events.append(event)
        answer()
    return events


@pytest.mark.parametrize("cut", [1, 3, 1000])
def test_pixels_masks_and_endings_arrive_however_the_bytes_are_split(cut):
    _, spec, (batch,) = converse([encode(HELLO), encode(SPEC), encode(STEP)], cut)
    assert str(spec.policies[0].observations[0]) == "eye (2x3x1 picture)"
    assert batch.decisions.obs["eye"][0, 1, 2, 0] == 5 and batch.decisions.began.tolist() == [True]
    assert batch.decisions.masks["move"].tolist() == [[True, False, True]]
    assert (batch.endings.ids[0], batch.endings.rewards[0], batch.endings.reasons[0]) == (4, 0.1, 1)


@given(st.integers(0, 2), st.integers(4, 400), st.binary(min_size=1, max_size=3))
def test_a_damaged_message_is_a_game_error_or_still_well_formed(which, at, noise):
    messages = [bytearray(encode(message)) for message in (HELLO, SPEC, STEP)]
    at = 4 + at % (len(messages[which]) - 7)
    messages[which][at : at + len(noise)] = noise
    with contextlib.suppress(GameError):
        for batch in converse(messages)[2:3]:
            assert len(batch[0].decisions.rewards) == len(batch[0].decisions.ids)


PLAIN = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.text(max_size=4)
    | st.binary(max_size=9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=4,
)


def slots_in(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots_in(value[key])


@settings(max_examples=600)
@given(st.integers(0, 1000), PLAIN)
def test_any_value_in_any_field_is_a_game_error_or_sound_data(at, value):
    step = {**STEP, "batches": [{**BATCH, "infos": [{}], "stats": [{"a": [1.0]}]}], "left": [4]}
    messages = msgpack.unpackb(msgpack.packb([HELLO, SPEC, step]))
    slots = [slot for message in messages for slot in slots_in(message)]
    holder, key = slots[at % len(slots)]
    holder[key] = value
    with contextlib.suppress(GameError):
        for (batch,) in converse([frame(msgpack.packb(message)) for message in messages])[2:]:
            assert [*map(len, batch.decisions.obs.values()), len(batch.decisions.rewards)] == [1, 1]
            assert np.isfinite(batch.decisions.rewards).all()


def nested(depth):
    return {"in": nested(depth - 1)} if depth else {}


@pytest.mark.parametrize(
    ("spec", "batch", "words"),
    [
        ({"agents": [[n, 0, ""] for n in range(limits.MAX_AGENTS + 1)]}, {}, "65,536 agents"),
        ({}, {"infos": [nested(40)]}, "more than 32 levels"),
        ({}, {"infos": [{"many": [[]] * 3_000_000}]}, "exceeds max_array_len"),
        ({}, {"infos": [{"many": [[[]] * 2000] * 2000}]}, "more than 1,048,576 items"),
        ({}, {"stats": [{str(n): [1] for n in range(300)}]}, "one stat too many"),
        ({}, {"ids": np.int32(5).tobytes()}, "not announced"),
    ],
)
def test_what_is_past_a_limit_is_refused_in_bounded_memory(spec, batch, words):
    messages = [HELLO, SPEC | spec, {**STEP, "batches": [BATCH | batch]}]
    frames = [frame(msgpack.packb(message)) for message in messages]
    tracemalloc.start()
    try:
        with pytest.raises(GameError, match=words):
            converse(frames, 1 << 30)
        assert tracemalloc.get_traced_memory()[1] < 100 << 20
    finally:
        tracemalloc.stop()


def test_an_oversized_frame_is_refused_from_its_header():
    reader = FrameReader()
    reader.feed(b"\xff\xff\xff\x7f")
    with pytest.raises(GameError, match="the limit is"):
        reader.next_frame()


@contextlib.contextmanager
def connect(listener, *data):
    with socket.create_connection(("127.0.0.1", listener.port), timeout=10) as sock:
        sock.sendall(b"".join(data))
        with sock.makefile("rb") as stream:
            assert stream.read(len(old_dialect.GREETING)) == old_dialect.GREETING
            yield lambda: msgpack.unpackb(stream.read(int.from_bytes(stream.read(4), "little")))


@pytest.fixture
def listener():
    with contextlib.closing(Server()) as server:
        yield server.open("127.0.0.1", 0, HandshakeSettings("secret", WELCOME, 0, 1.0, print))


def test_wrong_peers_and_a_second_game_are_turned_away_while_the_first_gets_in(listener):
    with connect(listener):  # This one stays silent.
        for wrong_hello in (b"GET / HTTP/1.1\r\n\r\n", encode({**HELLO, "token": "guess"})):
            with connect(listener, wrong_hello) as read:
                assert read()["type"] == "error"
        with connect(listener, encode(HELLO), encode(SPEC)) as read:
            assert read()["type"] == "welcome"
            with connect(listener, encode(HELLO)) as read_second:
                assert "busy with another game" in read_second()["message"]
            connection = listener.results.get(timeout=10)
    assert isinstance(connection, Connection) and listener.results.empty()
    connection.sock.close()


def test_a_crowd_of_silent_peers_keeps_no_game_out(listener):
    with contextlib.ExitStack() as crowd:
        for _ in range(3 * MAX_PENDING):
            crowd.enter_context(connect(listener))
        with connect(listener, encode(HELLO), encode(SPEC)):
            listener.results.get(timeout=5).sock.close()
        assert len(listener.pending) <= MAX_PENDING


def test_a_peer_that_falls_silent_after_hello_meets_a_timeout_that_says_so(listener):
    with connect(listener, encode(HELLO)):
        assert "did not finish the handshake within 1 s" in str(listener.results.get(timeout=10))


def test_a_godot_rl_agents_build_cannot_pass_a_token_that_a_person_has_set(listener):
    with connect(listener, frame(b'{"type": "env_info", "observation_space": {}}')) as read:
        assert "token" in read()["message"]


def random_value(rng, depth=0):
    size = rng.choice([0, 1, 3, 15, 16, 31, 32, 255, 256, 70_000] if depth == 0 else [0, 1, 3])
    makers = [
        lambda: rng.choice([None, True, False, rng.gauss(0, 1e9), float("inf")]),
        lambda: (
            rng.choice([1, -1]) * 2 ** rng.choice([0, 5, 7, 8, 15, 16, 31, 32, 62])
            - rng.randint(0, 1)
        ),
        lambda: "".join(rng.choices("a é漢😀", k=size)),
        lambda: rng.randbytes(size),
        lambda: [random_value(rng, depth + 1) for _ in range(min(size, 300))],
        lambda: {f"k{key}": random_value(rng, depth + 1) for key in range(min(size, 300))},
    ]
    return rng.choice(makers if depth < 3 else makers[:4])()


def test_the_addons_msgpack_agrees_with_pythons_and_refuses_what_is_cut_short(project, tmp_path):
    rng = random.Random(0)
    values = [random_value(rng) for _ in range(300)]
    whole = [*map(msgpack.packb, values), msgpack.packb(0.5, use_single_float=True)]
    broken = [data[: rng.randrange(len(data))] for data in whole]
    broken += [b"\x91" * 100 + b"\0", b"\xdd\xff\xff\xff\xff", b"\xc1", b"\0\0"]
    (tmp_path / "in.json").write_text(json.dumps([data.hex() for data in whole + broken]))
    answers = run_script(project, "codec.gd", tmp_path / "in.json")
    assert [msgpack.unpackb(bytes.fromhex(text)) for text in answers[:301]] == [*values, 0.5]
    assert set(answers[301:]) == {"error"}
