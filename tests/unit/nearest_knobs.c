// Generates indices from knobs, and checks that the nearest knobs of those indices are the same.
#include "indices/nearest_knobs.h"

#include <stdlib.h>

#include "config/sweep.h"
#include "config/table_layout.h"
#include "tests/unit.h"
#include "util/memory.h"

enum { THREAD_COUNT = 1 << 16, BLOCK_SIZE = 256, UPDATE_COUNT = 1 << 20 };

// `flags` is a list such as "conflict=10 stride=8".
static Point parsePoint(const char *flags) {
    Point point = Point_createDefault();
    ShortString copy = String_format("%s", flags);
    for (char *cursor = copy.text; cursor;) {
        const KnobId id = Knob_find(strsep(&cursor, "="));
        KnobValue value;
        assert_true(KnobValue_parse(&value, id, strsep(&cursor, " "), NULL, &(Error){0}));
        Point_setValue(&point, id, value);
    }
    return point;
}

// Frees `items`.
static Point findNearest(uint32_t *items, size_t count, Point point) {
    Indices indices = {.items = items, .count = count};
    Indices_computeRangeAndHash(&indices);
    point = NearestKnobs_find(&indices, Profile_computeSkew(&indices), point);
    free(items);
    return point;
}

// The row of each update, step by step and in thread order within a step.
static Point findNearestOfPattern(const Point *point) {
    TableLayout layout;
    assert_true(TableLayout_compute(&layout, point, (ThreadCounts){32, BLOCK_SIZE, THREAD_COUNT}, 0,
                                    &(Error){0}));
    const uint32_t rowsPerStep = THREAD_COUNT / point->width;
    uint32_t *items = Memory_allocZeroed(UPDATE_COUNT, sizeof *items);
    for (uint32_t row = 0; row < rowsPerStep; row++) {
        PatternState state = Pattern_initState(&layout.pattern, row * point->width, 0);
        for (uint32_t step = 0; step < UPDATE_COUNT / rowsPerStep; step++)
            items[step * rowsPerStep + row] =
                Pattern_getNextElement(&layout.pattern, &state, step) / point->width;
    }
    return findNearest(items, UPDATE_COUNT,
                       Point_copyWithNumber(Point_createDefault(), KNOB_WIDTH, point->width));
}

static void assertRoundTrip(const char *flags, double maxTargetRatio) {
    const Point expected = parsePoint(flags), actual = findNearestOfPattern(&expected);
    // The number of contended updates is binomial.
    const double conflictTolerance =
        0.02 * expected.conflict + 300 * sqrt(expected.conflict / 100 / UPDATE_COUNT);
    if (fabs(actual.conflict - expected.conflict) > conflictTolerance ||
        fabs(log((double)actual.targets / expected.targets)) > log(maxTargetRatio) ||
        fabs(actual.skew - expected.skew) > 0.1 || actual.stride != expected.stride ||
        actual.among != expected.among || actual.width != expected.width ||
        fabs((double)actual.footprint - (double)expected.footprint) >
            0.01 * (double)expected.footprint)
        fail_msg("%s gives %s", flags, NearestKnobs_formatFlags(&actual).text);
}

TEST(recoversConflictAndStride) {
    const double conflicts[] = {0, 0.003, 0.01, 0.1, 1, 10, 50, 90};
    for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++)
        for (unsigned stride = 1; stride <= 64; stride *= 8)
            assertRoundTrip(String_format("conflict=%g stride=%u", conflicts[i], stride).text, 1);
    assertRoundTrip("conflict=100", 1);
    assertRoundTrip("conflict=5 stride=2 width=16", 1);
    assertRoundTrip("conflict=1 footprint=4M", 1);
}

TEST(recoversTargets) {
    for (unsigned targetCount = 2; targetCount < 1 << 24; targetCount *= 8)
        assertRoundTrip(String_format("conflict=100 targets=%u", targetCount).text,
                        targetCount < 10000 ? 1 : 1.03);
    assertRoundTrip("conflict=100 targets=100 stride=8", 1);
    assertRoundTrip("conflict=10 targets=64 stride=4", 1);
    assertRoundTrip("conflict=50 targets=4096", 1.1);
}

TEST(recoversSkew) {
    assertRoundTrip("conflict=100 targets=256 skew=0.5", 1.05);
    assertRoundTrip("conflict=100 targets=4096 skew=1", 1.05);
    assertRoundTrip("conflict=100 targets=1M skew=1", 1.1);
    assertRoundTrip("conflict=100 targets=64K skew=1.5 stride=2", 1.2);
    assertRoundTrip("conflict=50 targets=16 skew=1", 1.1);
    assertRoundTrip("conflict=30 targets=4096 skew=1", 2);
}

TEST(recoversSharingScope) {
    assertRoundTrip("conflict=100 among=warp", 1);
    assertRoundTrip("conflict=100 among=block", 1);
    assertRoundTrip("conflict=100 targets=8 among=warp", 1);
    assertRoundTrip("conflict=30 targets=4 among=block", 1);
    assertRoundTrip("conflict=100 among=warp width=4", 1);
}

static void assertFlags(uint32_t (*getIndex)(uint32_t), size_t count, const char *expected) {
    uint32_t *items = Memory_allocZeroed(count, sizeof *items);
    for (uint32_t i = 0; i < count; i++)
        items[i] = getIndex(i);
    const Point nearest = findNearest(items, count, Point_createDefault());
    assert_string_equal(NearestKnobs_formatFlags(&nearest).text, expected);
}

static uint32_t getShortRunIndex(uint32_t position) {
    return position / 8;
}

static uint32_t getLongRunIndex(uint32_t position) {
    return position / 1000;
}

static uint32_t getVeryLongRunIndex(uint32_t position) {
    return position >> 17;
}

// Uniform, but each 32 indices start with the same bigram.
static uint32_t getTextIndex(uint32_t position) {
    return position % 32 < 2 ? 10 + position % 32 : Hash_mix32(position) % 64;
}

static uint32_t getPaddedTokenIndex(uint32_t position) {
    return position % 10 == 3 ? 7 : Hash_mix32(position) % 100000;
}

static uint32_t getSmallHistogramIndex(uint32_t position) {
    return position % 2 ? 1 + Hash_mix32(position) % 63 : 0;
}

// The 256 private addresses are far more frequent than the others, but not contended.
static uint32_t getMostlyPrivateIndex(uint32_t position) {
    return position % 1000 == 10 ? 256 + Hash_mix32(position) % 1000 : position % 256;
}

// About Zipf-distributed, with the hottest indices far apart.
static uint32_t getScatteredZipfIndex(uint32_t position) {
    return (uint32_t)exp2(Hash_mix32(position) % 10000 / 1000.0) * 389 % 1024;
}

static uint32_t getPermutedIndex(uint32_t position) {
    return Hash_mix32(position) >> 1;
}

static uint32_t getDescendingIndex(uint32_t position) {
    return 100000 - 3 * position;
}

TEST(approximatesOtherSequences) {
    assertFlags(getShortRunIndex, 100000, "--conflict 100 --stride 1 --targets 4 --among warp");
    assertFlags(getLongRunIndex, 100000, "--conflict 100 --stride 1 --among block");
    assertFlags(getVeryLongRunIndex, 1 << 21, "--conflict 100 --stride 1 --targets 2");
    assertFlags(getTextIndex, 100000, "--conflict 100 --stride 1 --targets 64 --skew 0.36");
    assertFlags(getPaddedTokenIndex, 100000, "--conflict 10 --stride 8");
    assertFlags(getSmallHistogramIndex, 100000, "--conflict 50 --stride 2");
    assertFlags(getMostlyPrivateIndex, 100000, "--conflict 0.103 --stride 1");
    assertFlags(getScatteredZipfIndex, 100000,
                "--conflict 100 --stride 32 --targets 1023 --skew 0.92");
    assertFlags(getPermutedIndex, 1000, "--conflict 0 --stride 8");
    assertFlags(getDescendingIndex, 5, "--conflict 0 --stride 3");
    assertFlags(getLongRunIndex, 2, "--conflict 100 --stride 1");
    assertFlags(getLongRunIndex, 1, "--conflict 0 --stride 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recoversConflictAndStride),
        cmocka_unit_test(recoversTargets),
        cmocka_unit_test(recoversSkew),
        cmocka_unit_test(recoversSharingScope),
        cmocka_unit_test(approximatesOtherSequences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
