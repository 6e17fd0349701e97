#!/usr/bin/env bash
# Make the Debian root file system that `make test-container` builds on, so that no image is pulled.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$PWD/.cache/container
if [ -f "$folder/base.tar" ]; then exit; fi
for program in podman buildah debootstrap; do
    if ! command -v $program >/dev/null || [ "$(id -u)" != 0 ]; then
        echo "error: run this as root, with Debian's podman, buildah, crun and debootstrap." >&2
        exit 2
    fi
done

rm -rf "$folder"
mkdir -p "$folder"
debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm \
    "$folder/root" >"$folder/debootstrap.log"
tar --directory "$folder/root" --exclude './var/cache/apt/*' --exclude './var/lib/apt/lists/*' \
    --exclude './usr/share/doc/*' --exclude './usr/share/locale/*' --create --file "$folder/draft.tar" .
rm -rf --one-file-system "$folder/root"
mv "$folder/draft.tar" "$folder/base.tar"
