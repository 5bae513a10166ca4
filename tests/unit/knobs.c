// Tests the knob table, the parsing and formatting of values, points and sweeps.
#include <stdlib.h>

#include "codegen/kernel_source.h"
#include "config/sweep.h"
#include "tests/unit.h"
#include "tests/unit/format_values.h"
#include "util/memory.h"

static InputFilePool testFiles;

// Returns the values that `text` expands to, or the error message.
static ShortString parseAndFormat(KnobId id, const char *text) {
    ValueList values = {0};
    Error error;
    const ShortString output =
        ValueList_parse(&values, id, text, &testFiles, &error)
            ? formatValues(id, &values, " ")
            : String_format("exit %d: %s", Error_getExitCode(error.kind), error.message);
    ValueList_free(&values);
    return output;
}

typedef struct {
    KnobId id;
    const char *text, *expected;
} TestCase;

TEST(knobStepsRoundTripThroughTextAndPoint) {
    for (KnobId id = 0; id < KNOB_COUNT; id++) {
        const Knob *knob = Knob_get(id);
        assert_int_equal(Knob_find(knob->name), id);
        ValueList steps = {0};
        ValueList_addSteps(&steps, id);
        assert_int_equal(steps.count, knob->stepCount);
        for (size_t i = 1; i < steps.count; i++)
            assert_true(steps.items[i - 1].number < steps.items[i].number);
        ValueList_addNumber(&steps, knob->defaultValue);
        for (size_t i = 0; i < steps.count; i++) {
            KnobValue value;
            assert_true(KnobValue_parse(&value, id, KnobValue_format(id, steps.items[i]).text,
                                        &testFiles, &(Error){0}));
            const Point point = Point_copyWithValue(Point_createDefault(), id, value);
            for (KnobId otherId = 0; otherId < KNOB_COUNT; otherId++)
                assert_true(KnobValue_isEqual(Point_getValue(&point, otherId),
                                              otherId == id ? steps.items[i]
                                                            : KnobValue_getDefault(otherId)));
        }
        ValueList_free(&steps);
    }
    assert_int_equal(Knob_find("STRIDE"), KNOB_STRIDE);
    assert_int_equal(Knob_find("strid"), KNOB_NONE);
}

TEST(parserExpandsItemsListsAndRanges) {
    static const TestCase cases[] = {
        {KNOB_CONFLICT, " 1% , 0.001,-0, 1e1 %", "1 0.001 0 10"},
        {KNOB_CONFLICT, "0:0.5:0.1", "0 0.1 0.2 0.3 0.4 0.5"},
        {KNOB_CONFLICT, "0.001:10:x10", "0.001 0.01 0.1 1 10"},
        {KNOB_CONFLICT, "0:100%:40%", "0 40 80"},
        {KNOB_CONFLICT, "50:100:50.00000001", "50 100"},
        {KNOB_STRIDE, "3:1", "3 2 1"},
        {KNOB_STRIDE, "1k:64:X4", "1024 256 64"},
        {KNOB_STRIDE, "1:4:x1.1", "1 2 3 4"},
        {KNOB_STRIDE, "8,1:4,2,8", "8 1 2 3 4"},
        {KNOB_STRIDE, "5:5", "5"},
        {KNOB_FOOTPRINT, "AUTO,64M,1.5 GiB,16kb,9000B", "auto 64M 1536M 16K 9000"},
        {KNOB_KERNEL, "ATOM,red,my:own.cu", "atom red my:own.cu"},
        {KNOB_AMONG, "warp,All", "warp grid block"},
        {KNOB_INDICES, "a,b:all", "a,b:all"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const ShortString actual = parseAndFormat(cases[i].id, cases[i].text);
        assert_string_equal(actual.text, cases[i].expected);
    }
}

TEST(invalidValueErrorNamesAllowedValues) {
    static const TestCase cases[] = {
        {KNOB_CONFLICT, "101", "'101' is not in 0..100; the nearest is 100"},
        {KNOB_CONFLICT, "nan", "not a number"},
        {KNOB_CONFLICT, "1e999", "not a number"},
        {KNOB_CONFLICT, "1K", "not a number"},
        {KNOB_CONFLICT, "1,,2", "'' is not a number"},
        {KNOB_CONFLICT, "0:100:x2", "list it separately, as in 0,1:8:x2"},
        {KNOB_CONFLICT, "0:100:1e-9", "limit of 100000 values"},
        {KNOB_STRIDE, "0x10", "not a number"},
        {KNOB_STRIDE, "8%", "not a number"},
        {KNOB_STRIDE, "auto", "not a number"},
        {KNOB_STRIDE, "2.6", "not an integer in 1..4096; the nearest is 3"},
        {KNOB_STRIDE, "1:", "'' is not a number"},
        {KNOB_STRIDE, "1:8:0", "not a step"},
        {KNOB_STRIDE, "1:8:-1", "not a step"},
        {KNOB_STRIDE, "1:8:0.5", "not a step"},
        {KNOB_STRIDE, "1:8:x1", "not a step"},
        {KNOB_STRIDE, "1:8:2:2", "not a step"},
        {KNOB_STRIDE, "1:8:1e308G", "not a step"},
        {KNOB_WARPS, "0", "auto, 1..4096; the nearest is 1"},
        {KNOB_WARPS, "auto:8", "cannot include auto"},
        {KNOB_KERNEL, "atmo", "is not one of red, atom"},
        {KNOB_OP, "mni", "exch; did you mean 'min'?"},
        {KNOB_TYPE, "mine.cu", "is not one of u32, "},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const ShortString actual = parseAndFormat(cases[i].id, cases[i].text);
        assert_contains(actual.text, "exit 2: ");
        assert_contains(actual.text, cases[i].expected);
    }
}

static Point makeKernelFilePoint(InputFilePool *files, const char *path) {
    KnobValue value;
    assert_true(KnobValue_parse(&value, KNOB_KERNEL, path, files, &(Error){0}));
    return Point_copyWithValue(Point_createDefault(), KNOB_KERNEL, value);
}

TEST(kernelFilesCompareByPathAcrossPools) {
    InputFilePool otherFiles = {0};
    const Point first = makeKernelFilePoint(&testFiles, "a.cu");
    const Point second = makeKernelFilePoint(&otherFiles, "b.cu");
    const Point firstPointInOtherPool = makeKernelFilePoint(&otherFiles, "a.cu");
    assert_string_equal(Point_getKernelName(&second), "b.cu");
    assert_true(Point_compare(&first, &second) < 0);
    assert_int_equal(Point_compare(&first, &firstPointInOtherPool), 0);
    assert_int_equal(Point_hash(&first), Point_hash(&firstPointInOtherPool));
    InputFilePool_free(&otherFiles);
}

TEST(ignoredKnobsAgreeWithKernelTraits) {
    static const struct {
        KnobId id;
        unsigned traits;
        bool isIgnoredWithTraits;
    } cases[] = {{KNOB_COPIES, TRAIT_COPIES, false},
                 {KNOB_SLOTS, TRAIT_SHARED_SLOTS, false},
                 {KNOB_SCOPE, TRAIT_NO_ATOMIC, true},
                 {KNOB_ORDER, TRAIT_NO_ATOMIC | TRAIT_LOCKS, true}};
    for (KernelId kernel = 0; kernel < KERNEL_FILE; kernel++) {
        const Point point = Point_copyWithNumber(Point_createDefault(), KNOB_KERNEL, kernel);
        KernelSource source;
        assert_true(KernelSource_load(&source, Point_getValue(&point, KNOB_KERNEL), &(Error){0}));
        for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
            const Point modifiedPoint = Point_copyWithNumber(point, cases[i].id, 2);
            const bool isIgnored =
                ((source.traits & cases[i].traits) != 0) == cases[i].isIgnoredWithTraits;
            assert_int_equal(Point_compareWorkload(&point, &modifiedPoint) == 0, isIgnored);
            assert_int_equal(Point_getNoEffectReason(&point, cases[i].id) != NULL, isIgnored);
            assert_int_not_equal(Point_compare(&point, &modifiedPoint), 0);
        }
        KernelSource_free(&source);
    }
}

TEST(pointComparisonIgnoresInactiveKnobs) {
    const Point defaultPoint = Point_createDefault(),
                probePoint = Point_copyWithNumber(defaultPoint, KNOB_PROBE, PROBE_OTHER_LINE),
                stridedPoint = Point_copyWithNumber(probePoint, KNOB_STRIDE, 8);
    assert_int_equal(Point_compare(&defaultPoint, &probePoint), 0);
    assert_true(Point_compare(&defaultPoint, &stridedPoint) < 0 &&
                Point_compare(&stridedPoint, &defaultPoint) > 0);
    assert_string_equal(Point_format(&stridedPoint).text, "red stride=8");
    const Point contendedLatencyPoint =
                    Point_copyWithNumber(defaultPoint, KNOB_METRIC, METRIC_LATENCY),
                otherLineLatencyPoint =
                    Point_copyWithNumber(probePoint, KNOB_METRIC, METRIC_LATENCY);
    assert_int_not_equal(Point_compare(&contendedLatencyPoint, &otherLineLatencyPoint), 0);
}

static Sweep parseSweep(KnobId a, const char *aText, KnobId b, const char *bText) {
    Sweep sweep = {0};
    assert_true(Sweep_parse(&sweep, a, aText, &testFiles, &(Error){0}));
    assert_true(Sweep_parse(&sweep, b, bText, &testFiles, &(Error){0}));
    return sweep;
}

TEST(sweepEnumeratesCrossProductWithKernelInnermost) {
    Sweep originalSweep = parseSweep(KNOB_STRIDE, "8,1", KNOB_CONFLICT, "0,5"),
          sweep = Sweep_copy(&originalSweep);
    Sweep_free(&originalSweep);
    assert_true(Sweep_resolve(&sweep, 64, &(Error){0}));
    assert_int_equal(Sweep_countPoints(&sweep), 12);
    for (size_t i = 0; i < 12; i++) {
        const Point point = Sweep_getPoint(&sweep, i);
        assert_int_equal(point.kernel, i % 3);
        assert_int_equal(point.conflict, i / 3 % 2 * 5);
        assert_int_equal(point.stride, i < 6 ? 8 : 1);
        assert_int_equal(point.warps, 64);
        assert_int_equal(point.lanes, 32);
    }
    Sweep_free(&sweep);
}

TEST(occupancyResolvesToDeviceWarps) {
    static const TestCase cases[] = {
        {KNOB_OCCUPANCY, "0.01,25,50%,auto,100", "1 12 24 48"},
        {KNOB_OCCUPANCY, "all", "1 2 4 8 16 32 48"},
        {KNOB_WARPS, "all", "1 2 4 8 16 32 48"},
        {KNOB_WARPS, "3,all", "1 2 4 8 16 32 48 3"},
        {KNOB_WARPS, "auto,4,48", "48 4"},
        {KNOB_WARPS, "64", "--warps: '64' is not in 1..48 on this device; the nearest is 48"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        Sweep sweep = parseSweep(cases[i].id, cases[i].text, KNOB_OP, "add");
        Error error;
        const bool isResolved = Sweep_resolve(&sweep, 48, &error);
        const ShortString warpsText = formatValues(KNOB_WARPS, &sweep.values[KNOB_WARPS], " ");
        assert_string_equal(isResolved ? warpsText.text : error.message, cases[i].expected);
        Sweep_free(&sweep);
    }
}

TEST(sweepRejectsConflictingKnobsAndTooManyPoints) {
    static const struct {
        KnobId a, b;
        const char *aText, *bText, *expectedError;
    } cases[] = {
        {KNOB_WARPS, KNOB_OCCUPANCY, "4", "50", "one knob"},
        {KNOB_INDICES, KNOB_SKEW, "a.npy", "1", "--skew has no meaning with a file"},
        {KNOB_ARRANGE, KNOB_OP, "sorted", "add", "without --indices"},
        {KNOB_PROBE, KNOB_OP, "far", "add", "without --metric latency"},
        {KNOB_PROBE, KNOB_METRIC, "far", "all", NULL},
        {KNOB_STRIDE, KNOB_OFFSET, "1:1000", "1:333", NULL},
        {KNOB_STRIDE, KNOB_OFFSET, "1:1000", "1:334", "the limit is 1000000"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        Sweep sweep = parseSweep(cases[i].a, cases[i].aText, cases[i].b, cases[i].bText);
        Error error;
        assert_int_equal(Sweep_validate(&sweep, &error), !cases[i].expectedError);
        if (cases[i].expectedError)
            assert_contains(error.message, cases[i].expectedError);
        Sweep_free(&sweep);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(knobStepsRoundTripThroughTextAndPoint),
        cmocka_unit_test(parserExpandsItemsListsAndRanges),
        cmocka_unit_test(invalidValueErrorNamesAllowedValues),
        cmocka_unit_test(kernelFilesCompareByPathAcrossPools),
        cmocka_unit_test(ignoredKnobsAgreeWithKernelTraits),
        cmocka_unit_test(pointComparisonIgnoresInactiveKnobs),
        cmocka_unit_test(sweepEnumeratesCrossProductWithKernelInnermost),
        cmocka_unit_test(occupancyResolvesToDeviceWarps),
        cmocka_unit_test(sweepRejectsConflictingKnobsAndTooManyPoints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
