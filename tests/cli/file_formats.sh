#!/bin/bash
# Tests that the results, timeline and trace files of every release load with no row or value lost
# or changed. The fixtures are never regenerated: add one for each new format version.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
fixtures=$SOURCE_DIR/tests/fixtures
dump_file=$BUILD_DIR/tests/cli/dump_file

# assert_columns_preserved ORIGINAL: ./out has each column of ORIGINAL, with the same cells. The
# exception is `source`, which a replay sets to "recorded".
assert_columns_preserved() {
    local column
    for column in $(head -n 1 "$1" | tr , '\n' | grep -vx source); do
        cmp <(get_csv_column "$column" "$1") <(get_csv_column "$column" out) ||
            fail_test "column $column of $1 changed"
    done
}

for file in "$fixtures"/{format1,release_*}.csv; do
    assert_exit_code 0 --batch --replay "$file" --format csv
    assert_columns_preserved "$file"
done

"$dump_file" timeline <"$fixtures/timeline_format1.csv" >out
assert_columns_preserved "$fixtures/timeline_format1.csv"

# The checksums are from a separate decoder that follows docs/trace-format.md.
"$dump_file" trace <"$fixtures/h100_known.trace" >known.txt
gunzip <"$fixtures/h100_scatter.trace.gz" | "$dump_file" trace >scatter.txt
sha256sum --check --quiet <<'END'
cf10ff17ffc9412df67502fd69a15ed189a7a222c2258760223da4e2405a61c7  known.txt
ee1651799841553d1f648e3b07e33f995f1d6588ee0dce5bdcf4b5ac8aafff36  scatter.txt
END
