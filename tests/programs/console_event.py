"""Does to a process what Windows does at Ctrl+C, at Ctrl+Break, or when its console is closed."""

import ctypes
import sys

EVENTS = {"ctrl+c": 0, "ctrl+break": 1, "close": 2}
ALL_ACCESS, CLOSE_MILLISECONDS = 0x1FFFFF, 5000

event, pid = EVENTS[sys.argv[1]], int(sys.argv[2])
kernel = ctypes.WinDLL("kernel32")
if event == EVENTS["ctrl+c"]:
    # Every process on that console gets it, so this one ignores it.
    kernel.FreeConsole()
    assert kernel.AttachConsole(pid)
    kernel.SetConsoleCtrlHandler(None, True)
    assert kernel.GenerateConsoleCtrlEvent(event, 0)
else:
    # Windows runs the process's handlers like this. Wine has no call that sends these events.
    process = kernel.OpenProcess(ALL_ACCESS, False, pid)
    handlers = ctypes.WinDLL("kernelbase").CtrlRoutine
    thread = kernel.CreateRemoteThread(process, None, 0, handlers, event, 0, None)
    assert thread
    kernel.WaitForSingleObject(thread, CLOSE_MILLISECONDS)
    if event == EVENTS["close"]:
        kernel.TerminateProcess(process, 1)
