"""The public surface of `vakra_mcp`. As in the other files here, lines are only ever added."""

import vakra_mcp
from tests.released.test_released_interface import assert_kept, python_facts


def facts():
    for name in vakra_mcp.__all__:
        yield from python_facts(f"vakra_mcp.{name}", getattr(vakra_mcp, name))
    env = vakra_mcp.Env("european_football")
    yield from (("an Env", f"has {name}") for name in vars(env) if not name.startswith("_"))


def test_vakra_mcp():
    assert_kept("vakra_mcp.txt", facts())
