"""Runs games on stable-retro."""

from __future__ import annotations

import difflib
import gzip
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gdrl.engine_plugin.emulators import roms
from gdrl.engine_plugin.emulators.machine import Machine, Pad, ProfileFile, import_emulator


class Retro(Machine):
    """Runs a game that stable-retro has an integration for, or any ROM for one of its cores."""

    def __init__(self, file: ProfileFile, addresses: Sequence[int]) -> None:
        self._retro = import_emulator("stable_retro", "retro")
        self._file, self._addresses = file, addresses
        self._game = self._known_game()
        rom = self._rom()
        if rom.suffix not in self._retro.data.EMU_EXTENSIONS:
            endings = " ".join(sorted(self._retro.data.EMU_EXTENSIONS))
            raise file.mistake(f"retro knows a console by its ROM's ending: {endings}", "rom")
        try:
            self._emulator = self._retro.RetroEmulator(str(rom))
            self._data = self._retro.data.GameData()
        except RuntimeError:
            raise file.mistake(f"retro cannot load {rom}.", "rom") from None
        self._emulator.configure_data(self._data)
        self._emulator.step()
        console = self._retro.get_system_info(self._retro.get_romfile_system(str(rom)))
        #: An unused place on the pad has an empty name.
        self.buttons = [(name or "").lower() for name in console["buttons"]]
        self.frame_rate = self._emulator.get_screen_rate()
        if self._game:
            self._data.load(self._game_file("data.json"), self._game_file("scenario.json"))
        self.defaults = self._defaults()
        self._check_addresses()
        self._load_first_state()
        self.run([{}])

    def run(self, frames: Sequence[Pad]) -> None:
        held, self._reward, self._done = None, 0.0, False
        for pad in frames:
            if pad is not held:
                held, mask = pad, np.array([name in pad for name in self.buttons], np.uint8)
                self._emulator.set_button_mask(mask, 0)
            self._emulator.step()
            if self._game:
                self._data.update_ram()
                self._reward += 0 if self._done else self._data.current_reward()
                self._done |= self._data.is_done()

    def peek(self) -> bytes:
        return bytes([self._data.memory.extract(address, "|u1") for address in self._addresses])

    def values(self) -> dict[str, float]:
        if not self._game:
            return {}
        own = {"scenario_reward": self._reward, "scenario_done": int(self._done)}
        return dict(sorted(self._data.lookup_all().items())) | own

    def screen(self) -> Image.Image:
        return Image.fromarray(np.rot90(self._emulator.get_screen(), self._emulator.get_rotation()))

    def save(self) -> bytes:
        return bytes(self._emulator.get_state())

    def load(self, state: bytes) -> None:
        if not self._emulator.set_state(state):
            raise self._file.mistake("this state is not of this game and core.", "start", "state")
        self._data.reset()
        self._data.update_ram()

    def close(self) -> None:
        del self._emulator

    def _known_game(self) -> str | None:
        if (name := self._file.profile.game) is None:
            return None
        games = {game.lower(): game for game in self._retro.data.list_games(self._kinds())}
        if found := games.get(name.lower()) or games.get(f"{name.lower()}-v0"):
            return str(found)
        close = [games[game] for game in difflib.get_close_matches(name.lower(), games, cutoff=0.5)]
        advice = f"Did you mean {' or '.join(close)}?" if close else "For any other, give `rom`."
        raise self._file.mistake(f'retro has no game "{name}". {advice}', "game")

    def _kinds(self) -> Any:
        return self._retro.data.Integrations.ALL

    def _game_file(self, name: str) -> str | None:
        return self._game and self._retro.data.get_file_path(self._game, name, self._kinds())

    def _rom(self) -> Path:
        if self._file.profile.rom or not self._game:
            sums = self._game_file("rom.sha")
            return roms.find(self._file, Path(sums).read_text().split() if sums else [])
        try:
            return Path(self._retro.data.get_original_romfile_path(self._game, self._kinds()))
        except FileNotFoundError:
            raise self._file.mistake(
                f"retro knows {self._game}, but does not have its ROM.\nGive your copy's path as "
                "`rom`, or run: python -m stable_retro.import FOLDER_OF_ROMS",
                "game",
            ) from None

    def _load_first_state(self) -> None:
        name, about = self._file.profile.start.state, self._game_file("metadata.json")
        if name is None and about:
            name = json.loads(Path(about).read_bytes()).get("default_state")
        if name is None:
            return self.load(self.save())
        path = self._game_file(f"{name}.state")
        if not path and self._game and "." not in name[-6:]:
            states = ", ".join(self._retro.data.list_states(self._game, self._kinds()))
            raise self._file.mistake(f'there is no state "{name}". Choose from: {states}.', "start")
        try:
            with gzip.open(path or self._file.file(name, "start", "state")) as file:
                self.load(file.read())
        except (gzip.BadGzipFile, EOFError):
            raise self._file.mistake(f"{name} is not a state of retro.", "start", "state") from None

    def _check_addresses(self) -> None:
        blocks = self._data.memory.blocks
        spans: list[range] = []
        for start in sorted(blocks):
            first = spans.pop().start if spans and spans[-1].stop == start else start
            spans.append(range(first, start + len(blocks[start])))
        self._file.check_addresses(self._addresses, spans)

    def _defaults(self) -> dict[str, Any]:
        """Returns default actions, reward and ending, from retro's buttons and scenario."""
        actions = {}
        for masks in self._data.valid_actions():
            held = [[name for at, name in enumerate(self.buttons) if m >> at & 1] for m in masks]
            names = dict.fromkeys(name for buttons in held for name in buttons)
            actions["_".join(names)] = {"+".join(buttons) or "none": buttons for buttons in held}
        rules = {"rewards": {"value": "scenario_reward"}, "end": "scenario_done == 1"}
        return {"actions": actions, **(rules if self._game else {})}
