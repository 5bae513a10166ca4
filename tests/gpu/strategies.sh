#!/usr/bin/env bash
# Tests as-int, carry, private-carry, warp-scan and block-scan, and that verification rejects each of
# them with a well-known bug injected.
# shellcheck disable=SC2016 # the single-quoted conditions are awk expressions
# shellcheck source=tests/gpu/lib.sh
source "$SOURCE_DIR/tests/gpu/lib.sh"

flags=(--batch --samples 1 --format csv)

# assert_verified FLAG...: asserts that every point is exact, including its return values.
assert_verified() {
    assert_exit_code 0 "${flags[@]}" "$@"
    assert_all_rows out '$1 == "ok" && $2 == "exact" && $3 !~ /return values/' status check note
}

# assert_bug_detected KERNEL SED_SCRIPT FLAG...: edits a copy of KERNEL, and asserts that every point
# of that copy fails verification.
assert_bug_detected() {
    sed "$2" "$SOURCE_DIR/kernels/$1.cu" >faulty.cu
    assert_exit_code 1 "${flags[@]}" --kernel faulty.cu "${@:3}"
    assert_all_rows out '$1 == "failed" && $2 ~ /verification failed/' status note
}

signed_flags=(--operand signed --op 'min,max' --type 'f32,f64' --conflict '0,100')
assert_verified --kernel as-int "${signed_flags[@]}" --space global,shared --warps 2
assert_verified --kernel as-int --operand signed --op max --type f32 --conflict 50 --warps 1 \
    --order release,seq_cst
# The sign bug: a signed integer atomic orders negative floats in reverse. Positive operands hide it.
assert_bug_detected as-int 's/if (bits >= 0)/if (true)/' "${signed_flags[@]}"
assert_verified --kernel faulty.cu --operand random --op max --type f32 --conflict 100
# `value >= 0` is true for -0, whose bits are the smallest signed integer.
assert_bug_detected as-int 's/if (bits >= 0)/if (value >= 0)/' "${signed_flags[@]}"

# No operand is infinite, so this kernel applies every pair of special values in its end() hook, and
# traps on an incorrect result.
sed 's/^struct Kernel/struct AsInt/' "$SOURCE_DIR/kernels/as-int.cu" >special_values.cu
cat >>special_values.cu <<'END'
__device__ Value scratch;
struct Kernel : AsInt {
    __device__ void end() {
        if (blockIdx.x || threadIdx.x) // the throughput model also runs this kernel in larger grids
            return;
        const Value infinity = fabs(identity()), subnormal = bitCast<Value>(Word(1));
        const Value ascending[] = {-infinity, -2, -1, -subnormal, -0.0, 0, subnormal, 1, 2, infinity};
        table = &scratch;
        for (int i = 0; i < 10; i++)
            for (int j = 0; j < 10; j++) {
                *(volatile Value *)table = ascending[i];
                update(0, ascending[j]);
                if (!same(loadFresh(table), ascending[identity() < 0 ? max(i, j) : min(i, j)]))
                    __trap();
            }
    }
};
END
assert_verified --kernel special_values.cu --op min,max --type f32,f64 --block 1 --grid 1 --updates 1

sum_flags=(--type u64 --operand random --conflict 100 --targets 9 --warps 2)
assert_verified --kernel carry "${sum_flags[@]}" --space global,shared
assert_verified --kernel private-carry "${sum_flags[@]}" --slots auto,4
assert_bug_detected carry 's/ + (oldLow + low < oldLow)//' "${sum_flags[@]}" --space shared
assert_bug_detected private-carry 's/ + (oldLow + low < oldLow)//' "${sum_flags[@]}"

# The block size leaves a partial warp, and 3 slots cause hash collisions in block-scan.
scan_flags=(--conflict 90 --targets 9 --block 200 --lanes 29 --updates 99999)
assert_verified --kernel warp-scan,block-scan "${scan_flags[@]}" --type u32,f32 --slots auto,3
assert_verified --kernel warp-scan,block-scan "${scan_flags[@]}" --type u64 --operand random
assert_verified --kernel warp-scan,block-scan "${scan_flags[@]}" --type f16,f64 --op max \
    --operand signed
assert_bug_detected warp-scan 's/, base), prefix)/, base), identity())/' --conflict 100
assert_bug_detected block-scan 's/warpBase = combineShared/combineShared/' --conflict 100
