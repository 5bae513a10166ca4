#!/bin/bash
# Tests which launches `trace` records and times, and how it names those that it does not.
# shellcheck source=tests/tracer/lib.sh
. "$SOURCE_DIR/tests/tracer/lib.sh"
compile_kernels

# Only the first launch of a shape is instrumented. The time is the median of the later launches
# whose arguments are the most similar, and is unknown without a later launch.
run_trace 0 -- "$program" app.cubin launch:count:4:20 launch:copy:4:1 launch:count:4:900 \
    launch:count:4:20 launch:count:4:901 ex:_Z5scalePf:2:7 launch:count:8:1 launch:count:8:30 \
    launch:count:8:10 launch:count:8:90
assert_sites '^count launch=1 blocks=4/4 us=20 updates=128 addresses=128 line=0 add u32 4B device$' \
    '^scale\(float\*\) launch=1 blocks=2/2 us=nan updates=64 .* add f32' \
    '^count launch=5 blocks=8/8 us=30 ' '^omitted count count=1 .*other scalar arguments'
[ "$(cat out)" = 'instrumented 3' ] || fail_test "unexpected output: $(cat out)"
assert_matches err 'recorded 448 atomic updates at 3 sites in 3 launches'

# Other arguments in the same shape are recorded when they recur, as for the layers of a model.
step=(launch:count:4:10 launch:count:4:70 launch:count:4:30)
run_trace 0 --max-shapes 2 -- "$program" app.cubin "${step[@]}" "${step[@]}" "${step[@]}"
assert_sites '^count launch=1 .* us=10 ' '^count launch=5 .* us=70 ' \
    '^omitted count count=2 .*--max-shapes'

FAKE_NO_FUNCTION_NAME=1 run_trace 0 -- "$program" app.cubin ex:count:1:1 ex:count:1:1
assert_sites '^count launch=1 ' '^omitted count count=1 .*could not intercept'

run_trace 0 --match none,cou --launch-skip 1 --launch-count 2 --max-shapes 1 "$program" app.cubin \
    launch:count:1:5 launch:count:2:5 launch:count:2:5 launch:count:2:5 launch:count:3:5 \
    launch:count:4:5 launch:count:5:5 launch:_Z5scalePf:1:1 fork
assert_sites '^count launch=2 blocks=2/2 us=5 ' '^count launch=3 blocks=2/2 us=5 ' \
    '^omitted count count=1 .*--launch-skip' '^omitted count count=3 .*--max-shapes' \
    '^omitted scale\(float\*\) count=1 .*--match'
assert_matches err 'not recorded: scale\(float\*\): launches excluded by --match'

# A graph's kernel is an omission only if it has not been recorded. The fake driver aborts if the
# context is synchronized during a capture.
run_trace 0 -- "$program" app.cubin capture:count:1:5 graph:count graph:count graph:count graph:copy \
    launch:count:1:5 graph:count capture:count:1:5 launch:ncclKernel:1:1
assert_sites '^count launch=2 .*us=nan' '^omitted count count=1 .*being captured' \
    '^omitted count count=3 .*in a CUDA graph' '^omitted ncclKernel count=1 .*NCCL'

# A failed launch does not prevent a later recording. A reloaded module has new kernels.
run_trace 0 -- "$program" app.cubin launch:count:0:1 threads:count:2:9 reload launch:count:2:9
assert_sites '^count launch=2 blocks=2/2 us=9 updates=64 ' '^count launch=1 .*us=nan' \
    '^omitted count count=1 the launch failed'
assert_matches out '^instrumented 2$'

# The fake driver aborts if the threads of two contexts instrument their modules concurrently.
run_trace 0 -- "$program" app.cubin contexts:count:2:9
assert_sites '^count launch=1 .* updates=64 ' '^count launch=1 .* updates=64 '

# A sampled launch has only whole blocks, and the exact count. Free memory also limits the size.
run_trace 0 --size-limit 8 -- "$program" app.cubin launch:count:50000:1
assert_sites '^count .* blocks=25000/50000 .* updates=1600000 addresses=800000 '
assert_matches err 'sampled 25000 of 50000 blocks'
launches=(launch:count:3800:1{,,,,,,,,,}) # 0.99 MiB each
run_trace 0 --size-limit 1 --launch-count 10 -- "$program" app.cubin "${launches[@]}"
assert_matches sites 'launch=9 blocks=3800/3800 '
assert_not_matches sites 'launch=10 blocks=3800/3800 '
FAKE_FREE_MIB=6 run_trace 0 -- "$program" app.cubin launch:count:5000:1
assert_sites ' blocks=2500/5000 '
FAKE_FREE_MIB=1 run_trace 0 -- "$program" app.cubin launch:count:1:1 launch:count:1:1
assert_sites '^omitted count count=1 cuMemAlloc failed'
assert_matches out '^instrumented 0$'
