#!/usr/bin/env bash
# Tests exported calls on a GPU: CUDA files under compute-sanitizer, and PyTorch modules.
# shellcheck disable=SC2016 # the single-quoted conditions are awk expressions
# shellcheck source=tests/gpu/lib.sh
source "$SOURCE_DIR/tests/gpu/lib.sh"

# Verification must reject a strategy that drops one update in 4096, even with a 16-bit type.
sed 's/destination.addFragment/if (row % 4096 != 4095) &/' "$SOURCE_DIR/kernels/vector.cu" >faulty.cu
flags=(--batch --format csv --samples 1 --type 'u32,f32,bf16' --operand loaded --conflict 100
    --targets 4K --width 2)
assert_exit_code 1 "${flags[@]}" --kernel faulty.cu
assert_all_rows out '$1 == "failed" && $2 ~ /verification failed/' status note
assert_exit_code 0 "${flags[@]}" --kernel vector,segment,rowcache,tile,sort --offset 0,1 --stride 1,3
assert_all_rows out '$1 == "ok" && $2 > 0' status gops
assert_exit_code 0 --batch --format csv --samples 1 --operand loaded --kernel red,peek,cache \
    --op min,max --type s32,u64,f32 --conflict 100 --targets 64K --indexbits 16
assert_all_rows out '$1 == "ok" && $2 == "exact"' status check

seq 0 999999 | awk '{ print $1 * $1 % 11 }' >indices.txt
assert_exit_code 0 advise indices.txt --type bf16 --width 8 --export accurate.cu
assert_matches out '^The direct atomic is .* % off.*higher precision'
assert_exit_code 0 advise indices.txt --type f32 --deterministic
assert_matches out '^Use fixed: '

command -v nvcc >/dev/null || skip_test "nvcc is not in PATH (the assertions before passed)"
check_call() {
    local element=$1 type=$2 index=$3 index_bits=$4 width=$5 kernel=$6 name=call-$BASHPID
    local defines=("-DELEMENT=$element" "-DINDEX=$index" "-DROW_WIDTH=$width") sanitizer=()
    [[ $kernel != *-scan ]] || defines+=(-DHAS_RESULTS)
    ! command -v compute-sanitizer >/dev/null || sanitizer=(compute-sanitizer --error-exitcode 1)
    "$ATOMSCOPE" code --operand loaded --type "$type" --indexbits "$index_bits" --width "$width" \
        --kernel "${@:6}" >"$name.cu"
    nvcc -std=c++17 -arch=native "${defines[@]}" -o "$name" "$name.cu" \
        "$SOURCE_DIR/tests/gpu/export_call.cu"
    "${sanitizer[@]}" "./$name" >"$name.log" 2>&1 || fail_test "$*: $(head -n 20 "$name.log")"
}
export -f check_call fail_test
xargs -L 1 -P "$(nproc)" bash -euo pipefail -c 'check_call "$@"' _ <<'CASES'
float f32 long 64 4 vector --copies 32
float f32 int 32 12 bulk
double f64 long 64 3 segment
float f32 ushort 16 2 rowcache --copies 4
float f32 long 64 57 tile
int s32 long 64 24 sort
float f32 long 64 1 partition --copies 4
double f64 int 32 1 partition
double f64 long 64 5 fixed
uint u32 int 32 1 packed --targets 70000
float f32 long 64 1 replicate --targets 500
uint u32 int 32 1 warp-scan
uint u32 long 64 1 block-scan
CASES

python3 -c 'import torch' 2>/dev/null || skip_test "PyTorch is missing (the assertions before passed)"
python3 "$SOURCE_DIR/tests/gpu/export_torch.py"
