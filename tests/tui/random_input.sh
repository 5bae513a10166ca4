#!/bin/bash
# Sends random keys and resizes to the explorer. It starts on a recording; the `b` key toggles the
# CPU backend. RANDOM_INPUT_COUNT sets the number of inputs, and RANDOM_INPUT_SEED the seed.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
cp "$SOURCE_DIR/tests/fixtures/format1.csv" h100.csv
ATOMSCOPE_DATA=. ESCDELAY=1 "$BUILD_DIR/tests/tui/random_input" "${RANDOM_INPUT_COUNT:-600}" \
    "${RANDOM_INPUT_SEED:-1}" "$ATOMSCOPE" --replay h100
"$BUILD_DIR/tests/site_trace" app.trace 6
ATOMSCOPE_DATA=. CUDA_VISIBLE_DEVICES='' ESCDELAY=1 "$BUILD_DIR/tests/tui/random_input" \
    "${RANDOM_INPUT_COUNT:-600}" "${RANDOM_INPUT_SEED:-1}" "$ATOMSCOPE" report app.trace
