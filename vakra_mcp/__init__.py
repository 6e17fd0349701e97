"""The benchmark as a Python object. docs/python.md is the guide."""

# ruff: noqa: E402
from vakra_mcp.hidden_packages import require_own_packages

require_own_packages()

from vakra_common.errors import InputError
from vakra_mcp.env import Env, Task
from vakra_mcp.reward import Outcome, score_episode

__all__ = ["Env", "InputError", "Outcome", "Task", "score_episode"]
