"""Zip files as other programs write them, built from the format's specification (APPNOTE.TXT)."""

import struct
import zlib


def zipped(files, encoding="ascii", flags=0, method=8, size=None):
    """Returns a zip file's bytes. The names are stored in `encoding`, with only the given `flags`.

    With `size`, every entry falsely states that unpacked size.
    """
    body = table = b""
    for name, content in files.items():
        name, data = name.encode(encoding), content.encode()
        packed = zlib.compress(data, wbits=-15)
        sizes = (zlib.crc32(data), len(packed), size or len(data), len(name), 0)
        shared = struct.pack("<5H3I2H", 20, flags, method, 0, 33, *sizes)
        table += b"PK\1\2\24\0" + shared + struct.pack("<3H2I", 0, 0, 0, 0, len(body)) + name
        body += b"PK\3\4" + shared + name + packed
    end = struct.pack("<4H2IH", 0, 0, len(files), len(files), len(table), len(body), 0)
    return body + table + b"PK\5\6" + end
