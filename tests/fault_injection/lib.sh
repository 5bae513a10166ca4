# shellcheck shell=bash
# Helpers for the fault injection tests. Extends tests/lib.sh.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"

# Run through a symbolic link with a unique path, so that pgrep matches only this test's processes.
ln -s "$ATOMSCOPE" atomscope
ATOMSCOPE=$temp_directory/atomscope
list_test_processes() { pgrep -f "^$ATOMSCOPE"; }
has_no_processes() { ! list_test_processes >/dev/null; }
cleanup() { list_test_processes | xargs -r kill -KILL || true; }

# wait_until COMMAND...: polls COMMAND until it succeeds; fails the test after 60 s.
wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        [ $SECONDS -lt $deadline ] || fail_test "timed out waiting for: $*; $(cat err)"
        sleep 0.02
    done
}

# Loads the fake driver and NVRTC library. fake_cuda.h lists its environment variables.
use_fake_cuda() {
    export LD_LIBRARY_PATH=$BUILD_DIR/tests/fault_injection${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export ATOMSCOPE_NVRTC=$BUILD_DIR/tests/fault_injection/libcuda.so.1
    [ -f "$ATOMSCOPE_NVRTC" ] || skip_test "built without the CUDA toolkit"
}

# run_with_fault 'FUNCTION N ACTION' EXPECTED_CODE ARGS...: runs assert_exit_code with FAULT set,
# then asserts that FUNCTION was called and that no process remains.
run_with_fault() {
    rm -f calls
    FAULT=$1 assert_exit_code "${@:2}"
    [ -s calls ] || fail_test "${1%% *} was never called by atomscope ${*:3}"
    wait_until has_no_processes
}

# assert_statuses REGEX: matches REGEX against the space-separated status column of ./out.
assert_statuses() {
    get_csv_column status out | xargs >statuses
    assert_matches statuses "^$1\$"
}

# start_job ARGS...: starts atomscope in a new process group with default signal actions. Sets $pid.
start_job() {
    : >out
    set -m
    env --default-signal "$ATOMSCOPE" "$@" >out 2>err &
    pid=$!
    set +m
}

# assert_job_exit_code EXPECTED_CODE: waits for $pid, and asserts that no process remains.
assert_job_exit_code() {
    local actual_code=0
    # Not `wait -f`: bash can loop forever in it if the job has already been reaped.
    wait "$pid" 2>/dev/null || actual_code=$?
    [ "$actual_code" = "$1" ] || fail_test "exit code $actual_code, expected $1: $(cat err)"
    wait_until has_no_processes
}
