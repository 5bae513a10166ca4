#!/usr/bin/env bash
# Compiles every op, type and space without a GPU, and checks in the SASS that the timed loop
# contains the instruction that atomscope reports: one per update, neither merged nor aggregated.
# shellcheck source=tests/lib.sh
source "$SOURCE_DIR/tests/lib.sh"

[ -z "${ATOMSCOPE_QUICK_TESTS:-}" ] || skip_test "ATOMSCOPE_QUICK_TESTS is set"
"$ATOMSCOPE" code --as sass --arch sm_75 >out 2>err || skip_test "$(cat err)"

count_matches() { grep -Ec -- "$2" <<<"$1" || true; }

# get_opcode OP TYPE: prints a regex for the SASS opcode suffix of the native instruction.
get_opcode() {
    case $1,$2 in
    exch,*) echo 'EXCH' ;;
    add,f32x2) echo 'ADD\.F32x2' ;;
    add,f32x4) echo 'ADD\.F32x4' ;;
    add,f16x2 | add,bf16x2 | add,f32 | add,f64) echo "ADD\\.$(tr a-w A-W <<<"$2")" ;;
    *) tr '[:lower:]' '[:upper:]' <<<"$1" ;;
    esac
}

# check_sass ARCH KERNEL OP TYPE SPACE [FLAG...]: prints "native", "loop", "other" or "unsupported".
check_sass() {
    local arch=$1 kernel=$2 op=$3 type=$4 space=$5 sass exit_code=0 expected_count=9 actual_count
    shift 5
    local case_name="$arch $kernel $op $type $space $*"
    sass=$("$ATOMSCOPE" code --as sass --arch "$arch" --kernel "$kernel" --op "$op" --type "$type" \
        --space "$space" "$@" 2>&1) || exit_code=$?
    [ "$exit_code" != 2 ] || { echo unsupported && return; }
    [ "$exit_code" = 0 ] || fail_test "$case_name: $sass"
    [[ $kernel =~ ^(red|atom|cas)$ && $* != *debug* && $* != *latency* ]] ||
        { echo other && return; }

    local instructions
    instructions=$(grep '^/\*' <<<"$sass" | sed 's|//.*||')
    # For cluster memory, the compiler emits a CAS fallback for the block's local shared memory. The
    # benchmark updates only remote blocks, so ignore that path.
    [[ $sass != *'never runs'* ]] || instructions=$(grep -v 'CAST\.SPIN' <<<"$instructions")
    [ "$(count_matches "$instructions" 'REDUX|MATCH|POPC|FLO')" = 0 ] ||
        fail_test "$case_name is aggregated"
    if [[ $kernel = cas || ($sass == *'CAS loop'* && $sass != *'never runs'*) ]]; then
        [[ $kernel = cas || $sass == *'no native instruction'* ]] ||
            fail_test "$case_name contains an unreported CAS loop"
        [ "$(count_matches "$instructions" 'ATOM.*\.CAS')" -ge 1 ] ||
            fail_test "$case_name reports a CAS loop but has no CAS instruction"
        [[ $sass == *'the compiler generates'* ]] ||
            [ "$(count_matches "$instructions" 'CAST\.SPIN')" = 0 ] ||
            fail_test "$case_name has a CAS loop without a deadline check"
        echo loop && return
    fi
    [ "$(count_matches "$instructions" 'CAS')" = 0 ] ||
        fail_test "$case_name contains an unreported CAS loop"
    # Expect 8 instructions in the unrolled batch and 1 in the remainder loop. Host memory and
    # --order disable batching, because each update may be slow.
    [[ $space != host && $* != *order* ]] || expected_count=1
    local instruction='ATOMS'
    if [ "$space" = cluster ]; then
        instruction='ATOM'
    elif [ "$space" != shared ]; then
        instruction='ATOMG'
        [[ $kernel = atom || $sass == *'red has no such form'* ]] || instruction='REDG?'
    fi
    actual_count=$(count_matches "$instructions" \
        " $instruction(\\.E)?\\.$(get_opcode "$op" "$type")")
    [ "$actual_count" = "$expected_count" ] ||
        fail_test "$case_name has $actual_count atomics, expected $expected_count: $instructions"
    [ "$(count_matches "$instructions" 'BAR\.RED')" = 1 ] ||
        fail_test "$case_name does not have exactly 1 BAR.RED before the final timer read"
    [ "$kernel" != atom ] || [ "$(count_matches "$instructions" 'ATOM.* RZ, (desc|\[)')" = 0 ] ||
        fail_test "$case_name discards the returned value (destination RZ)"
    echo native
}
export -f check_sass count_matches get_opcode fail_test

list_cases() {
    local arch op type space kernel kernel_index=0 direct_kernels=(red atom)
    for arch in sm_75 sm_90; do
        for op in add min max and or xor inc exch; do
            for type in u32 s32 u64 f32 f64 f16 bf16 f16x2 bf16x2 f32x2 f32x4 u128; do
                for space in global shared cluster host; do
                    # Alternate red and atom, so that each is compiled with every op, type and
                    # space.
                    echo "$arch ${direct_kernels[kernel_index++ % 2]} $op $type $space"
                done
                kernel_index=$((kernel_index + 1))
            done
            kernel_index=$((kernel_index + 1))
        done
        kernel_index=$((kernel_index + 1))
    done
    for arch in sm_80 sm_89 sm_120; do
        echo "$arch red add u32 global --conflict 0 --targets 256 --skew 1 --footprint 64M"
        echo "$arch atom add f32 global --order seq_cst --scope system"
        echo "$arch red add bf16x2 global --operand random"
        echo "$arch red add u32 shared --targets 64"
        echo "$arch cas max f64 global --operand rising"
        echo "$arch atom add u32 global --metric latency"
    done
    for kernel in plain cas lock peek thread warp block private replicate cache warp-scan block-scan; do
        echo "sm_90 $kernel max u32 global"
        echo "sm_90 $kernel min f32x4 global --indices unread"
        echo "sm_75 $kernel add f16 global --operand tiny"
        echo "sm_75 $kernel or u64 shared --build debug"
    done
    echo "sm_90 red add u32 global --order release"
    echo "sm_90 red add u32 global --order acq_rel"
    echo "sm_90 red-red add u32 global"
    echo "sm_90 red-plain add u64 global"
}

list_cases | xargs -L 1 -P "$(nproc)" bash -euo pipefail -c 'check_sass "$@"' _ >outcomes
sort outcomes | uniq -c
[ "$(wc -l <outcomes)" = "$(list_cases | wc -l)" ] || fail_test "some cases did not run"
[ "$(grep -c native outcomes)" -ge 200 ] ||
    fail_test "fewer than 200 cases use a native instruction"
[ "$(grep -c loop outcomes)" -ge 150 ] || fail_test "fewer than 150 cases use a CAS loop"

# Positive control for aggregation detection: the compiler aggregates a warp-uniform address.
for arch in sm_75 sm_90; do
    assert_exit_code 0 code --as sass --arch $arch --kernel uniform --conflict 100
    assert_matches out 'issues one atomic per warp'
done
# A shared-memory add compiles to ATOMS.POPC.INC, which counts the active lanes, only if its operand
# is a literal, as in `naive`. `red` and `naive` must issue the same number of atomics.
for arch in sm_80 sm_90; do
    assert_exit_code 0 code --as sass --arch $arch --space shared --kernel red
    assert_not_matches out 'ATOMS\.POPC'
    add_count=$(grep -c 'ATOMS\.ADD' out)
    assert_exit_code 0 code --as sass --arch $arch --space shared --kernel naive
    [ "$(grep -c 'ATOMS\.POPC\.INC' out)" = "$add_count" ] ||
        fail_test "naive does not have $add_count ATOMS.POPC.INC on $arch"
done
# get_in_flight_counts FLAG...: prints the number of atomics issued before each first use of a
# returned value.
get_in_flight_counts() {
    assert_exit_code 0 code --as sass --kernel atom "$@"
    awk '/ATOMG/ { match($0, /PT, R[0-9]+/); pending["R" substr($0, RSTART + 5, RLENGTH - 5)]
            count++; next }
        { for (i = 4; i <= NF; i++) { name = $i; sub(/[.,].*/, "", name)
            if (name in pending) { printf "%d ", count; count = 0; split("", pending) } } }' out
}
for arch in sm_75 sm_90; do
    for knob_flags in '' '--targets 25' '--targets 25 --footprint 8M' '--targets 99 --skew 1'; do
        read -ra flags <<<"--arch $arch --conflict 0 $knob_flags"
        [[ $(get_in_flight_counts "${flags[@]}" --type u32) == '8 '* ]] ||
            fail_test "expected 8 u32 atomics in flight for ${flags[*]}: $(cat out)"
        [[ $(get_in_flight_counts "${flags[@]}" --type u64) == '4 4 '* ]] ||
            fail_test "expected 4 u64 atomics in flight for ${flags[*]}: $(cat out)"
    done
done

# assert_atomic_count REGEX COUNT FLAG...: asserts that the timed region has COUNT matches of REGEX,
# and no CAS.
assert_atomic_count() {
    assert_exit_code 0 code --as sass "${@:3}"
    grep -E '^/\*.*// <--' out >instructions
    assert_not_matches instructions 'CAS'
    [ "$(grep -Ec "$1" instructions)" = "$2" ] ||
        fail_test "${*:3}: expected $2 instructions that match $1: $(cat instructions)"
}
for arch in sm_75 sm_90; do
    flags=(--arch "$arch" --kernel as-int --operand signed)
    assert_atomic_count 'REDG?\.E\.(MAX\.S32|MIN\.STRONG)' 18 "${flags[@]}" --op max --type f32
    assert_atomic_count 'REDG?\.E\.(MIN\.S64|MAX\.64)' 18 "${flags[@]}" --op min --type f64
    assert_atomic_count 'ATOMS\.(MAX\.S32|MIN )' 18 "${flags[@]}" --op max --type f32 --space shared
    flags=(--arch "$arch" --type u64 --operand random)
    assert_atomic_count 'ATOMS\.ADD ' 18 "${flags[@]}" --kernel carry --space shared
    assert_atomic_count 'ATOMS\.ADD ' 18 "${flags[@]}" --kernel private-carry
    assert_atomic_count 'ATOMG\.E\.ADD\.64' 9 "${flags[@]}" --kernel warp-scan
done

# plain compiles to one load and one store per update.
assert_exit_code 0 code --as sass --arch sm_90 --kernel plain
assert_matches out ' 9 x a load'
assert_matches out ' 9 x a store'
