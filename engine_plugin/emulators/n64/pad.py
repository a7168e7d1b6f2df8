"""Feeds input to mupen64plus's stock input plugin, with a truly analog stick."""

from __future__ import annotations

import ctypes
import ctypes.util
import math

from gdrl.engine_plugin.emulators.machine import Pad

#: Maps each button's name in a profile to its name in the input plugin.
BUTTONS = {
    **{name: f"{name.upper()} Button" for name in "ab"},
    **{name: f"{name.upper()} Trig" for name in "zlr"},
    **{way: f"DPad {way[0].upper()}" for way in ("up", "down", "left", "right")},
    **{f"c_{way}": f"C Button {way[0].upper()}" for way in ("up", "down", "left", "right")},
    "start": "Start",
}
AXES = ("stick_x", "stick_y")
#: A real stick gives -80 to 80.
_REACH, _PEAK = 80, 32_000
_JOYSTICKS, _NO_PAK = 0x200, 1


class VirtualPad:
    """Acts as the first controller, through a virtual SDL joystick."""

    def __init__(self) -> None:
        self._sdl = ctypes.CDLL(ctypes.util.find_library("SDL2-2.0"))
        self._sdl.SDL_SetHint(b"SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", b"1")
        self._sdl.SDL_SetHint(b"SDL_NO_SIGNAL_HANDLERS", b"1")
        self._sdl.SDL_InitSubSystem(_JOYSTICKS)
        self._device = self._sdl.SDL_JoystickAttachVirtual(0, len(AXES), len(BUTTONS), 0)
        self._sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        self._joystick = ctypes.c_void_p(self._sdl.SDL_JoystickOpen(self._device))
        self._held: Pad = {}

    def settings(self, port: int) -> dict[str, int | float | bool | str]:
        """Returns the input plugin's settings for a port. Only the first port has a pad."""
        own: dict[str, int | float | bool | str] = {"version": 2.0, "mode": 0, "plugin": _NO_PAK}
        own |= {"plugged": port == 1, "device": self._device if port == 1 else -1, "mouse": False}
        own |= {"AnalogDeadzone": "0,0", "AnalogPeak": f"{_PEAK},{_PEAK}", "name": "gdrl"}
        own |= {"X Axis": "axis(0-,0+)", "Y Axis": "axis(1+,1-)"}
        own |= {"Mempak switch": "", "Rumblepak switch": ""}
        return own | {name: f"button({at})" for at, name in enumerate(BUTTONS.values())}

    def hold(self, pad: Pad) -> None:
        if pad != self._held:
            self._held = pad
            for at, name in enumerate(BUTTONS):
                self._sdl.SDL_JoystickSetVirtualButton(self._joystick, at, name in pad)
            for at, name in enumerate(AXES):
                # The plugin rounds towards 0, so this aims at the middle of a notch.
                notch = round(pad.get(name, 0) * _REACH)
                tilt = (notch + math.copysign(0.5, notch) * bool(notch)) * _PEAK / _REACH
                self._sdl.SDL_JoystickSetVirtualAxis(self._joystick, at, int(tilt))
