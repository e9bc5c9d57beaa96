"""Where an image may listen: a numeric loopback address and a port."""

import ipaddress
import re
from typing import NamedTuple

from runa_core.errors import ErrorCode
from runa_core.ops.errors import OpError

DEFAULT_ADDRESS = "127.0.0.1:3737"
ADDRESS_VARIABLE = "RUNA_ADDRESS"

_FORM = re.compile(r"(?:\[(?P<v6>[^\]]*)\]|(?P<v4>[^:\[\]]*))(?::(?P<port>[0-9]{1,5}))?")


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(text: str) -> Address:
    form = _FORM.fullmatch(text.strip().removeprefix("ws://").removesuffix("/"))
    if form is None or form["port"] is None or int(form["port"]) > 65535:
        raise _refusal(f"{text!r} is not an address; write it like {DEFAULT_ADDRESS} or [::1]:3737")
    if not _is_loopback(form):
        raise _refusal(
            f"{text!r} is not a numeric loopback address; an image has no login, so use "
            f"127.0.0.1:{form['port']} or [::1]:{form['port']}"
        )
    return Address(form["v4"] or form["v6"], int(form["port"]))


def is_loopback_host(header: str) -> bool:
    """Whether a `Host` header names this machine in a way that DNS cannot fake."""
    form = _FORM.fullmatch(header)
    return form is not None and _is_loopback(form)


def _is_loopback(form: re.Match[str]) -> bool:
    try:
        if form["v6"] is None:
            return ipaddress.IPv4Address(form["v4"]).is_loopback
        # Not `is_loopback`, which also takes IPv4-mapped addresses in newer Pythons.
        return ipaddress.IPv6Address(form["v6"]) == ipaddress.IPv6Address("::1")
    except ValueError:
        return False


def _refusal(message: str) -> OpError:
    return OpError(ErrorCode.INVALID_ARGUMENT, message)
