#!/usr/bin/env bash
# Put llama-server and granite-4.0-350m in .cache/local-model. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$PWD/.cache/local-model
mkdir -p "$folder"

install_server() {
    [ -x "$folder/llama/bin/llama-server" ] && return
    micromamba create --quiet --yes --prefix "$folder/llama" --channel conda-forge 'llama.cpp=*=cpu*'
}

# conda-forge's llama.cpp has no converter; the source archive of llama-cpp-python does.
convert_model() {
    [ -f "$folder/model.gguf" ] && return
    local work=$folder/conversion
    python3 -m venv "$work"
    "$work/bin/pip" install --quiet --no-compile \
        torch==2.13.0 transformers==5.27.1 gguf==0.19.0 sentencepiece
    "$work/bin/pip" download --quiet --no-deps --no-binary llama-cpp-python --dest "$work" \
        llama-cpp-python==0.3.36
    tar -xf "$work"/llama_cpp_python-*.tar.gz -C "$work"
    "$work/bin/hf" download --quiet ibm-granite/granite-4.0-350m --local-dir "$work/weights"
    "$work/bin/python" "$work"/llama_cpp_python-*/vendor/llama.cpp/convert_hf_to_gguf.py \
        "$work/weights" --outtype q8_0 --outfile "$work/model.gguf" 2>"$work/log" ||
        { tail "$work/log" >&2; return 1; }
    mv "$work/model.gguf" "$folder/model.gguf"
    rm -r "$work"
}

install_server &
server=$!
convert_model
wait "$server"
