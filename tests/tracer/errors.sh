#!/bin/bash
# Tests the messages of `trace` for invalid usage, a missing component, a refused device and a
# program with no atomics.
# shellcheck source=tests/tracer/lib.sh
. "$SOURCE_DIR/tests/tracer/lib.sh"
compile_kernels

# assert_not_started EXPECTED_CODE REGEX ARGS...: `trace ARGS` fails before it runs the program.
assert_not_started() {
    assert_exit_code "$1" trace "${@:3}" -- touch started
    assert_matches err "$2"
    [ ! -e started ] || fail_test "the program was started"
    [ ! -e new.trace ] || fail_test "a trace was written"
}

assert_not_started 2 'needs --output FILE'
assert_not_started 2 'needs --output FILE' --output -
assert_not_started 2 'app.cubin.*--force' --output app.cubin
assert_not_started 1 'absent/new.trace' --output absent/new.trace
assert_not_started 2 'size-limit' --output new.trace --size-limit 0
assert_not_started 2 'match: longer' --output new.trace --match "$(printf %2000s x)"
CUDA_INJECTION64_PATH=other.so assert_not_started 2 'only one CUDA tool' --output new.trace
ATOMSCOPE_SANITIZER=absent.so assert_not_started 3 'no Compute Sanitizer library' --output new.trace
cp "$ATOMSCOPE" relocated
ATOMSCOPE=./relocated assert_not_started 3 'cannot find libatomscope-trace.so' --output new.trace
mkdir -p prefix/bin prefix/lib/atomscope
mv relocated prefix/bin
cp "$BUILD_DIR/libatomscope-trace.so" prefix/lib/atomscope
ATOMSCOPE=prefix/bin/relocated run_trace 0 -- printenv CUDA_INJECTION64_PATH
assert_matches out '/prefix/lib/atomscope/libatomscope-trace.so$'
assert_exit_code 2 trace --output new.trace
assert_exit_code 127 trace --output new.trace -- ./absent
assert_matches err 'cannot run ./absent: No such file'
assert_exit_code 126 trace --output new.trace -- ./app.cu

run_trace 0 true
assert_matches err 'no atomics: the program did not initialize CUDA'
run_trace 0 -- "$program" app.cubin launch:copy:1:1
assert_matches err 'no atomics: the program launched 1 kernel,'
assert_matches out '^instrumented 0$'
assert_sites

# assert_untraced REGEX: the program completes uninstrumented, and the trace keeps the reason.
assert_untraced() {
    run_trace 0 -- "$program" app.cubin launch:count:1:1 launch:count:1:1
    assert_matches out '^instrumented 0$'
    assert_matches err "not recorded: .*$1"
    assert_matches err 'no atomics were recorded'
    assert_sites "^omitted .*$1"
}

FAKE_TOOL_FAULT='sanitizerSubscribe 10' assert_untraced 'another CUDA profiler'
FAKE_TOOL_FAULT='sanitizerSubscribe 12' assert_untraced 'does not support this driver'
FAKE_TOOL_FAULT='sanitizerSubscribe 13' assert_untraced 'does not support this driver'
FAKE_TOOL_FAULT='sanitizerAddPatches 14' assert_untraced 'refused the device'
FAKE_TOOL_FAULT='sanitizerPatchModule 999' assert_untraced 'sanitizerPatchModule: injected fault'
ATOMSCOPE_SANITIZER=app.cu assert_untraced 'cannot load .*app.cu'
ATOMSCOPE_SANITIZER=$BUILD_DIR/tests/fault_injection/libcuda.so.1 assert_untraced 'lacks sanitizer'
ATOMSCOPE_NVRTC=absent.so assert_untraced 'no NVRTC'

# An invalid cubin, and one that nvdisasm rejects because of its architecture.
head -c 1000 app.cubin >truncated.cubin
run_trace 0 -- "$program" truncated.cubin launch:count:1:1
assert_sites '^omitted process .*machine code'
printf '\1\1' | dd of=app.cubin bs=1 seek=48 conv=notrunc status=none
run_trace 0 -- "$program" app.cubin launch:count:1:1
assert_sites '^omitted count count=32 .*could not be decoded: nvdisasm failed'
