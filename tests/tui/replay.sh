#!/bin/bash
# Tests the explorer on a synthetic recording with known values: knobs, views, pinning and saving.
# shellcheck source=tests/tui/tmux.sh
. "$SOURCE_DIR/tests/tui/tmux.sh"
generate_recording "GPU A" 10 >a.csv
generate_recording "GPU B" 5 >b.csv

start_explorer "--replay a.csv" TERM=screen
wait_for_screen 'GPU A.*converged' 'RECORDED.*a.csv' '!LIVE' '► Conflict .* 0 %' \
    'red .* 640 Gop/s ±1.0% +exact' \
    '● red .* 1.56' 'a{8}b{8}c{8}d{8}' '4 sectors in 1 line' 'Why: red is synthetic'
send_keys Right
wait_for_screen 'Conflict .* 1 %' 'red .* 320 Gop' 'plain .*LOST 5.00 %' \
    '1 request in 4 is contended' 'X = incorrect'
send_keys l
wait_for_screen 'Conflict .* 10 %' 'atom .* not recorded'
send_keys Tab
wait_for_screen 'nearest recorded setting: conflict from 10 to 1 %' '► ▲ atom .* 320'
send_keys BTab
wait_for_screen 'Restored: conflict from 1 to 10 %'
send_keys Home j h
wait_for_screen '► Occupancy .* 32 warps per SM \(50 %\)' 'by Occupancy' 'red .* 320 Gop'
send_line 100%
wait_for_screen ' 64 warps' 'red .* 640 Gop'
send_line 65
wait_for_screen "'65' is not in 1\.\.64"
send_keys k
send_line 0.5
wait_for_screen 'no measurement at conflict=0.5; the nearest is 1' 'red .* 320 Gop'

# A pinned baseline or an overlay file adds a throughput ratio to each series.
send_keys Home
wait_for_screen 'red .* 640 Gop' converged
send_keys p j j l
wait_for_screen 'red .* 80.0 Gop.* 0.125× .* of 640' 'pinned at stride=1' '32 sectors in 8 lines'
send_keys p O
send_line missing.csv
wait_for_screen 'missing.csv'
send_keys O
send_line b.csv
wait_for_screen 'red .* 80.0 Gop.* 2.00× ' 'RECORDED on GPU B'
send_keys M g
wait_for_screen "model estimate" '!\(log\)'
send_keys '$'
wait_for_screen '^atomscope --replay a.csv --conflict 0 --warps 64 --stride 8' '--scale linear'
run_displayed_command >command_output
assert_matches command_output 'red .* 80.0 Gop.* 2.00× '
send_keys Space M g O Enter

# The P key selects the plotted column.
send_keys P j Enter
wait_for_screen 'Lost updates, %'
send_keys '$'
wait_for_screen '--plot lost_pct'
send_keys Space P j j Enter
wait_for_screen 'No values: retries'
send_keys P k k k Enter
wait_for_screen 'Throughput, Gop/s'

# A list of knob values creates one series per value. The K menu selects the kernels.
send_line 1,8
send_keys k k K j Enter
wait_for_screen '● stride=1 .* 640' '▲ stride=8 .* 80.0' 'Why: atom'
send_keys H
wait_for_screen 'global stride=8' 'atom conflict=0 warps=64 +80.0' # the heatmap names its series
send_keys Escape
wait_for_screen '► ▲ stride=8'
send_keys d
wait_for_screen 'plain .* 640' '► Conflict'
send_keys m j j j
wait_for_screen 'footprint auto' 'by Kernel' 'plain +█+.* 640'
send_keys m k k k

# Open the lane, heatmap, code and help views.
send_keys w
wait_for_screen '128-byte lines' 'Consecutive updates' RECORDED
send_keys v
wait_for_screen 'y: Occupancy.*x: Conflict' '8 points' 'red conflict=0 warps=64 +640' RECORDED
send_keys l j
wait_for_screen 'red conflict=1 warps=32 +160'
send_keys y j Enter
wait_for_screen 'y: Stride'
send_keys v l
wait_for_screen 'CUDA +PTX +SASS' '__device__' RECORDED
send_keys Escape
wait_for_screen 'Throughput'
send_keys '?'
wait_for_screen 'Terms on this screen' 'sector +32 bytes' RECORDED
send_keys '?'
wait_for_screen 'pin the curves' 'q +quit' RECORDED
send_keys Space

# Send an unknown escape sequence, then a mouse click on the right end of the first slider.
wait_for_screen 'Throughput'
run_tmux send-keys -l $'\e[1;99H\e[M ?#\e[M#?#'
wait_for_screen 'Conflict .* 100 %'

# Saving prompts for confirmation before it overwrites a file.
send_keys s Enter
wait_for_screen 'Saved 12 results in atomscope.csv'
[ "$(get_csv_column source atomscope.csv | sort -u)" = recorded ] ||
    fail_test "the source column of atomscope.csv is not 'recorded'"
cp b.csv b.before
send_keys s C-u
send_line b.csv
wait_for_screen 'b.csv exists'
send_keys Enter
wait_for_screen '!exists'
cmp b.csv b.before
send_keys s C-u
send_line b.csv
send_keys j Enter
wait_for_screen 'Saved 12 results in b.csv'
assert_matches b.csv 'GPU A'

# An unsupported extension is rejected, before the overwrite prompt if the file exists.
echo original >plot.png
for extension in png html; do
    send_keys s C-u
    send_line "plot.$extension"
    wait_for_screen "cannot write .$extension files; use one of .csv" '!exists'
done
assert_matches plot.png '^original$'
[ ! -e plot.html ] || fail_test "plot.html was written"
assert_explorer_exits 0 send_keys q

# A typed path expands a leading tilde, and no wildcard, variable or command substitution.
home_directory="$PWD/h[o]me, *"
mkdir "$home_directory" && touch "$home_directory/other.csv"
# shellcheck disable=SC2016
literal_name='*$(touch executed)$USER.csv'
start_explorer "--replay a.csv" "HOME='$home_directory'"
wait_for_screen converged
# shellcheck disable=SC2088
for typed_path in '~/x.csv' "~/$literal_name" '~*'; do
    send_keys s C-u
    send_line "$typed_path"
    wait_until "$typed_path is saved" test -s "${typed_path/#\~\//$home_directory/}"
done
[ ! -e executed ] || fail_test "a typed path ran a command"
send_keys s C-u
send_line \~/x.csv
wait_for_screen 'x.csv exists'
send_keys Escape
wait_for_screen '!exists'
send_keys O
send_line \~/x.csv
wait_for_screen 'RECORDED on GPU A' '1.00× '
assert_explorer_exits 0 send_keys q

# Without a GPU, the explorer falls back to the bundled recording, unless --backend cuda is given.
mkdir data && cp a.csv data/h100.csv
export CUDA_VISIBLE_DEVICES=
ATOMSCOPE_DATA=data assert_exit_code 0
assert_matches out 'Not live: .*(GPU|driver|NVRTC|CUDA)'
assert_matches out 'red .* 640 Gop/s'
assert_not_matches out $'\e'
# If a list would exceed the series limit, only one of its values is used.
assert_exit_code 0 --replay a.csv --targets 1:8 --axis conflict
assert_not_matches out 'targets='
assert_exit_code 0 --replay a.csv --targets 1,2 --axis conflict
assert_matches out 'global targets=1,2'
# An overlay file adds ratios to a bar chart, which keeps its linear scale.
assert_exit_code 0 --replay a.csv --overlay a.csv --kernel red --conflict 0,100
assert_matches out 'Ratios: RECORDED on GPU A'
assert_not_matches out '\(log\)'
assert_exit_code 3 --backend cuda
start_explorer "--backend cuda" CUDA_VISIBLE_DEVICES=
assert_explorer_exits 3 true
assert_exit_code 2 --replay a.csv --metric throughput,latency
assert_exit_code 2 --replay a.csv --overlay missing.csv

# The code view reloads a saved kernel file in a replay too.
cp "$SOURCE_DIR/kernels/red.cu" edited.cu
start_explorer "--replay a.csv --kernel edited.cu"
wait_for_screen converged
send_keys c l
wait_for_screen 'one atomic per update'
sed -i '1i // the second version' edited.cu
wait_for_screen 'the second version'
sed -i "1i // $(seq -s ' ' 100)" edited.cu
wait_for_screen '\[truncated\]'
assert_explorer_exits 0 send_keys q

# The displayed command continues a path that is wider than the screen, in each form of quoting.
for name_part in plain_name "it's a \\ 漢" $'tab\t\t\''; do
    long_path=$(for _ in $(seq 18); do printf %s "$name_part"; done).csv
    cp a.csv "$long_path"
    printf %s "$long_path" >long_path
    # shellcheck disable=SC2016
    start_explorer '--replay "$(cat long_path)"'
    wait_for_screen converged
    send_keys '$'
    wait_for_screen '^atomscope' '--axis conflict' '!…'
    run_displayed_command >command_output
    assert_matches command_output 'red .* 640 Gop'
    assert_explorer_exits 0 send_keys q q
done
