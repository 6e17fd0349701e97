import json
import os
import shutil
import sys

import anyio
from huggingface_hub.constants import HF_HUB_CACHE
from mcp import Client, StdioServerParameters

# Root ignores mode bits. This user keeps only the right to read, since Python may be under /root.
AS_NOBODY = [
    *("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"),
    *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
]


def test_a_read_only_data_folder_serves_every_tool_family(football, public):
    assert football.index  # built beside the pack, with the model downloaded
    data, writable = public / "data", public / "writable"
    shutil.copytree(football.pack.folder, data / "european_football")
    for path in (data, *data.rglob("*")):
        path.chmod(0o555)
    writable.mkdir()
    writable.chmod(0o777)
    before = {path: path.stat().st_mtime_ns for path in data.rglob("*")}
    command, *arguments = [
        *AS_NOBODY * (os.getuid() == 0),
        *(sys.executable, "-m", "mcp_server", "--domain", "european_football"),
        *("--data", str(data), "--traces", str(writable / "traces")),
    ]
    folders = {"XDG_CACHE_HOME": str(writable / "cache"), "HF_HUB_CACHE": HF_HUB_CACHE}
    server = StdioServerParameters(command=command, args=arguments, env=os.environ | folders)

    async def use():
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return json.loads(result.content[0].text)

            ground = await call("get_team_stadium", team_name="Ajax")
            assert ground == {"stadium_name": ["Johan Cruyff Arena"]}
            teams = await call("get_data", tool_universe_id="486ea46224d1")
            oldest = await call(
                "sort_data_ascending", data_label=teams["handle"], key_name="founded_year"
            )
            assert await call("get_team_name", data_label=oldest["handle"], n=1) == ["Rangers FC"]
            found = await call("query_european_football", question="the Toffees", n_results=1)
            assert found["results"][0]["id"] == "club-everton"

    anyio.run(use)

    assert {path: path.stat().st_mtime_ns for path in data.rglob("*")} == before
