#!/usr/bin/env bash
# `report` on the fake driver, whose replay takes 1 ns per update: scaling, verdicts and failures.
# shellcheck source=tests/fault_injection/lib.sh
. "$SOURCE_DIR/tests/fault_injection/lib.sh"
use_fake_cuda
"$BUILD_DIR/tests/cli/write_trace" program program.trace

# Site 3 repeats each request 8 times in the same simulated time. Site 4 has a quarter of its blocks.
FAKE_INDEX_LOG=index_sums assert_exit_code 0 report program.trace --format csv
# The strategies of site 2 ran on its own indices, although those of site 1 were uploaded first.
assert_matches index_sums '^3750000$'
assert_csv_column site '1|2|4|3|5|6'
assert_csv_column replay_us '200|100|80|12.5||'
assert_csv_column no_conflict_us '20|10|4|1.25||'
assert_csv_column contention_us '180|90|76|11.25||'
assert_csv_column verdict 'minor|contended|contended|contended||'
assert_csv_column strategy 'none|none||none||'
assert_matches out '^4,.*"?40.0 to 80.0 us, depending on the unrecorded blocks; no strategy covers'
assert_matches out '^5,.*the addresses are in host memory$'
assert_matches out '^6,.*no recorded block executed it$'

assert_exit_code 0 report program.trace
assert_matches out "The atomics are not the problem: alone they take 4 % of the kernel's"
assert_matches out 'Bank conflict-bound: 10.0x slower than with no conflict'
assert_not_matches out '.{81}'

# The kernel's time says nothing about a replay on another model.
FAKE_GPUS=2 assert_exit_code 0 report program.trace --device 1
assert_matches out 'but replayed on Test double 1'
assert_not_matches out 'not the problem'

FAKE_REPLAY_SLOWDOWN=1000 assert_exit_code 0 report program.trace --format csv
assert_matches out '^2,.*,110,100000,.*extrapolated from the first 50 ms'

run_with_fault 'replaySite 1 1' 0 report program.trace --format csv
assert_matches out '^1,.*,5000,,.*the kernel visited 200001 of 200000 updates'

"$BUILD_DIR/tests/cli/write_trace" instructions instructions.trace
assert_exit_code 0 report instructions.trace --format csv
assert_csv_column replay_us '131.07|131.07|131.07|131.07|131.07|131.07|131.07|16.384|16.384'
assert_matches out '^7,.*replayed as add f32x4'

# Every site in global or shared memory of a real trace is replayed.
assert_exit_code 0 report "$SOURCE_DIR/tests/fixtures/h100_known.trace" --format csv
paste <(get_csv_column space out) <(get_csv_column replay_us out) >replay_times
assert_matches replay_times '^global\s[0-9]'
assert_not_matches replay_times '^(global|shared)\s$'

# A crash of the worker costs one site.
run_with_fault 'replaySite 2 crash' 0 report program.trace --format csv
assert_csv_column replay_us '100|80|12.5|||'
assert_matches out '^1,.*the worker process ended'

# Without a context, the report has no replay.
run_with_fault 'cuDevicePrimaryCtxRetain 0 46' 0 report program.trace --format csv
assert_matches err 'no replay: the GPU is busy'
assert_csv_column replay_us '|||||'
