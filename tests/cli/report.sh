#!/usr/bin/env bash
# `report` without a GPU: the statistics, the formats, and the errors.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
export CUDA_VISIBLE_DEVICES=
for name in program empty control-characters; do
    "$BUILD_DIR/tests/cli/write_trace" $name $name.trace
done

assert_exit_code 0 report program.trace --format csv
assert_matches err '^atomscope: no replay: '
assert_matches err '^atomscope: not recorded: bulk_kernel: bulk reductions are not traced \(count: 3\)$'
assert_csv_column site '2|1|3|4|5|6'
assert_csv_column location 'synthetic.cu:20|synthetic.cu:10|synthetic.cu:30|synthetic.cu:40|synthetic.cu:50|'
assert_csv_column op 'add|add|add|cas|add|min'
assert_csv_column type 'u32|f32|u32|b64|u32|s32'
assert_csv_column space 'global|global|shared|global|host|global'
assert_csv_column updates '100000|200000|100000|40000|1|5'
assert_csv_column recorded_updates '100000|200000|100000|10000|1|0'
assert_csv_column distinct '76|200000|76|10000|1|'
assert_csv_column hottest_pct '25|0.0005|25|0.01|100|'
assert_csv_column kernel_us '110|5000|110|||'
assert_csv_column replay_us '|||||'

assert_exit_code 0 report - --format json <program.trace
assert_matches out '^\{"site": 2, "kernel": "histogram\(int const\*, int\*\)", .*"replay_us": null'

assert_exit_code 0 report program.trace
assert_matches out 'and not replayed'
assert_matches out '^ +2 +add u32 +100000 +76 +25.00 +110 +- +-$'
assert_matches out '^ +scale at synthetic.cu:10$'
assert_matches out 'Sampled: 8 of 32 blocks, with 10000 updates'
assert_matches out '^not recorded: bulk_kernel'
assert_not_matches out '.{81}'

# `trace` recorded tests/gpu/trace_known.cu on an H100. The expected values follow from its source.
assert_exit_code 0 report "$SOURCE_DIR/tests/fixtures/h100_known.trace" --format csv
for column in kernel op type space updates distinct result_used cas_loop; do
    get_csv_column $column out >$column.column
done
paste -d' ' {kernel,op,type,space,updates,distinct,result_used,cas_loop}.column | sed 's/(.*)//' >sites
while read -r expected_site; do
    assert_matches sites "^$expected_site\$"
done <<'END'
histogram add u32 global 10007 64 no no
compaction add u32 global 128 1 yes no
hashInsert cas b32 global 6144 4096 yes no
sharedU32 add u32 shared 10007 64 no no
sharedF32 add f32 shared 10007 64 no yes
sharedRepeat add f32 shared 10007 32 no yes
casLoop add f32 global 4096 64 no yes
scalarF16 add f16 global 4096 64 no yes
packedF16 add f16x2 global 4096 64 no no
vectorF32 add f32x4 global 4096 64 no no
END
assert_matches out '^1,histogram.*,/src/atomscope/tests/gpu/trace_known.cu:27,.*,50.784,[0-9.]+,'

for format in table csv json; do
    assert_exit_code 0 report control-characters.trace --format $format
    ! LC_ALL=C grep -q '[^ -~]' out err || fail_test "control characters in the $format output"
    assert_not_matches out '(^|,)"?=name.*,'
done

assert_exit_code 0 report empty.trace
assert_matches out 'executed no atomic instruction'
assert_exit_code 0 report empty.trace --format csv
assert_matches err 'the trace has no atomic instruction'

assert_exit_code 0 report program.trace --output rows.csv
assert_matches rows.csv '^site,kernel,location,'
assert_exit_code 2 report program.trace --output rows.csv
assert_exit_code 2 report program.trace --format svg
assert_matches err 'report supports only --format table, csv and json'
assert_exit_code 3 report program.trace --device 0

head -c 5000 program.trace >truncated.trace
assert_exit_code 2 report truncated.trace
assert_matches err 'truncated.trace: the trace is truncated after 5000 bytes'
assert_exit_code 2 report rows.csv
assert_matches err 'rows.csv: not a trace file'
assert_exit_code 2 report missing.trace
assert_matches err 'missing.trace: No such file'
