#!/bin/bash
# Tests that the recordings have every point of the commands in docs/questions.md, with the same knob
# values as a live run.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
export CUDA_VISIBLE_DEVICES=''

"$SOURCE_DIR/data/list-questions.sh" >commands
[ "$(wc -l <commands)" = "$(grep -c '^|.*--kernel ' "$SOURCE_DIR/docs/questions.md")" ] ||
    fail_test "list-questions.sh omits a command of docs/questions.md"
[ "$(wc -l <commands)" -ge 17 ] || fail_test "list-questions.sh lists under 17 commands"
for recording in h100 h200; do
    while read -ra knob_flags; do
        assert_exit_code 0 --batch --replay $recording "${knob_flags[@]}"
        if grep 'not recorded' out || [ -s err ]; then
            fail_test "$recording lacks ${knob_flags[*]}; run data/record.sh: $(cat err)"
        fi
        assert_matches out 'exact|rounded'
    done <commands
done
