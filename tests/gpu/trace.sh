#!/usr/bin/env bash
# Tests `trace` on real programs: exact counts, sampling, threads, graphs, faults and timing.
# shellcheck source=tests/gpu/lib.sh
source "$SOURCE_DIR/tests/gpu/lib.sh"
command -v nvcc python3 >/dev/null || skip_test "nvcc or python3 is not in PATH"
"$ATOMSCOPE" trace --output app.trace -- true 2>err || skip_test "$(cat err)"
ulimit -c 0
compile_program() { nvcc -arch=native -o "$1" "$SOURCE_DIR/tests/gpu/trace_$2.cu" "${@:3}"; }
compile_program known known -lineinfo &
compile_program debug known -G &
compile_program scenarios scenarios
wait

# run_scenario NAME EXPECTED_CODE EXPECTED_OUTPUT [FLAG...]: lists the trace in ./sites.
run_scenario() {
    assert_exit_code "$2" trace --force --output app.trace "${@:4}" -- ./scenarios "$1"
    ! grep -q 'refused the device' err || skip_test "$(cat err)"
    [ "$(cat out)" = "$3" ] || fail_test "$1 printed '$(cat out)', expected '$3'"
    "$BUILD_DIR/tests/tracer/list_trace" app.trace | tee sites
}

run_scenario threads 0 256000
for block_count in 1 2 3 4; do
    assert_matches sites "blocks=$block_count/$block_count us=[0-9].* addresses=$((256 * block_count)) "
done

# 1 MiB holds 481 blocks of 8 full requests. Between half of that and all of it is kept.
run_scenario large 0 5120000 --size-limit 1
awk -F'[ =/]' '{ for (i = 1; i < NF; i++) field[$i] = $(i + 1) }
    END { exit !(field["updates"] == 5120000 && field["addresses"] == 256 * field["blocks"] &&
        field["blocks"] >= 230 && field["blocks"] <= 500) }' sites || fail_test "wrong sample"

run_scenario graph 0 2304
assert_matches sites ' addresses=256 '
assert_matches sites '^omitted countThreads.* count=3 .*CUDA graph'
run_scenario cooperative 0 512
assert_matches sites ' us=[0-9].* addresses=256 '
run_scenario fork 0 512
assert_matches sites ' addresses=512 '
run_scenario reset 0 512
assert_matches sites ' addresses=256 '
assert_matches sites ' addresses=512 '
run_scenario fault 134 ''
assert_matches sites ' addresses=512 '
assert_matches sites '^omitted countThreads.*the kernel failed'
run_scenario spin 0 6
assert_matches sites ' us=(19|2[0-3])[. ]'

# In a debug build, atomicAdd is a call to a function in another section.
assert_exit_code 0 trace --force --output app.trace -- ./debug histogram sharedF32
"$BUILD_DIR/tests/tracer/list_trace" app.trace | tee sites
assert_matches sites '^histogram.* updates=10007 '
assert_matches sites '^sharedF32.* updates=10007 '

python3 -B "$SOURCE_DIR/tests/gpu/trace_counts.py" ./known
