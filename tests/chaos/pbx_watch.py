"""Asterisk's own word on two things that no phone can see: a call entering a flow, and a talk beginning.

A caller who has heard music gets no SIP message when an agent answers. This listens on an AMI login of its own.
"""

from functools import partial

from ami_bridge.link import Link
from asterisk_conf.channel import CONTEXT

LOGIN = """
[storm]
secret = {secret}
read = call,user
writetimeout = 30000
eventfilter = ^Event: BridgeEnter[[:space:]]
eventfilter = UserEvent: entering
"""


class PbxWatch:
    def __init__(self, lab, on_entering, on_bridged):
        """Each listener is given the caller's name, the PBX's name and the channel's uniqueid."""
        self._layout = lab.layout
        self._on_entering, self._on_bridged = on_entering, on_bridged
        self._links = []
        self.login = LOGIN.format(secret=lab.layout.password("storm"))

    async def connect(self):
        self.close()
        for name, node in self._layout.pbxs.items():
            link = await Link.open(node.console, watchful=False)
            self._links.append(link)
            link.on_event = partial(self._heard, name)
            await link.log_in("storm", self._layout.password("storm"))

    def _heard(self, pbx, event):
        if event["Event"] == "UserEvent":
            self._on_entering(event["CallerIDName"], pbx, event["Uniqueid"])
        elif event["Event"] == "BridgeEnter" and event["Context"] == CONTEXT:
            self._on_bridged(event["CallerIDName"], pbx, event["Uniqueid"])

    def close(self):
        while self._links:
            self._links.pop().end("the storm closed the connection")
