#!/bin/bash
# Injects an error into each driver function that atomscope calls. The error message must name the
# function. Once the device is open, only the current point fails.
# shellcheck source=tests/fault_injection/lib.sh
. "$SOURCE_DIR/tests/fault_injection/lib.sh"
use_fake_cuda
seq 1000 >indices.txt
base_flags=(--batch --format csv --kernel red --samples 3)

# Skip the two cuGetError* functions: every other injected error exercises them.
driver_functions=$(grep -oP 'X\(\Kcu\w+' "$SOURCE_DIR/src/backend/cuda/driver.h" |
    grep -v '^cuGetError')
[ "$(wc -w <<<"$driver_functions")" -ge 20 ] ||
    fail_test "found fewer than 20 driver functions in driver.h"

for function_name in $driver_functions; do
    expected_code=1
    case $function_name in
    cuInit | cuDriver* | cuDevice* | cuCtx*) expected_code=3 sweep_flags=(--stride 1:3) ;;
    cuFuncGetAttribute) sweep_flags=(--warps '1,2,3' --grid 500) ;;
    cuModuleGetGlobal | cuLaunchKernelEx) sweep_flags=(--timing call --updates 4K --stride 1:3) ;;
    cuMemFree) sweep_flags=(--stride '1,4096,2') ;;
    cuMemGetInfo) sweep_flags=(--footprint '4G,1M') ;;
    cuMem*Host*) sweep_flags=(--space host --stride '1,4096,2') ;;
    cuMemcpyHtoD) sweep_flags=(--indices indices.txt --stride 1:3) ;;
    cuMemcpyDtoDAsync) sweep_flags=(--kernel peek --op max --stride 1:3) ;;
    cuModuleUnload)
        sweep_flags=(--op all --type 'u32,s32,u64' --order all --operand 'one,random,rising')
        ;;
    *) sweep_flags=(--stride 1:3) ;;
    esac
    run_with_fault "$function_name 1 999" $expected_code "${base_flags[@]}" "${sweep_flags[@]}"
    assert_matches err "^atomscope: .*$function_name: injected fault \(CUDA_ERROR_UNKNOWN\)"
    [ $expected_code = 3 ] || assert_statuses '((ok|unsupported) )*failed( ok| unsupported)+'
done

# A point reports no throughput if any one of its launches, copies or memsets fails.
for function_name in cuLaunchKernel cuMemcpyDtoH cuMemsetD8Async; do
    run_with_fault "$function_name 1000000 999" 0 "${base_flags[@]}" --stride 1
    for call_number in $(seq "$(wc -l <calls)"); do
        run_with_fault "$function_name $call_number 700" 1 "${base_flags[@]}" --stride 1,2
        # Under load, the first run may make extra calls to detect other processes on the GPU, so
        # call_number can belong to either point.
        assert_statuses '(failed ok|ok failed)'
        [ "$(get_csv_column gops out | grep -c .)" = 1 ] ||
            fail_test "call $call_number of $function_name failed: expected exactly 1 gops value"
    done
done
