// Tests the replay backend, recordings with several devices, and the selection of recorded values.
#include "backend/replay.h"
#include "backend/backend.h"
#include "tests/unit/format_values.h"
#include "tests/unit/result_fixtures.h"

static Result replayPoint(ResultList *recording, const char *knobSpec) {
    static float samples[MAX_SAMPLES];
    const MeasureOptions options = {.recording = recording};
    DeviceInfo device;
    assert_true(REPLAY_BACKEND.open(&options, &device, &(Error){0}));
    const Point point = parsePoint(knobSpec);
    Result result = Result_create(&point, &device);
    result.samples = samples;
    assert_true(
        REPLAY_BACKEND.measure(&(MeasureRequest){.options = &options}, &result, &(Error){0}));
    return result;
}

TEST(replayReturnsOnlyRecordedMeasurements) {
    ResultList recording = {0};
    addTestResult(&recording, "conflict=0", 600);
    addTestResult(&recording, "conflict=2", 50);
    addTestResult(&recording, "conflict=2", 60);
    Result_setError(addTestResult(&recording, "conflict=2", 1), STATUS_NOT_RECORDED,
                    "not recorded");
    Result result = replayPoint(&recording, "conflict=2");
    assert_near(result.gops, 60, 0);
    assert_int_equal(result.sampleCount, 7);
    assert_memory_equal(result.samples, recording.items[2].samples, 7 * sizeof(float));
    assert_string_equal(result.note, "");
    result = replayPoint(&recording, "conflict=1");
    assert_int_equal(result.status, STATUS_NOT_RECORDED);
    assert_true(isnan(result.gops) && result.sampleCount == 0);
    ResultList_free(&recording);
}

TEST(mixedRecordingPreservesDevicePerResult) {
    ResultList recording = {0};
    addTestResult(&recording, "conflict=0", 600);
    addTestResult(&recording, "conflict=1", 100);
    addTestResultWithSpread(&recording, &GPU_B, "conflict=1", 30, 0.01);
    const DeviceInfo device = Recording_getDevice(&recording);
    assert_string_equal(device.name, "2 devices: GPU A, GPU B");
    assert_true(device.maxWarps == 64 && device.smCount == 0);
    assert_string_equal(replayPoint(&recording, "conflict=0").device.name, "GPU A");
    const Result duplicateResult = replayPoint(&recording, "conflict=1");
    assert_string_equal(duplicateResult.device.name, "GPU B");
    assert_string_equal(duplicateResult.note, "from GPU B; the file has this point from GPU A too");
    ResultList_free(&recording);
}

// Has the structure of a bundled recording: a full grid for two kernels, and single-knob sweeps.
static ResultList makeGridAndSweepRecording(void) {
    ResultList recording = {0};
    for (int i = 0; i < 16; i++)
        addTestResult(&recording,
                      String_format("kernel=%s conflict=%d warps=%d stride=%d",
                                    i & 1 ? "red" : "atom", i & 2 ? 0 : 10, i & 4 ? 64 : 8,
                                    i & 8 ? 1 : 4)
                          .text,
                      100);
    addTestResult(&recording, "warps=64 kernel=lock", 1);
    addTestResult(&recording, "warps=64 conflict=100 targets=1", 1);
    addTestResult(&recording, "warps=64 conflict=100 targets=256", 1);
    addTestResult(&recording, "warps=16 type=f64 stride=2 kernel=cas", 1);
    return recording;
}

TEST(collectValuesFiltersByBasePoint) {
    ResultList recording = makeGridAndSweepRecording();
    ValueList values = {0};
    Point basePoint = parsePoint("warps=8 conflict=3");
    Replay_collectValues(&recording, KNOB_CONFLICT, &basePoint, &values);
    assert_string_equal(formatValues(KNOB_CONFLICT, &values, ",").text, "0,10");
    Replay_collectValues(&recording, KNOB_CONFLICT, NULL, &values);
    assert_string_equal(formatValues(KNOB_CONFLICT, &values, ",").text, "0,10,100");
    Replay_collectValues(&recording, KNOB_STRIDE, &basePoint, &values);
    assert_int_equal(values.count, 0);
    basePoint = parsePoint("");
    Replay_collectValues(&recording, KNOB_OCCUPANCY, &basePoint, &values);
    assert_string_equal(formatValues(KNOB_OCCUPANCY, &values, ",").text, "12.5,100");
    ValueList_free(&values);
    ResultList_free(&recording);
}

TEST(unspecifiedKnobsDefaultToRecordedValues) {
    static const struct {
        KnobId specifiedKnob;
        const char *valueSpec, *expectedFirstPoint, *expectedKernels;
        size_t expectedPointCount;
    } cases[] = {
        {KNOB_NONE, NULL, "red warps=64", "red,atom", 2},
        {KNOB_OCCUPANCY, "12.5", "red warps=8", "red,atom", 2},
        {KNOB_WARPS, "all", "red warps=8", "red,atom", 4},
        {KNOB_KERNEL, "lock", "lock warps=64", "lock", 1},
        {KNOB_TARGETS, "1,256", "red conflict=100 warps=64", "red", 2},
        {KNOB_TYPE, "f64", "cas warps=16 stride=2 type=f64", "cas", 1},
        {KNOB_CONFLICT, "7", "red conflict=7 warps=64", "red,atom", 2},
    };
    ResultList recording = makeGridAndSweepRecording();
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        Sweep sweep = {0};
        Error error;
        assert_true(!cases[i].valueSpec || Sweep_parse(&sweep, cases[i].specifiedKnob,
                                                       cases[i].valueSpec, &testFiles, &error));
        Replay_fillDefaults(&recording, &sweep);
        assert_true(Sweep_resolve(&sweep, 64, &error));
        const Point firstPoint = Sweep_getPoint(&sweep, 0);
        assert_string_equal(Point_format(&firstPoint).text, cases[i].expectedFirstPoint);
        assert_string_equal(formatValues(KNOB_KERNEL, &sweep.values[KNOB_KERNEL], ",").text,
                            cases[i].expectedKernels);
        assert_int_equal(Sweep_countPoints(&sweep), cases[i].expectedPointCount);
        Sweep_free(&sweep);
    }
    ResultList_free(&recording);
}

TEST(knobIgnoredByKernelMatchesAnyRecordedValue) {
    ResultList recording = {0};
    addTestResult(&recording, "conflict=0", 600);
    addTestResult(&recording, "conflict=100", 1);
    addTestResult(&recording, "conflict=100 kernel=replicate copies=2", 2);
    addTestResult(&recording, "conflict=100 kernel=replicate copies=16", 16);
    const Result result = replayPoint(&recording, "conflict=100 copies=16");
    assert_near(result.gops, 1, 0);
    assert_int_equal(result.point.copies, 16);
    assert_int_equal(replayPoint(&recording, "conflict=100 kernel=replicate copies=4").status,
                     STATUS_NOT_RECORDED);

    ValueList values = {0};
    const Point basePoint = parsePoint("copies=16");
    Replay_collectValues(&recording, KNOB_CONFLICT, &basePoint, &values);
    assert_string_equal(formatValues(KNOB_CONFLICT, &values, ",").text, "0,100");
    ValueList_free(&values);

    // Only conflict=100 has both kernels, and replicate has no row for the default --copies.
    Sweep sweep = {0};
    assert_true(Sweep_parse(&sweep, KNOB_KERNEL, "red,replicate", &testFiles, &(Error){0}));
    Replay_fillDefaults(&recording, &sweep);
    assert_string_equal(formatValues(KNOB_CONFLICT, &sweep.values[KNOB_CONFLICT], ",").text, "100");
    assert_string_equal(formatValues(KNOB_COPIES, &sweep.values[KNOB_COPIES], ",").text, "2");
    Sweep_free(&sweep);
    ResultList_free(&recording);
}

TEST(gpuRowTakesPrecedenceOverCpuRow) {
    const DeviceInfo cpu = {BACKEND_CPU, .name = "CPU", .smCount = 128, .maxWarps = 128};
    ResultList recording = {0};
    addTestResult(&recording, "", 600);
    addTestResultWithSpread(&recording, &cpu, "", 2, 0.01);
    assert_near(replayPoint(&recording, "").gops, 600, 0);
    assert_string_equal(Recording_getDevice(&recording).name, "GPU A");
    assert_int_equal(Recording_getDevice(&recording).maxWarps, 64);
    assert_near(Recording_findResult(&recording, &recording.items->point, BACKEND_CPU)->gops, 2, 0);
    ResultList_free(&recording);
}

TEST(similarPointHasSimilarContention) {
    static const char *const rows[] = {"conflict=100",
                                       "conflict=100 targets=256",
                                       "conflict=100 targets=16K",
                                       "conflict=100 targets=4K width=32",
                                       "conflict=10 type=f32",
                                       "conflict=1 space=shared"};
    static const char *const queries[] = {"conflict=90 type=f32",
                                          "conflict=100 targets=300 type=f32",
                                          "conflict=100 targets=100000 skew=0.58",
                                          "conflict=100 targets=16K width=32",
                                          "conflict=7",
                                          "conflict=100 targets=256 space=shared"};
    ResultList recording = {0};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        addTestResult(&recording, rows[i], 1);
    for (size_t i = 0; i < recording.count; i++) {
        const Point query = parsePoint(queries[i]), expected = parsePoint(rows[i]);
        const Point similar = Replay_findSimilarPoint(&recording, &query);
        assert_string_equal(Point_format(&similar).text, Point_format(&expected).text);
    }
    ResultList_free(&recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replayReturnsOnlyRecordedMeasurements),
        cmocka_unit_test(mixedRecordingPreservesDevicePerResult),
        cmocka_unit_test(knobIgnoredByKernelMatchesAnyRecordedValue),
        cmocka_unit_test(similarPointHasSimilarContention),
        cmocka_unit_test(gpuRowTakesPrecedenceOverCpuRow),
        cmocka_unit_test(collectValuesFiltersByBasePoint),
        cmocka_unit_test(unspecifiedKnobsDefaultToRecordedValues),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
