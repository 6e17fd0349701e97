"""Compare a pack's tool lists with the checksums that the benchmark publishes."""

import hashlib
import json
from collections.abc import Iterable

from domains.domain import Domain
from domains.toolbox import Toolbox
from domains.tools.tool import Tool

# Published checksums that no correct tool list has, by their first digits: those of `movie` take
# in other domains' tools, and the benchmark's own server no longer reproduces the others.
_KNOWN_WRONG = (
    "c99d3a3436d9d1bd",  # movie, capability 2 and 3
    "5e251279332a4ee5",  # movie, capability 4
    "3549b4c0c1d0a882",  # genes, capability 3
    "de7936ddfb299c73",  # food_inspection, capability 3
    "b5dc1c65deb9b240",  # food_inspection, capability 4
    "39553ecbb3d49b44",  # world, capability 4
)


def checksum(tools: Iterable[Tool]) -> str:
    listed = [
        {"name": tool.name, "inputSchema": tool.schema}
        for tool in sorted(tools, key=lambda tool: tool.name)
    ]
    text = json.dumps(listed, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def verify(domain: Domain) -> list[str]:
    """One line for each tool list that differs, unless its published checksum is known wrong."""
    return [
        f"The tools of capability {capability} do not match the published checksum. "
        f"Import {domain.pack.name} again from an unchanged checkout."
        for capability, published in domain.pack.manifest.checksums.items()
        if not published.startswith(_KNOWN_WRONG)
        and checksum(Toolbox(domain, capability).tools.values()) != published
    ]
