#!/usr/bin/env bash
# Tests that verification accepts correct kernels and rejects incorrect ones, and that a kernel
# fault fails only its point.
# shellcheck disable=SC2016 # the single-quoted conditions are awk expressions
# shellcheck source=tests/gpu/lib.sh
source "$SOURCE_DIR/tests/gpu/lib.sh"

assert_exit_code 0 --batch --kernel red,atom,cas --type u32,f32 --conflict 0,1,100 --warps 2 \
    --format csv
assert_all_rows out '$1 == "ok" && $2 == "exact" && $3 == 0 && $4 > 0' status check lost_pct gops

# Each --warps value must be resident on every SM; an occupancy mismatch fails the point.
assert_exit_code 0 --batch --kernel red --warps "1:$max_warps" --samples 2 --format csv
assert_all_rows out '$1 == "ok" && $2 == ""' status note

# plain loses nearly every update to the contended address, so lost_pct approximates --conflict.
assert_exit_code 0 --batch --kernel plain --conflict 0.001,0.1,10 --format csv
assert_all_rows out '$2 > 0.6 * $1 && $2 < 1.4 * $1' conflict lost_pct
assert_exit_code 0 --batch --kernel plain --conflict 0 --format csv
assert_all_rows out '$1 == "exact"' check

write_kernel() {
    printf 'struct Kernel : Basics {\n__device__ void update(unsigned index, Value value) {\n%s\n}};\n' "$2" >"$1"
}
write_kernel correct.cu 'red(&table[index], value);'
write_kernel racy.cu 'table[index] = combine(table[index], value);'
write_kernel skipped_update.cu 'if (blockIdx.x != 3 || threadIdx.x != 7) red(&table[index], value);'
write_kernel wrong_index.cu 'red(&table[index ^ (threadIdx.x == 5 ? 64 : 0)], value);'
write_kernel typo.cu 'red(&tabel[index], value);'
write_kernel fault.cu 'red(&table[index] + (1ULL << 44), value);'
# Spins for 9e9 cycles: longer than the engine's heartbeat timeout, but finite.
write_kernel timeout.cu 'for (long long start = clock64(); clock64() - start < 9000000000LL;) {}'

assert_exit_code 0 --batch --kernel correct.cu --conflict 1 --type u32,f32,f16 --warps 1 \
    --format csv
for faulty_kernel in racy skipped_update wrong_index; do
    assert_exit_code 1 --batch --kernel $faulty_kernel.cu --conflict 1 --type u32,f32 --format csv
    assert_all_rows out '$1 == "failed" && $2 == "" && $3 ~ /verification failed/' status gops note
done
assert_exit_code 1 --batch --kernel skipped_update.cu --op max,xor,exch --operand random \
    --format csv
assert_all_rows out '$1 == "failed"' status
assert_exit_code 1 --batch --kernel typo.cu --format csv
assert_matches out 'line 3: .*tabel'
assert_exit_code 1 --batch --kernel fault.cu,red,timeout.cu,atom --warps 1 --format csv
[ "$(get_csv_column status out | xargs)" = "failed ok failed ok" ] ||
    fail_test "expected the statuses failed ok failed ok: $(cat out)"
assert_matches out 'ILLEGAL_ADDRESS'
assert_matches out 'hung'

# These tables span several verification windows. An error in any window must be counted once.
assert_exit_code 0 --batch --kernel red --op add,exch --operand random --targets 9M --conflict 100 \
    --width 1,3 --stride 1,2 --offset 5 --samples 1 --format csv
assert_all_rows out '$1 == "ok" && $2 == "exact"' status check
assert_exit_code 0 --batch --kernel red --space shared --targets 8K --conflict 100 --grid 1000 \
    --samples 1 --format csv
assert_all_rows out '$1 == "ok" && $2 == "exact"' status check
# 4,194,304 expected values fit in a window.
printf '%s\n' 0 4194303 4194304 9000000 >window_edges.txt
write_kernel doubled_update.cu 'red(&table[index], 2 * value);'
assert_exit_code 0 --batch --kernel red --indices window_edges.txt --format csv
assert_exit_code 1 --batch --kernel doubled_update.cu --indices window_edges.txt --format csv
assert_matches out 'verification failed: 4 values are incorrect'

# A block's measured time includes its slowest warp. Here the last warp spins for 10^6 cycles after
# 1,000 updates.
cat >slow_warp.cu <<'END'
struct Kernel : Basics {
    __device__ void update(unsigned index, Value value) { red(&table[index], value); }
    __device__ void end() {
        for (long long start = clock64(); threadIdx.x >= 992 && clock64() - start < 1000000;) {}
    }
};
END
assert_exit_code 0 --batch --kernel slow_warp.cu --space global,shared --block 1024 --grid 2 \
    --updates 1000 --format csv
assert_all_rows out '$1 == "ok" && $2 < 1.1e-6 * $3' status gops clock_mhz

# Random operands exercise sign handling and carries between words, which an operand of 1 does not.
assert_exit_code 0 --batch --kernel red,atom --type u32,s32,u64 --op add,min,max,and,or,xor,exch \
    --operand random --space shared,cluster --conflict 50 --targets 9 --warps 2 --samples 1 \
    --format csv
assert_all_rows out '$1 == "unsupported" || $2 == "exact"' status check

# Floating-point rounding error is reported as rounded, not as lost updates.
assert_exit_code 0 --batch --kernel red --type f32 --conflict 100 --updates 20M --samples 1 \
    --format csv
assert_all_rows out '$1 == "rounded" && $2 == 0 && $3 == 20' check lost_pct error_pct
# With a single target, the sums of two runs can be equal by chance.
assert_exit_code 0 --batch --kernel red --type f32,f64 --targets 16 --operand random --format csv
assert_all_rows out '$1 == "rounded" && $2 == "yes"' check varies

assert_exit_code 0 --batch --kernel red,plain --type f32 --conflict 100 --operand tiny --format csv
[ "$(get_csv_column check out | xargs)" = "rounded lost" ] ||
    fail_test "expected rounded for red (denormal flush) and lost for plain: $(cat out)"
assert_exit_code 0 --batch --kernel red,cas,lock --space global,shared --type f32 --conflict 100 \
    --warps 1 --operand tiny --format csv
[ "$(get_csv_column check out | grep -c exact)" = 5 ] ||
    fail_test "expected 5 exact rows (only global red flushes denormals): $(cat out)"

printf '%s\n' 5 5 5 9 1000 5 0 >indices.txt
assert_exit_code 0 advise indices.txt --width 3 --type f32 --operand one --format csv
assert_all_rows out '$1 == "unsupported" || $2 == "exact"' status check
assert_exit_code 0 advise indices.txt --width 3 --type f32 --format csv
assert_all_rows out '$1 == "unsupported" || $1 == "ok" && $2 ~ /exact|rounded/' status check
assert_exit_code 0 advise indices.txt
assert_matches out 'atomscope code --kernel'
