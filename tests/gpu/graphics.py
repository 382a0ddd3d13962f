"""Shares something of EGL's with CUDA, with no display. Usage: graphics.py buffer|stream FREES"""

import sys
from ctypes import CDLL, CFUNCTYPE, byref, c_int, c_ssize_t, c_uint, c_void_p

PLATFORM_DEVICE, NONE, OPENGL_API, ARRAY_BUFFER, STATIC_DRAW = (
    0x313F,
    0x3038,
    0x30A2,
    0x8892,
    0x88E4,
)


def need(is_there, what):
    if not is_there:
        print(f"lacks: there is no {what}", file=sys.stderr)
        sys.exit(77)
    return is_there


def function(name, result=c_uint):
    return CFUNCTYPE(result)(need(egl.eglGetProcAddress(name.encode()), name))


def handle(name, *arguments):
    return c_void_p(need(function(name, c_void_p)(*arguments), f"result from {name}"))


def share(name, *arguments):
    status = need(getattr(cuda, name, None), name)(*arguments)
    need(status == 0, f"EGL on the card: {name} gives {status}")


def open_display():
    device, count = c_void_p(), c_int()
    function("eglQueryDevicesEXT")(1, byref(device), byref(count))
    need(count.value, "EGL device")
    display = handle("eglGetPlatformDisplayEXT", PLATFORM_DEVICE, device, None)
    need(egl.eglInitialize(display, None, None), "EGL display")
    return display


def buffer(display, frees):
    name, resource = c_uint(), c_void_p()
    egl.eglBindAPI(OPENGL_API)
    context = handle("eglCreateContext", display, None, None, (c_int * 1)(NONE))
    need(egl.eglMakeCurrent(display, None, None, context), "OpenGL context")
    function("glGenBuffers")(1, byref(name))
    function("glBindBuffer")(ARRAY_BUFFER, name)
    function("glBufferData")(ARRAY_BUFFER, c_ssize_t(4096), None, STATIC_DRAW)
    share("cuGraphicsGLRegisterBuffer", byref(resource), name, 0)
    print(frees and cuda.cuGraphicsUnregisterResource(resource))


def stream(display, frees):
    connection, frames = c_void_p(), handle("eglCreateStreamKHR", display, (c_int * 1)(NONE))
    share("cuEGLStreamConsumerConnect", byref(connection), frames)
    print(frees and cuda.cuEGLStreamConsumerDisconnect(byref(connection)))


try:
    egl = CDLL("libEGL.so.1")
except OSError:
    need(False, "libEGL.so.1")
egl.eglGetProcAddress.restype = c_void_p
cuda, primary = CDLL("libcuda.so.1"), c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(byref(primary), 0)
cuda.cuCtxSetCurrent(primary)
globals()[sys.argv[1]](open_display(), int(sys.argv[2]))
