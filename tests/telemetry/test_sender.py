from unittest.mock import Mock

from skerry.telemetry.letters import Letter, Rank
from skerry.telemetry.outbox import Outbox
from skerry.telemetry.sender import Sender


def test_an_alert_after_a_fault_still_reaches_the_outbox(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("skerry.telemetry.sender.FAREWELL_S", 0)
    sender = Sender(Mock(), Outbox(tmp_path / "outbox"), "uav", 100)
    sender.start()
    sender.post(None)
    sender.post(Letter("alert", "target", 1, b"{}", next(iter(Rank)), 0.0))
    sender.close()
    assert "a step failed" in caplog.text
    assert Outbox(tmp_path / "outbox").holds("alert", "target")
