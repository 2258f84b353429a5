"""A broker's address and credentials, and a client that keeps trying to reach it."""

import socket
import ssl
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from skerry.errors import SkerryError

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEP_ALIVE_S = 10
RETRY_S = 1  # with no backing off: an alert may be waiting


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None

    @classmethod
    def at(cls, url: str, ca_file: Path | None = None) -> "Broker":
        """No error repeats the URL, which may hold a password."""
        try:
            parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port or PORTS[parts.scheme]
            if (
                not host
                or parts.scheme not in PORTS
                or parts.path.strip("/")
                or parts.query
                or parts.fragment
            ):
                raise ValueError
        except (ValueError, KeyError):
            raise SkerryError(
                "The broker's address is not understood. Write mqtt://HOST:PORT or mqtts://USER:PASSWORD@HOST, "
                "with any / ? # or @ in the password as %2F %3F %23 or %40."
            ) from None
        if ca_file is not None and parts.scheme != "mqtts":
            raise SkerryError("A CA file is given, but mqtt:// is not encrypted. Write mqtts://.")
        username, password = (part and unquote(part) for part in (parts.username, parts.password))
        return cls(host, port, username, password, tls_context(ca_file) if parts.scheme == "mqtts" else None)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    def client(
        self, client_id: str, on_state: Callable[[str | None], None], is_durable: bool = False
    ) -> Client:
        """`on_state` hears of each problem, or None on connecting. Call `loop_start` when the client is set up.

        The broker holds a durable client's messages until it has called `ack` on them.
        """
        client = Client(CallbackAPIVersion.VERSION2, client_id, not is_durable, manual_ack=is_durable)
        if self.username:
            client.username_pw_set(self.username, self.password)
        if self.tls is not None:
            client.tls_set_context(self.tls)
        client.disable_logger()
        refusal = None

        def on_connect(_: Client, __: Any, ___: Any, reason: Any, ____: Any) -> None:
            nonlocal refusal
            refusal = f"{self} refuses ({reason}); check the user and password" if reason.is_failure else None
            on_state(refusal)

        def on_socket_open(_: Client, __: Any, opened: Any) -> None:
            opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        client.on_connect, client.on_socket_open = on_connect, on_socket_open
        client.on_connect_fail = lambda *_: on_state(f"cannot reach {self} ({sys.exc_info()[1]})")
        client.on_disconnect = lambda *_: on_state(refusal or f"lost {self}")
        client.reconnect_delay_set(RETRY_S, RETRY_S)
        client.connect_async(self.host, self.port, KEEP_ALIVE_S)
        return client


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise SkerryError(f"{ca_file} cannot be read as a certificate ({error}). Give a PEM file.") from error
