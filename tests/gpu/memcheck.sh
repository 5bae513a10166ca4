#!/usr/bin/env bash
# Runs the kernels under compute-sanitizer to detect out-of-bounds and misaligned accesses.
# shellcheck source=tests/gpu/lib.sh
source "$SOURCE_DIR/tests/gpu/lib.sh"
command -v compute-sanitizer >/dev/null || skip_test "compute-sanitizer is not in PATH"
compute-sanitizer "$ATOMSCOPE" devices >out 2>&1 || true
! grep -q 'not supported' out || skip_test "compute-sanitizer does not support this device"

run_memcheck() { compute-sanitizer --tool memcheck --target-processes all "$@" >out 2>&1 || true; }

seq 1 3 3001 >indices.txt
run_memcheck "$BUILD_DIR/tests/gpu/measure" --samples 1 --indices indices.txt <<'POINTS'
--kernel all --indices indices.txt --width 1,3 --warps 2
--kernel all --conflict 30 --targets 100 --skew 1 --stride 3 --offset 5 --footprint 1M --warps 3 --updates 99999
--kernel carry,private-carry,warp-scan,block-scan --type u64 --operand random --conflict 30 --targets 100 --block 200 --updates 99999
--kernel as-int --op max --type f32,f64 --operand signed --space global,shared --conflict 30 --warps 1
--kernel red,lock --space shared,cluster,host --type f16,u64 --conflict 30 --targets 9 --among warp --block 48 --grid 4 --updates 5000
--kernel red,atom,plain,cas --conflict 1 --warps 1
--kernel atom --metric latency --probe all --space global,shared --warps 1
POINTS
assert_not_matches out 'Invalid|misaligned|,failed,'
[ "$(grep -c ',ok,' out)" -ge 50 ] || fail_test "fewer than 50 points have status ok: $(tail out)"

# Positive control: the sanitizer must report an out-of-bounds access in the worker process.
printf 'struct Kernel : Basics { __device__ void update(unsigned i, Value v) { red(&table[i + (1 << 28)], v); } };\n' >out_of_bounds.cu
run_memcheck "$ATOMSCOPE" --batch --kernel out_of_bounds.cu --block 1 --grid 1 --updates 1
assert_matches out 'Invalid'
