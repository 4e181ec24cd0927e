"""The gate that holds requests back after a resync."""

import asyncio
from unittest.mock import Mock

from callwheel.lab.processes import until
from callwheel.routing.gate import Gate


async def test_the_gate_stays_shut_until_a_slow_link_has_told_of_the_fallbacks_last_rings(monkeypatch):
    """Otherwise the router would ring an agent whom the fallback is ringing."""
    monkeypatch.setattr("callwheel.routing.gate.LONGEST", 60)
    reply = asyncio.get_running_loop().create_future()
    link, release = Mock(**{"ask.return_value": reply}), Mock()
    gate = Gate({"main"}, release)
    gate.joined("main", link)
    await until(lambda: link.ask.called or gate.open, "the gate to ask the PBX")
    assert not gate.open
    reply.set_result([])
    await until(lambda: release.called, "the gate to open")
