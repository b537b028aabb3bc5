#!/bin/sh
# The cases that are tagged `long`, and then the files that are long as a whole. Arguments pick files from both.
set -e
vitest run --passWithNoTests --tags-filter long "$@"
vitest run --passWithNoTests --config test/vitest.long.config.ts "$@"
