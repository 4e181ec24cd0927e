"""The AMI link against a scripted peer, for the ways in which a connection goes wrong."""

import asyncio
import re

import pytest

from ami_bridge import link as link_module
from ami_bridge.link import Link, LinkError, Refused
from callwheel.lab.processes import until


class Peer:
    async def action(self):
        """The id of the next action, passing over pings."""
        while b"Ping" in (text := await self.reader.readuntil(b"\r\n\r\n")):
            pass
        return re.search(rb"ActionID: (\S+)", text)[1].decode()

    def send(self, *messages):
        self.writer.write("".join(message.replace("|", "\r\n") + "\r\n\r\n" for message in messages).encode())


@pytest.fixture
async def peer():
    peer, accepted = Peer(), asyncio.Queue()
    server = await asyncio.start_server(lambda *streams: accepted.put_nowait(streams), "127.0.0.1", 0)
    peer.link = await Link.open(server.sockets[0].getsockname())
    peer.reader, peer.writer = await accepted.get()
    peer.heard = []
    peer.link.on_event = lambda event: peer.heard.append(event["Name"])
    login = asyncio.create_task(peer.link.log_in("user", "secret"))
    peer.send(f"Asterisk Call Manager/9.0.0|Response: Success|ActionID: {await peer.action()}")
    await login
    yield peer
    peer.link.end("done")
    server.close()


async def test_a_list_is_applied_whole_and_before_the_events_behind_it(peer):
    peer.link.ask("Status", lambda reply: peer.heard.append([item["Name"] for item in reply[1:]]))
    its = f"ActionID: {await peer.action()}"
    peer.send(
        f"Response: Success|{its}|EventList: start",
        f"Event: Status|{its}|Name: listed",
        f"Event: StatusComplete|{its}|EventList: Complete",
        "Event: Hangup|Name: later",
    )
    await until(lambda: len(peer.heard) == 2, "the list and the event")
    assert peer.heard == [["listed"], "later"]


async def test_half_a_list_is_never_applied(peer):
    listing = peer.link.ask("Status", peer.heard.append)
    its = f"ActionID: {await peer.action()}"
    peer.send(f"Response: Success|{its}|EventList: start", f"Event: Status|{its}|Name: listed")
    peer.writer.close()
    with pytest.raises(LinkError, match="closed the AMI connection"):
        await listing
    assert peer.heard == []


async def test_a_refused_list_is_explained(peer):
    listing = peer.link.ask("Status")
    peer.send(f"Response: Error|ActionID: {await peer.action()}|Message: Permission denied")
    with pytest.raises(Refused, match="refused the AMI action Status: Permission denied"):
        await listing


@pytest.mark.parametrize(("limit", "said"), [("SILENT_PINGS", "silent for"), ("ACTION_TIME", "did not answer Status")])
async def test_nothing_is_waited_for_without_a_deadline(peer, monkeypatch, limit, said):
    monkeypatch.setattr(link_module, limit, 0.1)
    with pytest.raises(LinkError, match=said):
        await peer.link.ask("Status")


async def test_a_malformed_event_costs_only_itself(peer):
    peer.send("Event: Hangup|Name: first", "Event: Hangup", "no headers", "Event: Hangup|Name: last")
    await until(lambda: len(peer.heard) == 2, "the sound events")
    assert peer.heard == ["first", "last"]


async def test_a_stray_line_break_loses_no_event(peer):
    peer.send("|Event: Hangup|Name: kept")
    await until(lambda: peer.heard, "the event")
    assert peer.heard == ["kept"]


async def test_a_character_split_across_packets_survives(peer):
    for byte in "Event: Hangup\r\nName: 株式\r\n\r\n".encode():
        peer.link.data_received(bytes([byte]))
    assert peer.heard == ["株式"]


async def test_a_value_cannot_smuggle_in_a_header(peer):
    with pytest.raises(ValueError, match="line break"):
        peer.link.ask("Setvar", Value="x\r\nAction: Command")


async def test_a_link_whose_events_flow_but_whose_replies_lag_is_ended(peer):
    await until(lambda: peer.send("Event: Hangup|Name: trickle") or peer.link.ended.done(), "the link to end")
    assert "lags" in peer.link.ended.result()
