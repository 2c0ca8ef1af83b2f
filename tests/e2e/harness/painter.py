"""An X client that changes the screen at random, in the several ways that X has."""

import ctypes
import random
from ctypes import c_ulong, c_void_p

X = ctypes.CDLL("libX11.so.6")
X.XOpenDisplay.restype = X.XCreateGC.restype = c_void_p
X.XDefaultRootWindow.restype = X.XCreateSimpleWindow.restype = c_ulong


class Painter:
    def __init__(self, display: str, seed: int):
        self.random = random.Random(seed)
        self.display = c_void_p(X.XOpenDisplay(display.encode()))
        self.windows = [c_ulong(X.XDefaultRootWindow(self.display))]
        self.pen = c_void_p(X.XCreateGC(self.display, self.windows[0], c_ulong(0), None))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        X.XCloseDisplay(self.display)

    def change_something(self):
        pick, display, pen = self.random.randrange, self.display, self.pen
        window, colour = self.random.choice(self.windows), c_ulong(pick(2**24))
        x, y, width, height = pick(-20, 200), pick(-20, 200), pick(1, 300), pick(1, 300)
        X.XSetForeground(display, pen, colour)
        match pick(5):
            case 0:
                place = (x * 3, y * 2, width + 200, height + 200)
                made = X.XCreateSimpleWindow(display, self.windows[0], *place, 0, colour, colour)
                self.windows.append(c_ulong(made))
                X.XMapRaised(display, self.windows[-1])
            case 1:
                X.XMoveWindow(display, self.windows[-1], x * 4, y * 3)
            case 2:
                X.XDrawPoint(display, self.windows[-1], pen, abs(x), abs(y))
            case 3:
                X.XCopyArea(display, window, window, pen, x, y, width, height, x + 9, y + 33)
            case 4:
                X.XFillRectangle(display, window, pen, x, y, width, height)
        X.XSync(display, False)
