#!/bin/sh
set -e
.ci/install-tools python python=3.13 uv ruff mypy
PATH="$PWD/.tools/python/bin:$PATH"
ruff format --check launcher example test
ruff check launcher example test
mypy launcher example
