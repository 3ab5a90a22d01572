"""Keeps a machine off the network.

MP-SPDZ listens on all interfaces, and even with its own TLS it accepts a caller that shows no certificate. So the
machine is started under a seccomp filter that hands its bind() to us, and we put a socket that is bound to loopback
in the place of its own. This needs Linux 5.9 and no privilege, and costs nothing once the machine listens.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import platform
import re
import socket
import struct
import sys

from harness.support.errors import UserError

FIREWALLED = "TRANSCIPHER_MP_SPDZ_FIREWALLED"

LIBC = ctypes.CDLL(None, use_errno=True)

_SYSCALLS = {"x86_64": (317, 49), "aarch64": (277, 200)}  # seccomp, bind
_PR_SET_NO_NEW_PRIVS = 38
_SET_MODE_FILTER, _FLAG_NEW_LISTENER = 1, 8
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_AT_THIS_NUMBER = 1
_IPV4_ADDRESS_BYTES = 16
_LISTENER_TAKEN = (  # Linux allows one among a process's filters
    "another program already intercepts system calls here; under WSL2 that is mirrored networking, "
    "so set networkingMode=nat in .wslconfig and run `wsl --shutdown`"
)


def _install_filter() -> int:
    if sys.platform != "linux" or platform.machine() not in _SYSCALLS:
        raise OSError(0, "this needs Linux on x86-64 or AArch64")
    if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < (5, 9):
        raise OSError(0, "this needs Linux 5.9")
    seccomp, bind = _SYSCALLS[platform.machine()]
    rules = [
        (_LOAD, 0, 0, 0),  # the number of the call
        (_JUMP_IF_EQUAL, 0, 3, bind),
        (_LOAD, 0, 0, 32),  # its third argument, which tells it from the resolver's netlink socket
        (_JUMP_IF_EQUAL, 0, 1, _IPV4_ADDRESS_BYTES),
        (_RETURN, 0, 0, _NOTIFY),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    LIBC.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    program = struct.pack("HP", len(rules), ctypes.addressof(code))
    listener: int = LIBC.syscall(*map(ctypes.c_long, (seccomp, _SET_MODE_FILTER, _FLAG_NEW_LISTENER)), program)
    if listener < 0 and ctypes.get_errno() == errno.EBUSY:
        raise OSError(errno.EBUSY, _LISTENER_TAKEN)
    if listener < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return listener


def intercept_binds() -> int | None:
    """Applies for good to the calling thread and to the processes that it starts. Returns the descriptor that becomes
    readable when one of them calls bind(), or None if that cannot be had and the user has vouched for a firewall."""
    try:
        return _install_filter()
    except OSError as error:
        if os.environ.get(FIREWALLED) == "1":
            return None
        raise UserError(
            f"MP-SPDZ would accept unauthenticated callers on all interfaces, and cannot be kept to loopback "
            f"({error.strerror}); to run anyway, block incoming connections with a firewall and set {FIREWALLED}=1"
        ) from None


def bind_to_loopback(listener: int, port: int) -> None:
    """Answer one intercepted call."""
    notice = bytearray(80)
    with contextlib.suppress(FileNotFoundError), socket.socket() as replacement:  # not found: the caller has died
        fcntl.ioctl(listener, _RECEIVE, notice)
        call, descriptor = struct.unpack_from("Q24xI", notice)
        replacement.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        replacement.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        replacement.bind(("127.0.0.1", port))
        fcntl.ioctl(
            listener, _ADD_DESCRIPTOR, struct.pack("QIIII", call, _AT_THIS_NUMBER, replacement.fileno(), descriptor, 0)
        )
        fcntl.ioctl(listener, _SEND, struct.pack("QqiI", call, 0, 0, 0))
