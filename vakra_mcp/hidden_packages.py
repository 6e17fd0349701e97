"""Our packages have plain names, so a user's own file can be imported in place of one."""

from importlib.util import find_spec
from pathlib import Path

_PACKAGES = ("domains", "evaluator", "mcp_server", "policies", "tracestore", "vakra_common")


def require_own_packages() -> None:
    installed = Path(__file__).parents[1]
    for name in _PACKAGES:
        spec = find_spec(name)  # runs none of the user's code
        if not spec or not spec.origin:
            continue
        found = Path(spec.origin)
        if found.resolve() != (installed / name / "__init__.py").resolve():
            theirs = found.parent if spec.submodule_search_locations else found
            raise ImportError(
                f"{theirs} hides vakra-mcp's own package {name!r}. Rename or move it.",
                name=name,
                path=str(theirs),
            )
