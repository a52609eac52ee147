"""Seeing which files a worker uses, and every program that it starts, whatever their language.

The worker asks the kernel to report its own system calls that name a file (seccomp_unotify(2)). A thread of its parent
notes each name and lets the call go on. Other calls, and code that makes none, run at full speed.
"""

import ctypes
import os
import platform
import re
import select
import socket
import stat
import struct
import threading
from contextlib import suppress
from typing import NamedTuple

LOOKS, OPENS, WRITES, STARTS = range(4)


class Call(NamedTuple):
    """A system call that names a file."""

    numbers: tuple[int | None, int | None]  # on x86-64 and on Arm
    path: int  # the position of that argument
    kind: int
    is_in_folder: bool = True  # whether a folder's descriptor comes just before it


CALLS = {
    "open": Call((2, None), 0, OPENS, False),
    "creat": Call((85, None), 0, WRITES, False),
    "openat": Call((257, 56), 1, OPENS),
    "openat2": Call((437, 437), 1, LOOKS),
    # `make` and Python's bytecode cache look at a source file without opening it.
    "stat": Call((4, None), 0, LOOKS, False),
    "lstat": Call((6, None), 0, LOOKS, False),
    "newfstatat": Call((262, 79), 1, LOOKS),
    "statx": Call((332, 291), 1, LOOKS),
    "access": Call((21, None), 0, LOOKS, False),
    "faccessat": Call((269, 48), 1, LOOKS),
    "faccessat2": Call((439, 439), 1, LOOKS),
    "rename": Call((82, None), 1, WRITES, False),
    "renameat": Call((264, 38), 3, WRITES),
    "renameat2": Call((316, 276), 3, WRITES),
    "execve": Call((59, 221), 0, STARTS, False),
    "execveat": Call((322, 281), 1, STARTS),
}
# The position in `Call.numbers`, the kernel's AUDIT_ARCH, and the number of the call `seccomp`.
ARCHITECTURES = {"x86_64": (0, 0xC000003E, 317), "aarch64": (1, 0xC00000B7, 277)}
OLDEST_KERNEL = [5, 8]  # the first to tell when the last watched process has ended
LONGEST_START_S = 3600

# From <linux/seccomp.h>, <linux/bpf_common.h>, <linux/prctl.h> and <fcntl.h>.
SET_MODE_FILTER, SPEC_ALLOW, NEW_LISTENER, CONTINUE = 1, 4, 8, 1
ALLOW, NOTIFY = 0x7FFF0000, 0x7FC00000
RECEIVE, SEND, SET_FLAGS, WAKE_ON_THIS_CPU = 0xC0502100, 0xC0182101, 0x40082104, 1
LOAD, JUMP_IF_EQUAL, RETURN, NUMBER_AT, ARCHITECTURE_AT = 0x20, 0x15, 0x06, 0, 4
NO_NEW_PRIVS, AT_FDCWD, PATH_MAX = 38, -100, 4096
NOTIFICATION, RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")


class Use(NamedTuple):
    """What a file was like when it was first named."""

    size: int
    modified_ns: int


def use_of(path: str) -> Use | None:
    """None for anything but a regular file."""
    try:
        status = os.stat(path)  # noqa: PTH116 (quicker than Path, on thousands of files)
    except OSError:
        return None
    return Use(status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def report_to(address: str) -> None:
    """From now on, report the files of this thread and of all that it starts to the `Watch` with this address."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
        connection.connect(f"\0{address}")
        listeners = _listeners()
        # Until it has arrived, naming a file would block for ever. So not `send_fds`, which imports a module.
        rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener)) for listener in listeners]
        connection.sendmsg([b"."], rights)
    for listener in listeners:
        os.close(listener)


class Watch:
    """The files that some workers have named. It listens in threads, which end with those workers."""

    def __init__(self) -> None:
        self.files: dict[str, Use | None] = {}
        self.opened_to_write: set[str] = set()
        self.programs: set[str] = set()
        self.has_seen_all = True

    def address(self) -> str:
        """For one worker's `report_to`."""
        inbox = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        inbox.bind("")  # the kernel chooses a name
        address = str(inbox.getsockname()[1:].decode())
        threading.Thread(target=self._listen, args=[inbox], daemon=True).start()
        return address

    def _listen(self, inbox: socket.socket) -> None:
        import fcntl

        with inbox:
            inbox.settimeout(LONGEST_START_S)
            try:
                _, listeners, _, _ = socket.recv_fds(inbox, 1, 1)
            except TimeoutError:  # the worker has died
                return
        if not listeners:
            self.has_seen_all = False
            return
        calls, events = _calls(), select.poll()
        with os.fdopen(listeners[0], "rb", buffering=0) as listener:
            os.set_inheritable(listener.fileno(), False)
            with suppress(OSError):  # it only makes each call quicker, since Linux 6.6
                fcntl.ioctl(listener, SET_FLAGS, WAKE_ON_THIS_CPU)
            events.register(listener, select.POLLIN)
            while events.poll()[0][1] & select.POLLIN:
                with suppress(OSError):  # the caller was killed or interrupted meanwhile
                    found = NOTIFICATION.unpack(fcntl.ioctl(listener, RECEIVE, bytes(NOTIFICATION.size)))
                    self._note(found[1], calls[found[3]], found[6:])
                    fcntl.ioctl(listener, SEND, RESPONSE.pack(found[0], 0, 0, CONTINUE))

    def _note(self, pid: int, call: Call, arguments: tuple[int, ...]) -> None:
        try:
            path = _path_of(pid, call, arguments)
        except PermissionError:
            self.has_seen_all = False
            return
        except (OSError, OverflowError):  # the process has ended, or the call is about to fail for a bad argument
            return
        if not path:
            return
        if path not in self.files:
            self.files[path] = use_of(path)
        if call.kind == WRITES or (call.kind == OPENS and arguments[call.path + 1] & (os.O_WRONLY | os.O_RDWR)):
            self.opened_to_write.add(path)
        if call.kind == STARTS:
            self.programs.add(path)


def needs_privileges(program: str) -> bool:
    """Whether it runs as its owner, as sudo does. The kernel lets no watched process do that."""
    return use_of(program) is not None and bool(os.stat(program).st_mode & (stat.S_ISUID | stat.S_ISGID))  # noqa: PTH116


def _path_of(pid: int, call: Call, arguments: tuple[int, ...]) -> str:
    """The absolute path that a call names. Empty if it is about a descriptor."""
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        path = os.fsdecode(os.pread(memory, PATH_MAX, arguments[call.path]).partition(b"\0")[0])
    finally:
        os.close(memory)
    if path and not path.startswith("/"):
        folder = ctypes.c_int(arguments[call.path - 1]).value if call.is_in_folder else AT_FDCWD
        link = f"/proc/{pid}/{'cwd' if folder == AT_FDCWD else f'fd/{folder}'}"
        path = f"{os.readlink(link)}/{path}"  # noqa: PTH115
    return re.sub(r"/(\.?/)+", "/", path)  # `..` stays, since it may follow a link


def _calls() -> dict[int, Call]:
    position, _, _ = ARCHITECTURES[platform.machine()]
    return {number: call for call in CALLS.values() if (number := call.numbers[position])}


def _listeners() -> list[int]:
    """Install the filter, and return the descriptor that it reports to. Empty where the system does not allow that."""
    kernel = list(map(int, re.findall(r"\d+", platform.release())[:2]))
    if platform.machine() not in ARCHITECTURES or kernel < OLDEST_KERNEL:
        return []
    (_, architecture, seccomp), numbers = ARCHITECTURES[platform.machine()], list(_calls())
    # Each instruction is an operation, the instructions to skip if it holds and if it does not, and a value.
    instructions = [
        (LOAD, 0, 0, ARCHITECTURE_AT),
        (JUMP_IF_EQUAL, 0, len(numbers) + 1, architecture),
        (LOAD, 0, 0, NUMBER_AT),
        *((JUMP_IF_EQUAL, len(numbers) - index, 0, number) for index, number in enumerate(numbers)),
        (RETURN, 0, 0, ALLOW),
        (RETURN, 0, 0, NOTIFY),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in instructions))
    libc = ctypes.CDLL(None)
    libc.prctl(NO_NEW_PRIVS, *map(ctypes.c_ulong, [1, 0, 0, 0]))
    # Without SPEC_ALLOW, older kernels turn off some of the processor's speculation, which would slow the library.
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    listener = libc.syscall(*map(ctypes.c_long, [seccomp, SET_MODE_FILTER, SPEC_ALLOW | NEW_LISTENER]), program)
    return [listener] if listener >= 0 else []
