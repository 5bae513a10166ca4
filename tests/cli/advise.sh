#!/usr/bin/env bash
# Tests the advise command on the CPU backend, and the code command without a GPU.
# shellcheck source=tests/lib.sh
source "$SOURCE_DIR/tests/lib.sh"
export CUDA_VISIBLE_DEVICES=

seq 0 4999 | awk '{ print $1 % 7 }' >indices.txt
assert_exit_code 0 advise indices.txt --backend cpu
assert_matches out 'add u32 on 5000 indices in 0\.\.6'
assert_matches out '^ [1-4]  red .* 1x +exact'
assert_matches out '^ -  private +unsupported'
assert_matches out '^Use (red|atom|cas|lock): '
assert_not_matches out '^ .  plain'

assert_exit_code 0 advise indices.txt --backend cpu --kernel lock --format csv
[ "$(get_csv_column kernel out | sort | xargs)" = 'lock red' ] ||
    fail_test "expected the kernels lock and red (the baseline): $(cat out)"
get_csv_column gops out | sort -grc ||
    fail_test "rows are not sorted by descending gops: $(cat out)"
assert_matches out 'speedup over red: '

# A single thread cannot race, so plain is exact and fastest, but must not be recommended.
assert_exit_code 0 advise indices.txt --backend cpu --kernel plain --warps 1
assert_matches out '^ .  plain .* exact.*data race'
assert_matches out '^Use red: '

assert_exit_code 2 advise indices.txt --backend cpu --type u32,f32
assert_matches err 'one value of --type'
assert_exit_code 2 advise indices.txt --backend cpu --type f32 --op xor
assert_matches err 'no kernel supports'
assert_exit_code 3 advise indices.txt --output advice.txt
assert_matches err 'inspect.*--backend cpu'
assert_not_matches err 'replay'
[ ! -e advice.txt ] || fail_test "advice.txt exists although advise failed"

assert_exit_code 0 code --kernel private --indices indices.txt --arch sm_90
assert_matches out '^#define SLOTS (7|32)$'
assert_matches out '^extern "C" cudaError_t SCATTER_FUNCTION'
assert_matches out 'struct Kernel : Basics'
assert_exit_code 0 code --type f16
assert_matches out 'emulated with a CAS loop'
assert_matches out 'values: count rows of 1'
assert_exit_code 2 code --as torch --op min --kernel red
assert_matches err 'replaces index_add_'

# The text of a kernel file must reach NVRTC unchanged, and none of it may run as Python.
printf '// """ + exit(7) + "\\n" \xc3\xa9 \\\n\n' | cat - "$SOURCE_DIR/kernels/red.cu" >quotes.cu
assert_exit_code 0 code --as torch --type f32 --kernel quotes.cu
python3 - <<'PYTHON' || fail_test "SOURCE does not contain the kernel file"
import ast
constants = {node.targets[0].id: node.value for node in ast.parse(open("out").read()).body
             if isinstance(node, ast.Assign)}
assert open("quotes.cu", "rb").read() in ast.literal_eval(constants["SOURCE"]).encode("latin-1")
PYTHON

assert_exit_code 2 code --kernel red,atom
assert_exit_code 2 code --space cluster --arch sm_80
assert_matches err 'sm_90'
assert_exit_code 3 code --as ptx
assert_matches err 'arch sm_90'

"$ATOMSCOPE" code --as ptx --arch sm_90 >out 2>err ||
    skip_test "cannot generate PTX (all other assertions passed): $(cat err)"
assert_matches out 'red\.relaxed\.gpu\.global\.add\.u32.*<-- the atomic'
printf 'struct Kernel : Basics {\n  __device__ void update(unsigned i, Value v) { red(&tabel[i], v); }\n};\n' >custom.cu
assert_exit_code 1 code --as ptx --arch sm_90 --kernel custom.cu
assert_matches err 'kernel\(2\): error: .*tabel'
assert_exit_code 2 code --kernel red --indexbits 12
assert_matches err 'indexbits must be 8, 16, 32 or 64'
