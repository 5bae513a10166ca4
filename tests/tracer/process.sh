#!/bin/bash
# Tests that `trace` leaves the program's streams, exit status and signals unchanged, and that it
# keeps the trace however the program ends.
# shellcheck source=tests/tracer/lib.sh
# shellcheck disable=SC2016 # the traced shells expand the variables
. "$SOURCE_DIR/tests/tracer/lib.sh"
compile_kernels

echo input | run_trace 7 sh -c 'cat; echo "$@"; echo error >&2; exit 7' name --Help -h -- 'a b'
[ "$(cat out)" = $'input\n--Help -h -- a b' ] || fail_test "the output changed: $(cat out)"
assert_matches err '^error$'

# The program inherits the same signal state and file descriptors as without the tracer.
print_state='trap -p; grep SigBlk /proc/self/status; ls /proc/self/fd'
for option in --default-signal --ignore-signal=PIPE,HUP; do
    env $option bash -c "$print_state" >expected
    env $option "$ATOMSCOPE" trace --force --output app.trace bash -c "$print_state" >out 2>err
    diff expected out || fail_test "the inherited state differs with $option"
done

run_trace 0 sh -c '"$0" app.cubin launch:count:1:1 & "$0" app.cubin launch:count:1:1; wait' "$program"
assert_sites '^count launch=1 ' '^count launch=1 '

# SIGKILL in a recorded launch.
run_trace 137 -- "$program" app.cubin launch:count:1:3 launch:count:1:3 launch:_Z5scalePf:1:666
assert_sites '^count .* us=3 ' '^omitted scale.* ended during the recorded launch'

# Ctrl-C signals the process group.
start_job trace --force --output app.trace -- "$program" app.cubin launch:count:1:1 pause
wait_until grep -q paused out
kill -INT -- "-$pid"
assert_job_exit_code 130
"$tools/list_trace" app.trace >sites
assert_sites '^count launch=1 '

# The program receives each signal once, whether it is sent to the tracer or to the group. Signals
# are forwarded in order, so a duplicate would precede the next one.
start_job trace --force --output app.trace -- bash -c \
    'trap "echo usr1" USR1; trap "echo usr2" USR2; trap "exit 9" TERM; echo ready; mkfifo idle
    while :; do read -rt 0.02 <>idle; done'
wait_until grep -q ready out
kill -STOP "$pid" # so that a duplicate cannot merge with the pending original
kill -USR1 -- "-$pid"
wait_until grep -q usr1 out
kill -CONT "$pid"
kill -USR2 "$pid"
wait_until grep -q usr2 out
kill -TERM "$pid"
assert_job_exit_code 9
[ "$(xargs <out)" = 'ready usr1 usr2' ] || fail_test "unexpected signals: $(xargs <out)"

# A process that outlives the command is named, and keeps running.
run_trace 0 sh -c '"$0" app.cubin launch:count:1:1 pause >log & echo $! >background.pid
    until grep -qs paused log; do sleep 0.02; done' "$program"
kill "$(cat background.pid)"
assert_sites '^count launch=1 ' '^omitted process [0-9]+ .*still running'
