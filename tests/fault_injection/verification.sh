#!/bin/bash
# Tests the host side of verification.
# shellcheck source=tests/fault_injection/lib.sh
. "$SOURCE_DIR/tests/fault_injection/lib.sh"
use_fake_cuda

flags=(--batch --format csv --samples 2)

# assert_windows EXPECTED FLAG...: EXPECTED lists the begin and end index of each verification
# window, the range of elements that one verifyTable launch checks.
assert_windows() {
    rm -f windows
    FAKE_VERIFY_LOG=windows assert_exit_code 0 "${flags[@]}" --kernel red --conflict 100 "${@:2}"
    [ "$(xargs <windows)" = "$1" ] || fail_test "${*:2}: windows are $(xargs <windows), expected $1"
}
assert_windows '0 4194304' --targets 4194304
assert_windows '0 4194304 4194304 8388608 8388608 9000000' --targets 9000000

# A mismatch in any window fails the point.
for window_number in 1 2 3; do
    run_with_fault "verifyTable $window_number 1" 1 "${flags[@]}" --kernel red --conflict 100 \
        --targets 9000000
    assert_matches out 'verification failed: 1 values'
done

# Signed operands are verified twice, and a mismatch in either verification fails the point.
for call_number in 1 2; do
    run_with_fault "verifyTable $call_number 1" 1 "${flags[@]}" --kernel as-int --conflict 100 \
        --op max --type f32 --operand signed
    assert_matches out 'verification failed: 1 values'
done

# The expected values of a 1 GiB table need 128 MiB.
FAKE_FREE_MIB=1170 assert_exit_code 0 "${flags[@]}" --kernel red --conflict 0 --footprint 1G
assert_statuses ok

# Incorrect return values fail only the kernels that declare KERNEL_RETURNS_OLD.
assert_exit_code 0 "${flags[@]}" --kernel atom,cas --op max
assert_not_matches out 'return values'
run_with_fault 'runBenchmark 0 1' 1 "${flags[@]}" --kernel atom,cas,red,plain,peek --op max
assert_statuses 'failed failed ok ok ok'
[ "$(grep -c 'return values' out)" = 2 ] || fail_test "expected 2 rows with a message: $(cat out)"
run_with_fault 'runBenchmark 0 1' 0 "${flags[@]}" --kernel atom --type f32 --operand tiny
sed 's/KERNEL_RETURNS_OLD/KERNEL_RETURNS/' "$SOURCE_DIR/kernels/atom.cu" >returns_any.cu
run_with_fault 'runBenchmark 0 1' 0 "${flags[@]}" --kernel returns_any.cu
assert_matches out 'define KERNEL_RETURNS_OLD'
