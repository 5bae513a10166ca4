#!/bin/bash
# `report` on a terminal: the table and the site view, with no GPU and on the fake driver.
# shellcheck source=tests/tui/tmux.sh
. "$SOURCE_DIR/tests/tui/tmux.sh"
# The source is found in the current directory, and its line has a tab and an escape sequence.
"$BUILD_DIR/tests/site_trace" "my app.trace" 12 /absent/events.cu
{ seq 18 && printf '\tint i = 0;\n\tatomicAdd(p, 1); // \033c%%s\n}\n'; } >events.cu
no_gpu=CUDA_VISIBLE_DEVICES=

start_explorer "report 'my app.trace'" $no_gpu
wait_for_screen RECORDED "Atomics of ./app --steps 10.*rank 1 of 12, 1 not recorded" \
    "Not replayed: no usable GPU" "^► +2 count_events +160 k +9.97 +- +- +-" \
    "^ +1 scatter_rows +200 k +0.01 +120 +- +-" "max s32 shared at synthetic.cu:30, sampled" \
    "atomscope advise 'my app.trace' --site 2"
send_keys '?'
wait_for_screen "Cost +Replay, less" "Kernel +the time of a later launch"
send_keys Escape
wait_for_screen "rank 1 of 12"
send_keys Enter
wait_for_screen "RECORDED.*converged" "Site 2: count_events.*events.cu:20" \
    "20  atomicAdd\\(p, 1\\); // \\?c%s" "Conflict .*▼.* 10 %" "Occupancy .*▼.* 16 warps" \
    "Stride .*▼.* 8 elements" "▼ site" "nearest recorded knobs; the site has conflict=9.97" \
    "A traced request" "0x7f3a40000000 +9.97 %"

# The mark stays while the knobs move, and the other views return to the site.
send_keys Home
wait_for_screen "What if conflict=0: about [0-9.]+× the throughput at ▼" "Conflict +●.*▼" "▼ site"
send_keys H
wait_for_screen "!Site 2"
send_keys Escape
wait_for_screen "Site 2" "What if conflict=0"
send_keys d
wait_for_screen "Conflict .* 10 %" "!What if"
send_keys w
wait_for_screen "Accessed 128-byte lines" "!Hottest addresses"
send_keys w c
wait_for_screen "By line"
send_keys R
wait_for_screen "^► +2 count_events"

# A shared site stays in shared memory, although the recording lacks its other knobs.
send_keys j j Enter
wait_for_screen "Site 3, sampled: histogram" "values in shared memory" "same memory bank" \
    "No source: cannot find synthetic.cu" "Hottest offsets" "op=max"
send_keys Escape
wait_for_screen "^► +3 histogram"
send_keys k Enter
wait_for_screen "Site 1: scatter_rows" "no line information" "atomicAdd on f32"
send_keys R End
wait_for_screen "► +Not recorded \\(3x\\): graph\\?c: launched from a graph" \
    "4 bad\\?c\\?%s_kernel" "\\?c %n global at \\?c.cu:40"
send_keys Enter k Enter
wait_for_screen "Cannot open the site: site 4 has no recorded addresses" "^► +4 bad"

run_tmux resize-window -x 120 -y 44
send_keys Home Enter
wait_for_screen "19 +int i = 0;" "20 +atomicAdd" "21  \\}"
assert_explorer_exits 0 send_keys q
run_tmux resize-window -x 80 -y 24

# A FIFO as the source file is not opened.
mkfifo fifo.cu
"$BUILD_DIR/tests/site_trace" fifo.trace 2 fifo.cu
start_explorer "report fifo.trace --glyphs ascii" $no_gpu
wait_for_screen "Not replayed"
send_keys Enter
wait_for_screen "No source: cannot find fifo.cu" "v site"
assert_explorer_exits 0 send_keys q

"$BUILD_DIR/tests/site_trace" empty.trace 0
send_line "clear; \"\$ATOMSCOPE\" report empty.trace; echo \"status \$?\""
wait_for_screen "executed no atomic instruction" "status 0"
send_line "clear; $no_gpu \"\$ATOMSCOPE\" report fifo.trace --batch; echo \"status \$?\""
wait_for_screen "^Trace of" "status 0"

# With --indices, d and $ keep the site's knobs.
start_explorer "--indices fifo.trace --site 2 --backend cpu --kernel red"
wait_for_screen "Stride .* 8 elements" "read 160000 indices from site 2"
send_keys d
wait_for_screen "atom " "Stride .* 8 elements"
send_keys '$'
wait_for_screen "--site 2"
send_keys Escape
wait_for_screen "!--site 2"
send_keys R
wait_for_screen "No trace is open"
assert_explorer_exits 0 send_keys q

fake_library=$BUILD_DIR/tests/fault_injection/libcuda.so.1
[ -f "$fake_library" ] || exit 0
fake_gpu="LD_LIBRARY_PATH=${fake_library%/*} ATOMSCOPE_NVRTC=$fake_library"

# The replay ranks the rows again, and the curves are at the site's exact knobs.
start_explorer "report fifo.trace" "$fake_gpu"
wait_for_screen LIVE "^► +1 scatter_rows +200 k +0.01 +120 +200 +180" \
    "10.0x slower than with no conflict" "Replayed on Test double 0"
send_keys j Enter
wait_for_screen "LIVE.*converged" "Conflict .* 9.97 %" "▼ marks the site's nearest knobs"
send_keys Left
wait_for_screen "What if conflict=5: about 1.0×"
send_keys Right
wait_for_screen "Conflict .* 9.97 %"
assert_explorer_exits 0 send_keys q

# While the replay hangs, the keys work and no curve is measured beside it.
start_explorer "report fifo.trace" "$fake_gpu FAULT='replaySite 1 hang'"
wait_for_screen "Replaying the sites on the GPU: 0 %"
send_keys Enter
wait_for_screen "Hottest addresses" "The curves follow"
send_keys H r w
wait_for_screen "Accessed 128-byte lines" "!Gop/s ±"
send_keys R
wait_for_screen "replaying" "rank 1 of 2"
for pid in $(get_worker_pids); do
    if grep -qs "^PPid:.$pid\$" /proc/[0-9]*/status; then replay_pid=$pid; fi
done
kill -KILL "$replay_pid"
wait_for_screen "Not replayed: the replay's process"
send_keys Enter
wait_for_screen "LIVE.*converged" "Gop/s ±"
assert_explorer_exits 0 send_keys q
