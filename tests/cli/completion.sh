#!/bin/bash
# Tests the Bash completion function with the arguments and variables that readline passes.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
# shellcheck source=scripts/completion/atomscope
. "$SOURCE_DIR/scripts/completion/atomscope"
mkdir runs
touch 'runs/my run.csv' mine.cu mine.txt

# get_completions WORD...: prints the completions of the last WORD, one per line.
get_completions() {
    COMP_WORDS=(atomscope "$@") COMP_CWORD=$#
    local word=${!#}
    _atomscope "$ATOMSCOPE" "${word#=}" || true
    printf '%s\n' "${COMPREPLY[@]}"
}

# assert_completions EXPECTED WORD...: EXPECTED is the space-separated list of completions.
assert_completions() {
    local actual
    actual=$(get_completions "${@:2}" | paste -sd ' ')
    [ "$actual" = "$1" ] || fail_test "'${*:2}' completes to '$actual', expected '$1'"
}

assert_completions 'code compare' co
assert_completions '--stride' --batch --str
assert_completions '--threshold' compare --t
assert_completions '--type' --conflict 1 : 9 --type = u32 --ty
assert_completions '' --batch --overl
assert_completions 'csv chart' --format c
assert_completions 'log linear' --scale =
assert_completions 'f32 f32x2 f32x4' --type = F32
assert_completions 'red,cas red,cache red,carry' --kernel red,ca
assert_completions 'auto all' --warps a
assert_completions '16M 128M 1G' --footprint 1
assert_completions 'stride' --axis st

assert_completions 'red,mine.cu' --kernel red,mi
assert_completions 'h100 h200' --replay h
assert_completions 'runs/my run.csv' compare h100 runs/
assert_completions 'mine.txt' --seed 1 inspect --column 2 mine.t
assert_completions 'mine.txt' --indices mine.t
assert_completions '' inspect mine.txt mine.t
assert_completions 'padding' exercise pa

# Every flag and knob in --help is a completion for at least one command.
assert_exit_code 0 --help
for command in --no-mouse advise code compare lesson exercise trace; do
    get_completions "$command" --
done | sort -u >completions
grep -oE '^  --[a-z-]+' out | tr -d ' ' | sort -u | diff - completions ||
    fail_test "the flags in --help differ from the completions"
