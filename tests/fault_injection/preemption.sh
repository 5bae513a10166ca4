#!/bin/bash
# Tests that the CUDA backend aligns preempted launches and subtracts their gaps.
# shellcheck source=tests/fault_injection/lib.sh
. "$SOURCE_DIR/tests/fault_injection/lib.sh"
use_fake_cuda

# 5,000,000 updates take 5 ms and two gaps.
for gap_ns in 0 400000; do
    FAKE_GAP_NS=$gap_ns assert_exit_code 0 --batch --format csv --kernel red --updates 5000000
    [ "$(get_csv_column gops out)" = 1 ] || fail_test "expected 1 Gop/s: $(cat out)"
    if [ $gap_ns = 0 ]; then
        assert_not_matches out 'another process'
    else
        assert_matches out 'corrected for another process'
    fi
done
