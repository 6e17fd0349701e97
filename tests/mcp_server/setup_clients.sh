#!/usr/bin/env bash
# Install the outside MCP clients that `make test-clients` drives, into .cache/clients.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$PWD/.cache/clients
if cmp -s tests/mcp_server/setup_clients.sh "$folder/installed"; then exit; fi
mkdir -p "$folder"

# LangChain's adapter needs mcp 1.x, so it cannot share the project's environment.
.venv/bin/uv venv --quiet --allow-existing --python .venv/bin/python "$folder/python"
.venv/bin/uv pip install --quiet --python "$folder/python" mcp==1.30.0 langchain-mcp-adapters==0.3.2

# The Inspector needs Node 22.19 or newer.
if node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 100 + +b < 2219 ? 1 : 0)' 2>/dev/null; then
    mkdir -p "$folder/node/bin"
    [ -e "$folder/node/bin/node" ] || ln -s "$(command -v node)" "$folder/node/bin/node"
elif command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$folder/node" --channel conda-forge nodejs=22
else
    echo "error: these tests need Node 22.19 or newer. Install it, or micromamba." >&2
    exit 2
fi
PATH=$folder/node/bin:$PATH npm install --prefix "$folder" --silent --ignore-scripts --no-audit --no-fund \
    @modelcontextprotocol/{conformance@0.1.16,inspector@2.12.0,sdk@1.32.3}

cp tests/mcp_server/setup_clients.sh "$folder/installed"
