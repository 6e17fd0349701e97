#!/bin/sh
# A venv with the sentence-transformers extra, kept apart because torch is a gigabyte.
set -eu
cd "$(dirname "$0")/../.."
venv=.cache/torch-venv
wanted=$(cat pyproject.toml "tests/domains/setup_torch.sh" | cksum)

[ "$(cat "$venv/ready" 2>/dev/null)" = "$wanted" ] && exit 0
[ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/pip" install --quiet torch==2.13.0
"$venv/bin/pip" install --quiet --editable '.[sentence-transformers]' pytest pytest-timeout hypothesis
echo "$wanted" > "$venv/ready"
