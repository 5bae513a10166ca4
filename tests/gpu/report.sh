#!/usr/bin/env bash
# Tests on a GPU that every form of instruction replays, at the rate that the explorer measures.
# shellcheck source=tests/gpu/lib.sh
. "$SOURCE_DIR/tests/gpu/lib.sh"

"$BUILD_DIR/tests/cli/write_trace" instructions instructions.trace
assert_exit_code 0 report instructions.trace --device 0 --output report.csv
assert_exit_code 0 --batch --kernel red --conflict 100 --format csv
one_address_gops=$(get_csv_column gops out)

# shellcheck disable=SC2016 # the conditions are awk expressions
{
    assert_all_rows report.csv '$1 == "contended" && $2 > 3 * $3' verdict replay_us no_conflict_us
    assert_all_rows report.csv '$1 != 1 || ($2 / $3 / 1000 / '"$one_address_gops"' - 1) ^ 2 < 0.01' \
        site updates replay_us
    assert_all_rows report.csv '$1 > 2 || ($2 == "Contention-bound" && $3 > 3)' \
        site limit strategy_gain
    assert_all_rows report.csv '$1 !~ /failed/' note
}
