#!/usr/bin/env bash
# The agent frameworks that examples/agents/ uses, installed beside the project.
set -euo pipefail
cd "$(dirname "$0")/../.."

.venv/bin/uv venv --quiet --allow-existing --python .venv/bin/python .cache/frameworks-venv
.venv/bin/uv pip install --quiet --python .cache/frameworks-venv/bin/python --editable . \
    pytest pytest-timeout hypothesis openai-agents 'pydantic-ai-slim[mcp,openai]' 'langchain[mcp,openai]'
