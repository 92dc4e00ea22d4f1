# SPDX-License-Identifier: GPL-2.0
"""The module's interfaces on bare descriptors, which a test can pass between processes.

Unlike ynl, the decoder accounts for every byte of a reply.
"""
import fcntl
import json
import os
import socket
import struct

from harness import WORKLOADS, read

SPEC = json.loads(read(f"{WORKLOADS}/spec.json"))
SETS = {each["name"]: each["attributes"] for each in SPEC["attribute-sets"]}
OPERATIONS = {each["name"]: (number, each["attribute-set"])
              for number, each in enumerate(SPEC["operations"]["list"], 1)}
NUMBERS = {"u32": "I", "s32": "i", "u64": "Q"}
NETLINK_GENERIC, GENL_CTRL, CTRL_GETFAMILY, CTRL_ID, CTRL_NAME = 16, 16, 3, 1, 2
REQUEST, ACK, DUMP, ERROR, DONE, NESTED = 1, 4, 0x300, 2, 3, 0x8000
HEADER = struct.Struct("IHHII")

INFO = struct.Struct("IIQ")
SPAN = struct.Struct("64s4I")
COLLECTION = struct.Struct("QII")
VALUE = struct.Struct("64s3Q2I")
RESULTS = struct.Struct("10Q8I" + "Q4I" * 32)
CLOCK_SLOT = struct.Struct("qQQI36s")
MAX_SLOTS, PHASES_OFFSET, PHASE_SLOT_SIZE = 65536, 0x1000000, 4096
PAUSE, STALL, WORK, PLAIN = range(4)


def _ioc(direction, number, layout=None):
    return direction << 30 | (layout.size if layout else 0) << 16 | 0xb9 << 8 | number


IOC_INFO, IOC_MARK, IOC_THREAD = _ioc(2, 0, INFO), _ioc(1, 1, SPAN), _ioc(0, 2)
IOC_SPAN, IOC_WATCH, IOC_RESULTS = _ioc(1, 3, SPAN), _ioc(0, 5), _ioc(2, 6, RESULTS)
IOC_COLLECTED, IOC_VALUE = _ioc(1, 7, COLLECTION), _ioc(1, 8, VALUE)


def open_device():
    return os.open("/dev/mutastat", os.O_RDWR)


def mark(device, name, kind):
    """Begin a span and end it."""
    for verb in (0, 1):
        fcntl.ioctl(device, IOC_MARK, SPAN.pack(name, kind, 0, 0, verb))


def open_netlink():
    return socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_GENERIC).detach()


def _attribute(number, payload):
    return struct.pack("HH", 4 + len(payload), number) + payload + bytes(-len(payload) % 4)


def _encode(attribute_set, values):
    data = b""
    for number, spec in enumerate(SETS[attribute_set], 1):
        given = values.get(spec["name"], [])
        for value in given if isinstance(given, list) else [given]:
            if spec["type"] == "nest":
                data += _attribute(number | NESTED, _encode(spec["nested-attributes"], value))
            elif spec["type"] in NUMBERS:
                data += _attribute(number, struct.pack(NUMBERS[spec["type"]], value))
            else:
                data += _attribute(number, b"" if value is True else value.encode() + b"\0")
    return data


def _attributes(data):
    while data:
        length, number = struct.unpack_from("HH", data)
        end = length + -length % 4
        assert 4 <= length and end <= len(data), "an attribute overruns its parent"
        assert not any(data[length:end]), f"padding is not zero: {data[:end]}"
        yield number & ~NESTED, data[4:length]
        data = data[end:]


def _decode_value(spec, payload):
    if spec["type"] == "nest":
        return decode(spec["nested-attributes"], payload)
    if spec["type"] == "string":
        assert payload.index(0) == len(payload) - 1, f"bytes follow the NUL: {payload}"
        return payload[:-1].decode()
    if spec["type"] == "binary":
        return list(memoryview(payload).cast(NUMBERS[spec["sub-type"]]))
    if spec["type"] in NUMBERS:
        return struct.unpack(NUMBERS[spec["type"]], payload)[0]
    assert not payload, f"{spec['name']} has a payload: {payload}"
    return True


def decode(attribute_set, data):
    values = {}
    for number, payload in _attributes(data):
        assert 0 < number <= len(SETS[attribute_set]), f"{attribute_set} has no {number}"
        spec = SETS[attribute_set][number - 1]
        value = _decode_value(spec, payload)
        if spec.get("multi-attr"):
            values.setdefault(spec["name"], []).append(value)
        else:
            values[spec["name"]] = value
    return values


def _exchange(netlink, family, command, flags, data):
    replies = []
    os.write(netlink, HEADER.pack(HEADER.size + 4 + len(data), family, REQUEST | flags, 0, 0) +
             bytes([command, 1, 0, 0]) + data)
    while True:
        received = os.read(netlink, 1 << 16)
        while received:
            length, kind = HEADER.unpack_from(received)[:2]
            body, received = received[HEADER.size:length], received[length + -length % 4:]
            if kind in (ERROR, DONE):
                error = -struct.unpack_from("i", body)[0]
                if error:
                    raise OSError(error, os.strerror(error))
                return replies
            assert body[2:4] == b"\0\0", "the header's reserved field is not zero"
            replies.append(body[4:])


def _find_family():
    netlink = open_netlink()
    reply, = _exchange(netlink, GENL_CTRL, CTRL_GETFAMILY, ACK,
                       _attribute(CTRL_NAME, b"mutastat\0"))
    os.close(netlink)
    return struct.unpack("H", dict(_attributes(reply))[CTRL_ID])[0]


FAMILY = _find_family()


def ask_raw(netlink, operation, values, flags=ACK):
    """The replies' attributes, undecoded. A refusal is an OSError."""
    command, attribute_set = OPERATIONS[operation]
    return _exchange(netlink, FAMILY, command, flags, _encode(attribute_set, values))


def ask(netlink, operation, values, flags=ACK):
    return [decode(OPERATIONS[operation][1], reply)
            for reply in ask_raw(netlink, operation, values, flags)]
