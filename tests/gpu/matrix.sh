#!/usr/bin/env bash
# Tests that every combination of op, type, space and kernel, and 2,000 seeded random points, either
# passes verification or is unsupported with a note. Each launch must take less than 100 ms. Runs
# for several minutes.
# shellcheck disable=SC2016 # the single-quoted conditions are awk expressions
# shellcheck source=tests/gpu/lib.sh
source "$SOURCE_DIR/tests/gpu/lib.sh"
[ -z "${ATOMSCOPE_QUICK_TESTS:-}" ] || skip_test "ATOMSCOPE_QUICK_TESTS is set"
command -v python3 >/dev/null || skip_test "python3 is not installed"

verify_results() {
    [ -z "${KEEP_RESULTS:-}" ] || cp "$1" "$KEEP_RESULTS"
    get_csv_column status "$1" | sort | uniq -c
    assert_all_rows "$1" \
        '$1 == "ok" && $2 != "" && ($2 != "lost" || $3 == "plain") || $1 == "unsupported" && $4 != ""' \
        status check kernel note
    assert_all_rows "$1" '$1 < 100' longest_ms
    [ "$(get_csv_column status "$1" | grep -c ok)" -ge "$2" ] ||
        fail_test "fewer than $2 points in $1 have status ok"
}

"$ATOMSCOPE" --batch --kernel all,warp-scan,block-scan --op all --type all --space all --conflict 10 --targets 50 \
    --warps 2 --updates 50000 --samples 1 --format csv >matrix.csv || true
verify_results matrix.csv 1000

python3 -B "$SOURCE_DIR/tests/gpu/random_knobs.py" any 2000 "${SEED:-1}" "$max_warps" |
    "$BUILD_DIR/tests/gpu/measure" --samples 1 >random.csv
verify_results random.csv 1000
