#!/bin/sh
# The frameworks of examples/agents/, installed beside the project in a venv of their own.
set -eu
cd "$(dirname "$0")/../.."
venv=.cache/frameworks-venv

.venv/bin/uv venv --quiet --allow-existing --python .venv/bin/python "$venv"
.venv/bin/uv pip install --quiet --compile-bytecode --python "$venv/bin/python" --editable . \
    pytest pytest-timeout hypothesis \
    openai-agents==0.28.0 'pydantic-ai-slim[mcp,openai]==2.82.0' 'langchain[mcp,openai]==1.7.1'
