"""The families of tools. Other code asks a row what it is like, and never what it is called.

To add a family, write a module that makes and runs its tools (`retriever.py` is a short one),
and give it a row here.
"""

from domains.tools.rest import rest_tools
from domains.tools.retriever import retriever_tools
from domains.tools.tool import Family
from domains.tools.upstream import upstream_tools
from domains.tools.vocabularies import universe_tools
from vakra_common.errors import InputError, shorten

# In the order that tools are listed. Of two tools with one name, the earlier hides the later.
FAMILIES = [
    Family(
        name="rest",
        source="api",
        gives="rows",
        runs_again=True,
        capabilities=(2, 3, 4),
        pack_tools=rest_tools,
    ),
    Family(
        name="retriever",
        source="documents",
        gives="passages",
        runs_again=False,
        capabilities=(4,),
        pack_tools=retriever_tools,
    ),
    Family(
        name="table",
        source="api",
        gives="table",
        runs_again=True,
        capabilities=(1,),
        universe_tools=universe_tools,
    ),
    Family(
        name="upstream",
        source="api",
        gives="content",
        runs_again=False,
        capabilities=(2, 3, 4),
        pack_tools=upstream_tools,
    ),
]


def family_named(name: str) -> Family:
    """By the name that tools and traces carry."""
    for family in FAMILIES:
        if family.name == name:
            return family
    known = ", ".join(family.name for family in FAMILIES)
    raise InputError(
        f"There is no tool family {shorten(name)!r}; this release has {known}. "
        "If a later release wrote the trace, upgrade vakra-mcp."
    )
