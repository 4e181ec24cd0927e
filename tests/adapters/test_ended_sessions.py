"""A login remembers thousands of calls, so one that has ended must not stay in memory.

The garbage collector is no help: the router runs it so seldom that many ended logins would pile up first.
"""

import asyncio
import gc
import weakref
from unittest.mock import Mock

import pytest

from ami_bridge.bridge import Bridge, Login
from bench.stand_in import Manager, StandIn
from callwheel.lab.processes import until


@pytest.fixture
def no_garbage_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("ending", ["cut", "cut during a question"])
async def test_the_calls_that_a_login_remembers_are_freed_when_it_ends(no_garbage_collector, ending):
    pbx = StandIn(router=None)
    listener = Mock(agents=(), devices=(), term=Mock(epoch=0), now=lambda: 1.0)
    async with await asyncio.get_running_loop().create_server(lambda: Manager(pbx), "127.0.0.1", 0) as server:
        bridge = Bridge(Login(server.sockets[0].getsockname(), "router", "secret"), listener, Mock(), Mock())
        running = asyncio.create_task(bridge.run())
        remembered = weakref.ref((await until(lambda: bridge.session, "the first login")).legs.hung_up)
        if ending == "cut during a question":
            pbx.manager.pause_reading()
            asking = asyncio.create_task(bridge.session.reconcile())
            await asyncio.sleep(0)
            pbx.manager.abort()
            await asyncio.wait([asking])
            assert asking.exception()
            del asking
        else:
            pbx.manager.abort()
        await until(lambda: bridge.session and bridge.session.legs.hung_up is not remembered(), "the second login")
        running.cancel()
        pbx.manager.abort()
    assert remembered() is None
