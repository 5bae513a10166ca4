#!/usr/bin/env bash
# Tests the timing and verification of whole scatter calls, and `advise --export`, on a fake driver.
# shellcheck source=tests/fault_injection/lib.sh
. "$SOURCE_DIR/tests/fault_injection/lib.sh"
use_fake_cuda

assert_column() {
    [ "$(get_csv_column "$1" out | xargs)" = "$2" ] || fail_test "$1 is not $2: $(cat out)"
}

python3 -c 'import struct, sys; sys.stdout.buffer.write(struct.pack("<H", 6) * 100000)' >indices.bin
flags=(--batch --format csv --indices indices.bin --dtype u16 --type f32 --operand loaded)

# A sample repeats this call of 100 us three times, which must not change its throughput.
assert_exit_code 0 "${flags[@]}" --kernel sort --width 4
assert_column gops 4
assert_column error_pct 0.03
assert_matches out 'in 1 launch and 100 .*16-bit indices and values'

# 65,536 indices would take 268 ms.
FAKE_QUADRATIC_CALL=1 assert_exit_code 0 "${flags[@]}" --kernel cas
assert_matches out 'only the first 16384 of 100000 indices'
assert_column gops 0.00097656

# One delayed trial must not truncate the call.
run_with_fault 'fakePass 4 30000' 0 "${flags[@]}" --kernel sort
assert_not_matches out 'only the first'

assert_exit_code 0 code --kernel vector --targets 6000000 --type bf16 --width 768
assert_exit_code 2 code --kernel plain --as torch
assert_exit_code 2 code --kernel uniform --conflict 100 --as torch

# The first comparison has random values, and the third has exactly representable sums.
for comparison in 1 3; do
    run_with_fault "compareTable $comparison 1" 1 "${flags[@]}" --kernel vector
    assert_matches out 'verification failed: 1 values'
done
run_with_fault 'hashTable 2 1' 0 "${flags[@]}" --kernel vector
assert_column varies yes
run_with_fault 'hashTable 2 1' 1 "${flags[@]}" --kernel fixed
assert_matches out 'two calls gave different sums'

# Kernels share the row sizes and both references, and another workload computes its own.
run_with_fault 'resetReference 0 0' 0 "${flags[@]}" --kernel red,tile,sort
shared_count=$(wc -c <calls)
run_with_fault 'resetReference 0 0' 0 "${flags[@]}" --kernel red --arrange given,sorted
[ "$(wc -c <calls)" = $((2 * shared_count)) ] || fail_test "references were not reused by workload"

assert_exit_code 0 "${flags[@]}" --kernel partition,bulk --width 3
assert_statuses 'unsupported unsupported'
assert_exit_code 0 --batch --format csv --kernel vector --conflict 100 --targets 257 --indexbits 8
assert_matches out 'rows need a larger --indexbits'

advise=(advise indices.bin --dtype u16)
assert_exit_code 0 "${advise[@]}"
assert_matches out '^Timed: whole calls that read 16-bit indices and no values'
assert_exit_code 0 "${advise[@]}" --timing auto --operand loaded
assert_matches out '^Timed: whole calls that read 16-bit indices and one value per update'
assert_matches out '^ *[0-9]+ +segment '
assert_exit_code 0 "${advise[@]}" --type f32 --kernel private,fixed --deterministic \
    --export scatter.cu
assert_matches out 'one value per update'
assert_matches out '^Use fixed: '
read -ra code_command < <(tail -n 1 out)
"$ATOMSCOPE" "${code_command[@]:1}" | sed 1d | cmp - <(sed 1d scatter.cu) ||
    fail_test "the printed command differs from --export"
assert_exit_code 2 "${advise[@]}" --export scatter.cu
assert_matches err 'exists'
assert_exit_code 0 "${advise[@]}" --width 8 --export scatter.py
assert_matches out '64-bit indices and one value per update'
assert_matches scatter.py '^DTYPE = torch.int32$'
assert_exit_code 0 "${advise[@]}" --kernel vector --indexbits auto --export auto.py
assert_matches out '64-bit indices and one value per update'
for invalid_flags in '--export scatter.txt' '--export new.py --op max' '--export new.cu --space shared' \
    '--export new.cu --type f32x4 --deterministic' '--export new.cu --backend cpu' \
    '--export new.py --indexbits 16'; do
    # shellcheck disable=SC2086 # the string is a list of flags
    assert_exit_code 2 "${advise[@]}" $invalid_flags
done
run_with_fault 'compareTable 0 1' 1 "${advise[@]}" --export new.cu
! compgen -G 'new.*' || fail_test "a failed advise left an export"
