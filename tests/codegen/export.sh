#!/usr/bin/env bash
# Tests that every exported form compiles for sm_75 and sm_90, with no warning and no register spill.
# shellcheck source=tests/lib.sh
source "$SOURCE_DIR/tests/lib.sh"

[ -z "${ATOMSCOPE_QUICK_TESTS:-}" ] || skip_test "ATOMSCOPE_QUICK_TESTS is set"
command -v nvcc >/dev/null || skip_test "nvcc is not in PATH"

check_form() {
    local arch name=form-$BASHPID
    for arch in sm_75 sm_90; do
        # bulk needs sm_90 to be generated, and its source also compiles for older GPUs.
        "$ATOMSCOPE" code --arch "$([ "$1" = bulk ] && echo sm_90 || echo $arch)" --kernel "$@" \
            >"$name.cu"
        timeout 200 nvcc -std=c++17 -arch=$arch -Werror all-warnings -Xcompiler=-Wall,-Werror \
            -Xcompiler=-Wno-unknown-pragmas,-Wno-unused-function \
            -Xptxas=--warn-on-spills,--warn-on-local-memory-usage \
            "$([ $arch = sm_90 ] && echo -c || echo -cubin)" -o "$name.o" "$name.cu" ||
            fail_test "$* does not compile cleanly for $arch"
    done
}
export -f check_form fail_test
xargs -L 1 -P "$(nproc)" bash -euo pipefail -c 'check_form "$@"' _ <<'CASES'
vector --type f32 --width 128 --indexbits 64
vector --type bf16 --width 7 --indexbits 64 --copies 4
vector --type f16 --width 24
bulk --type bf16 --width 64 --indexbits 64
segment --type f32 --indexbits 64
segment --type bf16 --width 128 --indexbits 64 --copies 32
segment --type f64 --width 3
segment --type f32 --width 2 --indexbits 64
segment --type f32 --width 128 --indexbits 64
rowcache --type f32 --indexbits 64
rowcache --type bf16 --width 8 --indexbits 64 --copies 4
rowcache --type u64 --indexbits 16
tile --type f32 --width 100 --indexbits 64
tile --type bf16 --width 128 --indexbits 64 --copies 4
tile --type bf16 --width 255 --indexbits 64
sort --type f32 --width 1024 --indexbits 64
sort --type bf16 --width 768 --indexbits 64
partition --type u32
partition --type f32 --indexbits 64
partition --type bf16 --indexbits 64 --copies 4
fixed --type bf16 --width 16 --indexbits 64
fixed --type f64
red --type f32 --width 9
atom --op exch --type u64
cas --type bf16
lock --operand loaded
peek --op max --type f64
thread --stride 3
warp --type f16x2
block --targets 4096 --op min --type s32
private --targets 100000 --warps 32
private-carry --targets 1000 --type u64 --operand loaded
carry --type u64
as-int --op max --type f32 --indexbits 64
replicate --targets 256 --copies 8 --type f32
packed --targets 70001 --warps 32
cache --targets 1M --type u64
warp-scan --indexbits 8
block-scan --operand loaded
CASES
