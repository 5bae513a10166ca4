#!/bin/bash
# Tests that each form of atomic in forms.cu is found in the cubin and decoded, on each generation.
# shellcheck source=tests/tracer/lib.sh
. "$SOURCE_DIR/tests/tracer/lib.sh"
source_path=$SOURCE_DIR/tests/tracer/forms.cu

architectures=(75 80 90 100 120)
[ "${ATOMSCOPE_QUICK_TESTS-}" != 1 ] || architectures=(90)
for arch in "${architectures[@]}"; do
    "$tools/compile_cubin" "$source_path" "$arch" lines >forms.cubin || {
        [ $? = 3 ] && continue # this NVRTC lacks the architecture
        fail_test "forms.cu does not compile for sm_$arch"
    }
    run_trace 0 -- "$program" forms.cubin launch:forms:1:1 launch:unreported:1:1
    form_count=0
    while IFS=: read -r line_number comment; do
        [[ $comment != *'on 90'* ]] || [ "$arch" -ge 90 ] || continue
        assert_matches sites "^forms .* line=$line_number ${comment#*is }\$"
        form_count=$((form_count + 1))
    done < <(grep -no '// \(on 90 \)\?is .*' "$source_path")
    [ "$(grep -c ^forms sites)" = $form_count ] || fail_test "sm_$arch: extra sites: $(cat sites)"
    assert_matches sites '^omitted unreported .*SU.* does not report'
done

# Without line information, nvdisasm decodes the raw code, whose branches have no labels.
"$tools/compile_cubin" "$source_path" 90 >forms.cubin
run_trace 0 -- "$program" forms.cubin launch:forms:1:1
assert_matches sites 'line=0 add f32 4B block used loop$'
assert_matches sites 'line=0 max f32 4B device loop$'
