#!/bin/bash
# Tests a site of a trace as an index file, and the nearest knobs that inspect prints.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
assert_columns_equal() {
    local pair
    for pair; do
        [ "$(get_csv_column "${pair%=*}" out | xargs)" = "${pair#*=}" ] ||
            fail_test "expected $pair, but got $(get_csv_column "${pair%=*}" out | xargs)"
    done
}
"$BUILD_DIR/tests/site_trace" one.trace 1
"$BUILD_DIR/tests/site_trace" app.trace 12

# The only site needs no --site, and its knobs are defaults that the user can override.
assert_exit_code 0 inspect one.trace --format csv
assert_matches err "read 2000 indices from site 1 of a trace: add f32 in global memory, width 100$"
assert_columns_equal updates=2000 max=499 type=f32 width=100 nearest_conflict=100 nearest_warps=8
assert_exit_code 0 inspect one.trace --type f16 --width 1,64 --format csv
assert_columns_equal "updates=2000 2000" "type=f16 f16" "width=1 64"
assert_exit_code 0 inspect - --site 1 --format csv <one.trace
assert_columns_equal width=100

assert_exit_code 0 inspect app.trace --site 2
assert_matches out "Nearest knobs +--conflict (9\.9.?|10|10\.1) --warps 16 --stride 8$"
assert_exit_code 0 inspect app.trace --site 3
assert_matches err "max s32 in shared memory.*sampled: 50000 of 200000 updates, from 66 of 264 blocks"

seq 0 4 4000 >private.txt
assert_exit_code 0 inspect private.txt --stride 1,2 --format csv
assert_columns_equal "nearest_conflict=0 0" "nearest_stride=4 8" nearest_warps=

cpu_flags=(--batch --backend cpu --kernel red --warps 1 --samples 1 --format csv)
assert_exit_code 0 "${cpu_flags[@]}" --indices app.trace --site 3
assert_columns_equal op=max type=s32 status=ok
assert_matches out ",site=3 sampled"
assert_exit_code 0 "${cpu_flags[@]}" --indices app.trace --site 2 --output rows.csv
mv app.trace moved.trace
assert_exit_code 0 --batch --replay rows.csv --indices app.trace --site 2 --format csv
assert_columns_equal stride=8 status=ok
mv moved.trace app.trace
assert_exit_code 0 advise app.trace --site 3 --backend cpu --warps 1 --samples 1 --format csv
[ "$(get_csv_column op out | sort -u)" = max ] || fail_test "advise ignored the site's op"
assert_exit_code 0 code --indices one.trace --arch sm_90
assert_matches out "f32"

# Five sites of PyTorch 2.11 and Triton, traced on an H100, that all scatter with the same index:
# index_add_ on f32 and bf16, scatter_add_, scatter_reduce_ (a CAS loop), and a Triton tile.
gunzip <"$SOURCE_DIR/tests/fixtures/h100_scatter.trace.gz" >real.trace
assert_exit_code 0 "${cpu_flags[@]}" --indices "$SOURCE_DIR/tests/fixtures/h100_scatter_index.npy.gz"
expected_hash=$(grep -o 'xxh64:[0-9a-f]*' out)
site=0
for shape in f32:3 bf16:3 f32:32 u32:32 f32x4:16; do
    assert_exit_code 0 "${cpu_flags[@]}" --indices real.trace --site $((++site)) --type u32 --width 1
    assert_matches err "add ${shape%:*} in global memory, width ${shape#*:}(;|$)"
    assert_matches out "$expected_hash"
done

assert_exit_code 2 inspect app.trace
assert_matches err "the trace has 12 sites; select one with --site N"
assert_matches err "^  2  count_events at events.cu:20: add u32, 160000 updates$"
assert_matches err "report FILE. lists all"
assert_not_matches err $'\e'
assert_exit_code 2 inspect app.trace --site 13
assert_matches err "sites 1 to 12"
assert_exit_code 2 inspect app.trace --site 0
assert_exit_code 2 inspect app.trace --site first
assert_matches err "expected a site number"
assert_exit_code 2 inspect app.trace --site 4
assert_matches err "site 4 has no recorded addresses"
assert_exit_code 2 inspect one.trace --column 1
assert_matches err "column does not apply to a site"
assert_exit_code 2 inspect private.txt --site 1
assert_matches err "private.txt: .*trace"
assert_exit_code 2 "${cpu_flags[@]}" --site 1
assert_matches err "site requires --indices"
gzip -k one.trace
assert_exit_code 2 inspect one.trace.gz
assert_matches err "this is a trace; pass it uncompressed"
