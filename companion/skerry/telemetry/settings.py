"""The [telemetry] section of the flight service's configuration."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field

from skerry.telemetry.messages import Name
from skerry.toml_file import NearbyPath


@dataclass(frozen=True)
class TelemetrySection:
    broker: str = field(default="mqtt://127.0.0.1:1883", repr=False)
    ca_file: NearbyPath | None = None
    uav_id: Name | None = None
    outbox: NearbyPath | None = None
    update_bytes_per_s: Annotated[float, Field(ge=10, le=100_000)] = 750.0

    @property
    def outbox_path(self) -> Path:
        """systemd names the one folder in which a service may write."""
        return (
            self.outbox
            or Path(os.environ.get("STATE_DIRECTORY") or Path.home() / ".skerry") / "outbox.sqlite"
        )
