from contextlib import asynccontextmanager, closing

import pytest
from mcp import Client

from mcp_server.protocol import DomainServer
from mcp_server.served import ServedDomain
from mcp_server.sessions import Sessions
from mcp_server.settings import Settings
from tests.mcp_server.harness import Agent
from tests.mcp_server.zoo import write_zoo
from tracestore import TraceWriter


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def zoo(tmp_path_factory):
    """A data folder with the same domain in our own dialect and in the benchmark's."""
    folder = tmp_path_factory.mktemp("zoo data")
    write_zoo(folder)
    write_zoo(folder, "park", dialect="published")
    return folder


@pytest.fixture
def traces(tmp_path):
    return tmp_path / "traces"


@pytest.fixture
def serve(zoo, traces):
    """Start a server in this process, and connect a real client to it."""

    @asynccontextmanager
    async def connect(domain="zoo", *, mode="auto", message_handler=None, data=zoo, **options):
        with TraceWriter(traces) as writer:
            served = ServedDomain(domain, Settings(data=data, traces=traces, **options), writer)
            with closing(Sessions(served)) as sessions:
                server = DomainServer(sessions)
                async with Client(server, mode=mode, message_handler=message_handler) as client:
                    yield Agent(client)

    return connect
