#!/bin/sh
set -e
.ci/install-tools python python=3.13 uv ruff mypy
PATH="$PWD/.tools/python/bin:$PATH"
ruff format --check launcher test
ruff check launcher test
mypy launcher
