// Tests valid command lines, advise's printed command and Session_measurePlan. tests/cli/usage.sh
// tests the usage errors.
#include <signal.h>
#include <stdlib.h>

#include "autotune/ranking_report.h"
#include "cli/session.h"
#include "command_table.h"
#include "lessons/lesson.h"
#include "tests/unit.h"
#include "tests/unit/format_values.h"
#include "util/memory.h"

// The returned strings point into a static buffer, which the next call overwrites.
static Options parseCommandLine(const char *line) {
    static ShortString buffer;
    buffer = String_format("atomscope %s", line);
    char *argv[32] = {0};
    int argc = 0;
    for (char *cursor = buffer.text; cursor && *cursor;)
        argv[argc++] = strsep(&cursor, " ");
    Options options;
    Error error;
    if (!Options_parse(&options, COMMANDS, argc, argv, &error))
        fail_msg("%s: %s", line, error.message);
    return options;
}

TEST(emptyCommandLineSelectsExplorerDefaults) {
    Options options = parseCommandLine("");
    assert_true(!*options.command->name && !options.command->requiresBatch);
    assert_false(options.isBatch || options.isBackendSpecified ||
                 options.measureOptions.fixedSampleCount);
    assert_true(options.axis == KNOB_NONE && isnan(options.thresholdPct));
    assert_true(options.measureOptions.seed == 1 && options.measureOptions.precisionPct == 1);
    Options_free(&options);
}

TEST(parserIgnoresCaseExceptInPaths) {
    Options options =
        parseCommandLine("--BATCH --Format=CSV --output=--Run.CSV --backend CPU --axis Stride");
    assert_string_equal(options.format, "csv");
    assert_string_equal(options.outputPath, "--Run.CSV");
    assert_true(options.measureOptions.backend == BACKEND_CPU && options.isBackendSpecified);
    assert_int_equal(options.axis, KNOB_STRIDE);
    Options_free(&options);
}

TEST(repeatedKnobAppendsAndRepeatedFlagOverrides) {
    Options options =
        parseCommandLine("--stride 1,2 --seed 5 --stride 2:4 --seed 4294967295 --prec 2.5%");
    assert_int_equal(options.sweep.values[KNOB_STRIDE].count, 4);
    assert_int_equal(options.measureOptions.seed, UINT32_MAX);
    assert_near(options.measureOptions.precisionPct, 2.5, 0);
    Options_free(&options);
}

TEST(parserAcceptsInterleavedFlagsAndArguments) {
    Options options = parseCommandLine("--threshold 5 COMPARE - --format json -- --New");
    assert_string_equal(options.command->name, "compare");
    assert_string_equal(options.arguments[0], "-");
    assert_string_equal(options.arguments[1], "--New");
    Options_free(&options);
    options = parseCommandLine("advise --arrange sorted rows.npy");
    assert_string_equal(
        KnobValue_getName(KNOB_INDICES, options.sweep.values[KNOB_INDICES].items[0]), "rows.npy");
    Options_free(&options);
    options = parseCommandLine("code --arch SM_120");
    assert_int_equal(options.arch, 120);
    Options_free(&options);
}

TEST(contentionKnobsImplyFullConflict) {
    static const struct {
        const char *commandLine, *expectedConflicts;
    } cases[] = {
        {"--batch --targets 256", "100"},
        {"--batch --axis targets", "100"},
        {"--batch --replay h100 --skew 1", "100"},
        {"--among warp", "100"},
        {"code --targets 4 --skew 1", "100"},
        {"--batch --targets 256 --conflict 0", "0"},
        {"--conflict 1,10 --targets 256", "1,10"},
        {"--batch --targets 256 --axis conflict", ""},
        {"--batch --indices rows.npy --axis targets", ""},
        {"--batch --stride 8 --footprint 1M", ""},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        Options options = parseCommandLine(cases[i].commandLine);
        const ShortString actualConflicts =
            formatValues(KNOB_CONFLICT, &options.sweep.values[KNOB_CONFLICT], ",");
        assert_string_equal(actualConflicts.text, cases[i].expectedConflicts);
        Options_free(&options);
    }
}

TEST(lessonExperimentImpliesFullConflict) {
    Lesson *lesson = Memory_exitIfNull(Lesson_parse(
        "claim: A.\nexperiment: --targets 1,256\nverdict: holds\nbecause: B.\n", &(Error){0}));
    const Sweep *sweep = &lesson->claims[0].experiments[0].sweep;
    const ShortString actualConflicts =
        formatValues(KNOB_CONFLICT, &sweep->values[KNOB_CONFLICT], ",");
    assert_string_equal(actualConflicts.text, "100");
    Lesson_free(lesson);
}

TEST(fallbackReplacesOnlyAnUnrequestedGpu) {
    static const struct {
        const char *commandLine;
        bool isInitialBackend, hasIndices;
        const char *expectedFallback;
    } cases[] = {
        {"", true, false, "h100"},
        {"lesson stride", true, false, "h100"},
        {"", true, true, "cpu"},
        {"--device 0", true, false, "none"},
        {"--device 0", false, false, "h100"},
        {"--backend cpu", false, false, "none"},
        {"lesson stride --format csv", true, false, "none"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        Options options = parseCommandLine(cases[i].commandLine);
        const Indices indices = {0};
        options.measureOptions.indices = cases[i].hasIndices ? &indices : NULL;
        const Fallback fallback =
            Session_selectFallback(&options, &options.measureOptions, cases[i].isInitialBackend);
        const char *replacement = fallback.recordingName ? fallback.recordingName : "cpu";
        assert_string_equal(fallback.isFallbackAllowed ? replacement : "none",
                            cases[i].expectedFallback);
        Options_free(&options);
    }
}

TEST(flagNamesDifferFromKnobNames) {
    for (const Flag *flag = FLAGS; flag < FLAGS + FLAG_COUNT; flag++)
        assert_true(Flag_find(flag->name) == flag && Knob_find(flag->name) == KNOB_NONE);
}

// Returns the arguments of the `code` command that advise recommends if `point` is the only result.
static ShortString formatRecommendedCommand(const Point *point) {
    Result result = Result_create(point, &(DeviceInfo){.maxWarps = 64, .arch = 90});
    result.status = STATUS_OK;
    KernelRanking ranking = {.traits = Memory_allocZeroed(1, sizeof *ranking.traits)};
    ResultList_append(&ranking.results, &result);
    ValueList_addUnique(&ranking.kernels, Point_getValue(point, KNOB_KERNEL));
    char report[1024] = "";
    FILE *stream = Memory_exitIfNull(fmemopen(report, sizeof report, "w"));
    RankingReport_writeRecommendation(
        stream, &ranking, &(Indices){.items = (uint32_t[]){6}, .count = 1, .min = 6, .max = 6});
    fclose(stream);
    KernelRanking_free(&ranking);
    const char *command = Memory_exitIfNull(strstr(report, "code --kernel"));
    return String_format("%.*s", (int)strcspn(command, "\n"), command);
}

TEST(recommendedCommandIncludesEveryApplicableKnob) {
    InputFilePool files = {0};
    Point basePoint = Point_copyWithNumber(Point_createDefault(), KNOB_WARPS, 64);
    basePoint.indices = InputFilePool_add(&files, "rows.npy");
    basePoint.arrange = INDEX_ORDER_SORTED;
    for (KnobId id = 0; id < KNOB_COUNT; id++) {
        const Knob *knob = Knob_get(id);
        if (!Point_isKnobActive(&basePoint, id) || id == KNOB_INDICES || id == KNOB_ARRANGE ||
            id == KNOB_TIMING) // `code` always prints a call
            continue;
        const Point point = Point_copyWithNumber(basePoint, id, knob->steps ? knob->steps[1] : 1);
        Options options = parseCommandLine(formatRecommendedCommand(&point).text);
        assert_true(ValueList_contains(&options.sweep.values[id], Point_getValue(&point, id)));
        assert_true(
            ValueList_contains(&options.sweep.values[KNOB_TARGETS], KnobValue_fromNumber(7)));
        Options_free(&options);
    }
    InputFilePool_free(&files);
}

typedef struct {
    size_t resultCount, signalAfterCount;
    int signalNumber;
} PlanContext;

static Point getPlanPoint(__attribute__((unused)) void *context, size_t index) {
    return Point_copyWithNumber(Point_copyWithNumber(Point_createDefault(), KNOB_WARPS, 1),
                                KNOB_OFFSET, (double)index);
}

// Raises the signal twice, as timeout(1) and a closing terminal do.
static bool handleResult(void *context, const Result *result,
                         __attribute__((unused)) Error *error) {
    PlanContext *planContext = context;
    assert_int_equal(result->point.offset, planContext->resultCount++);
    for (int i = 0; i < 2 && planContext->resultCount == planContext->signalAfterCount; i++)
        raise(planContext->signalNumber);
    return true;
}

static bool measurePlan(PlanContext *planContext, Error *error) {
    Options options = parseCommandLine("--backend cpu");
    Session session;
    assert_true(Session_open(&session, &options, error));
    const bool isComplete =
        Session_measurePlan(&session,
                            &(MeasurementPlan){10, getPlanPoint, handleResult, planContext,
                                               .samplingMode = SAMPLING_PREVIEW},
                            error);
    Session_close(&session);
    Options_free(&options);
    return isComplete;
}

TEST(signalStopsPlanUnlessIgnored) {
    Error error;
    signal(SIGHUP, SIG_IGN);
    PlanContext planContext = {.signalAfterCount = 3, .signalNumber = SIGHUP};
    assert_true(measurePlan(&planContext, &error));
    assert_int_equal(planContext.resultCount, 10);
    planContext = (PlanContext){.signalAfterCount = 3, .signalNumber = SIGTERM};
    assert_false(measurePlan(&planContext, &error));
    assert_int_equal(error.kind, ERROR_FAILED);
    assert_contains(error.message, "after 3 of 10 points");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(emptyCommandLineSelectsExplorerDefaults),
        cmocka_unit_test(parserIgnoresCaseExceptInPaths),
        cmocka_unit_test(repeatedKnobAppendsAndRepeatedFlagOverrides),
        cmocka_unit_test(parserAcceptsInterleavedFlagsAndArguments),
        cmocka_unit_test(contentionKnobsImplyFullConflict),
        cmocka_unit_test(lessonExperimentImpliesFullConflict),
        cmocka_unit_test(fallbackReplacesOnlyAnUnrequestedGpu),
        cmocka_unit_test(flagNamesDifferFromKnobNames),
        cmocka_unit_test(recommendedCommandIncludesEveryApplicableKnob),
        cmocka_unit_test(signalStopsPlanUnlessIgnored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
