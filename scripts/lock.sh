#!/usr/bin/env bash
# Writes the two lock files from pyproject.toml. The `trainer` extra stays out, with its old pins.
set -euo pipefail
cd "$(dirname "$0")/.."
compile() {
    uv pip compile pyproject.toml --quiet --universal --python-version 3.10 --extra notify --extra sweep \
        --no-header --no-annotate --no-emit-package uv "$@"
}
compile --group dev --output-file requirements-dev.lock "$@"
compile --constraint requirements-dev.lock --output-file requirements.lock "$@"
