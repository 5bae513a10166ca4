#!/usr/bin/env bash
# Prints the knobs of each command in docs/questions.md, one command per line.
# shellcheck disable=SC2016 # the backquotes are literal Markdown
set -euo pipefail
sed -En 's/^\|.*\| `(--kernel .*)` \|$/\1/p' "$(dirname "$0")/../docs/questions.md" | grep .
