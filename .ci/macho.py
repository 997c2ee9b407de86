"""Reads a Mach-O file, and refuses one that a Mac with Apple silicon would not start."""

import hashlib
import struct
import sys
from pathlib import Path

MAGIC = b"\xcf\xfa\xed\xfe"
ARM64, EXECUTABLE = 0x0100000C, 2
LOAD_DYLIB, CODE_SIGNATURE, BUILD_VERSION = 0x0C, 0x1D, 0x32
CODE_DIRECTORY, SHA256 = 0, 2


def load_commands(binary, wanted):
    (count,), at = struct.unpack_from("<I", binary, 16), 32
    for _ in range(count):
        kind, size = struct.unpack_from("<II", binary, at)
        if kind == wanted:
            yield binary[at : at + size]
        at += size


def oldest_macos(binary):
    """The major version that the linker recorded."""
    return struct.unpack_from("<I", next(load_commands(binary, BUILD_VERSION)), 12)[0] >> 16


def libraries(binary):
    for command in load_commands(binary, LOAD_DYLIB):
        (name_at,) = struct.unpack_from("<I", command, 8)
        yield command[name_at:].rstrip(b"\0").decode()


def is_signed(binary):
    """Whether the signature has the hash of every page. The kernel kills a program without one."""
    for command in load_commands(binary, CODE_SIGNATURE):
        (start,) = struct.unpack_from("<I", command, 8)
        (count,) = struct.unpack_from(">I", binary, start + 8)
        parts = dict(struct.unpack_from(">II", binary, start + 12 + 8 * index) for index in range(count))
        directory = binary[start + parts[CODE_DIRECTORY] :]
        hashes_at, _, _, _, signed_bytes, _, algorithm, _, page_bits = struct.unpack_from(">5I4B", directory, 16)
        page = 1 << page_bits
        pages = (binary[at : min(at + page, signed_bytes)] for at in range(0, signed_bytes, page))
        hashes = b"".join(hashlib.sha256(content).digest() for content in pages)
        return (algorithm, signed_bytes) == (SHA256, start) and directory[hashes_at:].startswith(hashes)
    return False


def fault(binary):
    if struct.unpack_from("<4sI4xI", binary) != (MAGIC, ARM64, EXECUTABLE):
        return "is no arm64 Mach-O executable"
    for library in libraries(binary):
        if not library.startswith(("/usr/lib/", "/System/Library/")):
            return f"needs {library}, which macOS does not have"
    return None if is_signed(binary) else "has no valid signature"


if __name__ == "__main__":
    if found := fault(Path(sys.argv[1]).read_bytes()):
        sys.exit(f"{sys.argv[1]} {found}")
