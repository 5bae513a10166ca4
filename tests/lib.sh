# shellcheck shell=bash
# Helpers for all script tests. Sourcing this file changes to a temporary directory, which is
# removed on exit.
set -euo pipefail
temp_directory=$(mktemp -d)
cleanup() { :; }
trap 'cleanup; rm -rf "$temp_directory"' EXIT
cd "$temp_directory"
exec 8>>"$BUILD_DIR/tests.lock" && flock --shared 8

fail_test() {
    echo "FAIL: $*" >&2
    exit 1
}

skip_test() {
    echo "SKIPPED: $*"
    exit 77
}

# Writes the device list to ./device, or skips the test if no GPU is usable. Then acquires
# tests.lock exclusively, because concurrent tests would disturb the measurements.
lock_gpu() {
    "$ATOMSCOPE" devices >device 2>&1 || skip_test "no usable GPU: $(head -n 1 device)"
    flock --exclusive 8
}

# assert_exit_code EXPECTED_CODE ARGS...: runs atomscope with stdout in ./out and stderr in ./err.
assert_exit_code() {
    local expected_code=$1 actual_code=0
    shift
    "$ATOMSCOPE" "$@" >out 2>err || actual_code=$?
    [ "$actual_code" = "$expected_code" ] ||
        fail_test "atomscope $* exited with $actual_code, expected $expected_code: $(cat err)"
}

# assert_matches FILE REGEX, assert_not_matches FILE REGEX: REGEX is a POSIX extended regex.
assert_matches() {
    grep -Eq -- "$2" "$1" || fail_test "no match for '$2' in $1: $(head -c 4000 "$1")"
}
assert_not_matches() {
    ! grep -Eq -- "$2" "$1" ||
        fail_test "unexpected match for '$2' in $1: $(grep -E -- "$2" "$1" | head -n 5)"
}

# get_csv_column NAME FILE: prints column NAME, one value per line. Removes commas in quoted cells.
get_csv_column() {
    awk -F'"' -v OFS= '{ for (i = 2; i <= NF; i += 2) gsub(",", "", $i); $1 = $1; print }' "$2" |
        awk -F, -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) c = i; next }
            { print c ? $c : "no-such-column" }'
}

# assert_csv_column NAME EXPECTED: compares column NAME of ./out, joined by '|'.
assert_csv_column() {
    local actual
    actual=$(get_csv_column "$1" out | paste -sd'|')
    [ "$actual" = "$2" ] || fail_test "column $1 is '$actual', expected '$2'"
}

# Loads the fake driver with the real NVRTC, or skips the test. fake_cuda.h describes the driver.
use_fake_driver() {
    [ -f "$BUILD_DIR/tests/fault_injection/libcuda.so.1" ] ||
        skip_test "built without the CUDA toolkit"
    "$ATOMSCOPE" code --as ptx --arch sm_75 >out 2>err || skip_test "$(cat err)"
    export LD_LIBRARY_PATH=$BUILD_DIR/tests/fault_injection${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
