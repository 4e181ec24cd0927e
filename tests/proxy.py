"""Stands between the router and AMI, or another server, to cut, stall or thin out the link."""

import asyncio
from contextlib import suppress

import yaml


class Proxy:
    @classmethod
    def to(cls, target):
        return cls(None, target)

    def __init__(self, lab, target=None):
        self._target = target or lab.layout.pbx.console
        self._lab = lab
        self._writers = set()
        self._flowing = asyncio.Event()
        self._flowing.set()
        self.refusing = False
        self.rewrite = lambda message: message
        """Applied to each message from Asterisk."""

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, self._target.host, 0)
        self.address = "{}:{}".format(*self._server.sockets[0].getsockname())
        if self._lab is None:
            return self
        write_site = self._lab.write_site

        def through_the_proxy():
            write_site()
            site = yaml.safe_load(self._lab.file.read_text())
            site["pbx"]["lab"]["ami"] = self.address
            draft = self._lab.file.with_suffix(".new")
            draft.write_text(yaml.safe_dump(site))
            draft.replace(self._lab.file)

        self._lab.write_site = through_the_proxy
        through_the_proxy()
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()
        self._flowing.set()

    def cut(self):
        self.refusing = True
        for writer in list(self._writers):
            writer.transport.abort()

    def stall(self):
        self._flowing.clear()

    def mend(self):
        self.refusing = False
        self._flowing.set()

    async def _serve(self, reader, writer):
        writers = [writer]
        with suppress(OSError, asyncio.CancelledError):
            if not self.refusing:
                far_reader, far_writer = await asyncio.open_connection(*self._target)
                writers.append(far_writer)
                self._writers.update(writers)
                pumps = (
                    self._pump(reader, far_writer, bytes),
                    self._pump(far_reader, writer, lambda one: self.rewrite(one)),
                )
                await asyncio.gather(*pumps)
        for one in writers:
            one.transport.abort()
        self._writers.difference_update(writers)

    async def _pump(self, reader, writer, change):
        rest = b""
        with suppress(OSError):
            while data := await reader.read(65536):
                await self._flowing.wait()
                if self._lab:
                    *messages, rest = (rest + data).split(b"\r\n\r\n")
                    data = b"".join(change(message + b"\r\n\r\n") for message in messages)
                if not writer.is_closing():
                    writer.write(data)
        writer.transport.abort()
