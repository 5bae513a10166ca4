#!/usr/bin/env bash
# Tests that every command in docs/questions.md measures all of its points.
# shellcheck source=tests/gpu/lib.sh
source "$SOURCE_DIR/tests/gpu/lib.sh"

"$SOURCE_DIR/data/list-questions.sh" >commands
[ "$(wc -l <commands)" -ge 20 ] ||
    fail_test "extracted fewer than 20 commands from docs/questions.md"
while read -ra knob_flags; do
    assert_exit_code 0 --batch "${knob_flags[@]}"
    cat out
    grep -v 'need sm_90' out >supported
    assert_not_matches supported 'unsupported'
    assert_matches out 'exact|rounded|need sm_90'
done <commands
