"""Makes a single-file program as `dotnet publish` does, which would need a download."""
import hashlib
import struct
import zlib

MARKER = hashlib.sha256(b".net core bundle\n").digest()
KINDS = {".dll": 1, "deps.json": 3, "runtimeconfig.json": 4, ".pdb": 5}
DEPS, CONFIG, ALIGNMENT = 3, 4, 64


def text(words):
    assert len(words) < 128
    return bytes([len(words)]) + words.encode()


def bundle(host, files, deflated=()):
    """The host's bytes followed by the files, a dict from name to bytes."""
    program, entries, places = bytearray(host), b"", {DEPS: (0, 0), CONFIG: (0, 0)}
    for name, data in files.items():
        [kind] = [kind for ending, kind in KINDS.items() if name.endswith(ending)]
        packed = zlib.compress(data, 1)[2:-4] if name in deflated else b""
        program += bytes(-len(program) % ALIGNMENT)
        places[kind] = (len(program), len(data))
        entries += struct.pack("<QQQB", *places[kind], len(packed), kind) + text(name)
        program += packed or data
    struct.pack_into("<Q", program, host.index(MARKER) - 8, len(program))
    return (program + struct.pack("<III", 6, 0, len(files)) + text("test")
            + struct.pack("<5Q", *places[DEPS], *places[CONFIG], 0) + entries)
