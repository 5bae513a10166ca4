# shellcheck shell=bash
# Helpers for the tests of `trace`, which use fake_gpu.c with the real NVRTC and nvdisasm.
# shellcheck source=tests/fault_injection/lib.sh
. "$SOURCE_DIR/tests/fault_injection/lib.sh"
tools=$BUILD_DIR/tests/tracer
[ -f "$tools/libcuda.so.1" ] || skip_test "built without the CUDA toolkit"
"$ATOMSCOPE" code --as sass --arch sm_90 >out 2>err || skip_test "$(cat err)"
export LD_LIBRARY_PATH=$tools${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export ATOMSCOPE_SANITIZER=$tools/libcuda.so.1
# shellcheck disable=SC2034 # used by the tests
program=$tools/fake_program

# run_trace EXPECTED_CODE ARGS...: runs `atomscope trace ARGS`, and lists the trace in ./sites.
run_trace() {
    assert_exit_code "$1" trace --force --output app.trace "${@:2}"
    "$tools/list_trace" app.trace >sites
}

# assert_sites LINE_REGEX...: ./sites has one line for each regex, in order.
assert_sites() {
    local line_number=0 regex
    [ "$(wc -l <sites)" = $# ] || fail_test "expected $# lines: $(cat sites)"
    for regex; do
        line_number=$((line_number + 1))
        sed -n ${line_number}p sites | grep -Eq -- "$regex" ||
            fail_test "line $line_number does not match '$regex': $(cat sites)"
    done
}

# Writes ./app.cubin, with the kernels `count`, `scale(float*)`, `ncclKernel` and `copy`.
compile_kernels() {
    cat >app.cu <<'END'
extern "C" __global__ void count(int *table) { atomicAdd(table + threadIdx.x, 1); }
__global__ void scale(float *table) { atomicAdd(table + threadIdx.x, 1); }
extern "C" __global__ void ncclKernel(int *table) { atomicAdd(table + threadIdx.x, 1); }
extern "C" __global__ void copy(int *table) { table[threadIdx.x] = table[0]; }
END
    "$tools/compile_cubin" app.cu 90 >app.cubin
}
