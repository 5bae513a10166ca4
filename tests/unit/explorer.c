// Tests the explorer's scheduler and views on a replay engine, without a terminal.
#include <unistd.h>

#include "tests/unit/knob_state_fixtures.h"
#include "tui/backend_switch.h"
#include "tui/frontend.h"
#include "tui/views/view_table.h"

static Explorer explorer;

static int setUpReplayExplorer(__attribute__((unused)) void **state) {
    static const Options options = {
        .axis = KNOB_NONE, .replayPath = "synthetic", .glyphs = "ascii"};
    assert_true(Explorer_init(&explorer, &options, VIEWS, ARRAY_SIZE(VIEWS), &(Error){0}));
    KnobState_free(&explorer.knobState);
    explorer.knobState = createDefaultKnobState();
    Session *session = &explorer.session;
    for (int i = 0; i < 10; i++)
        addTestResult(&session->recording,
                      String_format("conflict=%d warps=48 stride=%d", i / 2, 1 + i % 2).text,
                      100 + i)
            ->device.isRecorded = true;
    session->measureOptions.recording = &session->recording;
    session->engine = Engine_start(&session->measureOptions);
    Error error;
    return !Session_waitForDevice(session, &error) ||
           !KnobState_parseValues(&explorer.knobState, KNOB_KERNEL, "red", NULL, &error) ||
           !BackendSwitch_handleReady(&explorer, &error);
}

static int tearDownExplorer(__attribute__((unused)) void **state) {
    Explorer_free(&explorer);
    return 0;
}

static double handleNextResult(void) {
    Event event;
    while (Engine_waitForEvent(explorer.session.engine, &event) != EVENT_RESULT)
        continue;
    Scheduler_handleResult(&explorer.scheduler, explorer.session.engine, &event);
    return event.result.point.conflict;
}

TEST(schedulerOrdersByDistanceAndCancelsOnRestart) {
    const Scheduler *scheduler = &explorer.scheduler;
    Explorer_measureCurves(&explorer);
    KnobState_setCursorValue(&explorer.knobState, KNOB_CONFLICT, KnobValue_fromNumber(3));
    Explorer_measureCurves(&explorer);
    assert_int_equal(Engine_getPendingCount(explorer.session.engine), 5);
    assert_int_equal(Scheduler_getPhase(scheduler), PHASE_MEASURING);
    static const double expectedOrder[] = {3, 2, 4, 1, 0};
    for (size_t i = 0; i < ARRAY_SIZE(expectedOrder); i++) {
        assert_near(handleNextResult(), expectedOrder[i], 0);
        assert_int_equal(Scheduler_getPhase(scheduler), i < 4 ? PHASE_SAMPLED : PHASE_CONVERGED);
    }
    Explorer_measureCurves(&explorer);
    assert_int_equal(scheduler->staleness[0], STALENESS_SAME_CONFIG);
    KnobState_stepCursor(&explorer.knobState, KNOB_STRIDE, 1);
    Explorer_measureCurves(&explorer);
    assert_int_equal(scheduler->staleness[0], STALENESS_OTHER_CONFIG);
    handleNextResult();
    ResultList freshResults = Scheduler_copyFreshResults(scheduler);
    assert_int_equal(freshResults.count, 1);
    assert_near(freshResults.items->gops, 107, 0);
    ResultList_free(&freshResults);
}

static void assertBufferContains(const CellBuffer *cellBuffer, const char *expectedText) {
    char screenText[80 * 24 + 1] = "";
    for (size_t i = 0; i + 1 < sizeof screenText; i++)
        screenText[i] = (char)cellBuffer->cells[i].glyph;
    assert_contains(screenText, expectedText);
}

static void assertScreenContains(const char *expectedText) {
    Explorer_scheduleMeasurements(&explorer);
    CellBuffer cellBuffer = CellBuffer_create(80, 24, explorer.glyphs);
    Frame_draw(&explorer, &cellBuffer);
    assertBufferContains(&cellBuffer, expectedText);
    CellBuffer_free(&cellBuffer);
}

static void sendKeys(const char *keys) {
    for (; *keys; keys++)
        Actions_handleInput(&explorer, (InputEvent){.key = *keys});
}

TEST(noEffectReasonIsShownInFullAt80Columns) {
    KnobState *knobState = &explorer.knobState;
    setKnobValues(knobState, KNOB_TARGETS, "1,2");
    KnobState_selectKnob(knobState, KNOB_STRIDE);
    assertScreenContains("No effect: targets at --conflict 0");
    KnobState_selectKnob(knobState, KNOB_TARGETS);
    assertScreenContains("1 no effect at --conflict 0");
    sendKeys("m");
    assertScreenContains("No effect: targets, among, skew at --conflict 0; probe without --metric");
    assertScreenContains("copies, slots with this kernel");
    sendKeys("myjj\r"); // a heat map of stride over targets
    assertScreenContains("No effect: targets at --conflict 0");
    sendKeys("H");
    setKnobValues(knobState, KNOB_BLOCK, "32");
    setKnobValues(knobState, KNOB_GRID, "4");
    assertScreenContains("no effect when both --block and --grid are given");
}

TEST(choosingOtherAxisKnobSwapsHeatmapAxes) {
    sendKeys("H");
    assertScreenContains("red conflict=0 warps=48");
    sendKeys("xj\r");
    Explorer_scheduleMeasurements(&explorer);
    assert_int_equal(explorer.knobState.axis, KNOB_WARPS);
    assert_int_equal(Explorer_getYAxis(&explorer).knob, KNOB_CONFLICT);
    sendKeys("yj\r");
    Explorer_scheduleMeasurements(&explorer);
    assert_int_equal(explorer.knobState.axis, KNOB_CONFLICT);
    assert_int_equal(Explorer_getYAxis(&explorer).knob, KNOB_WARPS);
}

TEST(kernelMenuKeepsEverySelectedFile) {
    InputFilePool files = {0};
    char paths[1000] = "red";
    KnobState_setRecording(&explorer.knobState, NULL); // a replay keeps a measured kernel
    for (int i = 1; i < 100; i++)
        String_appendFormat(paths, sizeof paths, ",%d.cu", i);
    assert_true(
        KnobState_parseValues(&explorer.knobState, KNOB_KERNEL, paths, &files, &(Error){0}));
    sendKeys("K \r"); // unchecks red
    assert_int_equal(explorer.knobState.sweep.values[KNOB_KERNEL].count, 99);
    InputFilePool_free(&files);
}

// Clears `isRecorded` on the replayed rows, so that the scheduler runs every pass as on a live GPU.
static int setUpLiveExplorer(void **state) {
    if (setUpReplayExplorer(state))
        return 1;
    for (size_t i = 0; i < explorer.session.recording.count; i++)
        explorer.session.recording.items[i].device.isRecorded = false;
    explorer.session.measureOptions.precisionPct = 1;
    Engine_stop(explorer.session.engine);
    explorer.session.engine = Engine_start(&explorer.session.measureOptions);
    explorer.scheduler.resolution = (PlotResolution){SCALE_LOG, 1, 1000, 40};
    return !Session_waitForDevice(&explorer.session, &(Error){0});
}

enum { ALL_JOBS = 100 };

// Runs the event loop for at most `jobCount` results, and compares the jobs with `expectedTrace`. A
// trace entry is a letter for the sampling mode (Preview, Coarse, Full precision, Histogram), the
// conflict value, and "!" if the result requests a redraw. Each redraw writes a frame, so the
// redraw count bounds the terminal output per key.
static void assertJobs(int jobCount, const char *expectedTrace) {
    Scheduler *scheduler = &explorer.scheduler;
    if (explorer.needsMeasurement)
        Explorer_scheduleMeasurements(&explorer);
    Explorer_updateScheduler(&explorer);
    Scheduler_submitNextPass(scheduler, explorer.session.engine);
    ShortString trace = {""};
    for (Event event; scheduler->pendingCount && jobCount;) {
        if (Engine_waitForEvent(explorer.session.engine, &event) != EVENT_RESULT)
            continue;
        const SamplingMode mode = scheduler->pointStates[event.tag].submittedRule.mode;
        event.result.isPreview = mode <= SAMPLING_COARSE;
        const bool needsRedraw = Scheduler_handleResult(scheduler, explorer.session.engine, &event);
        String_appendFormat(trace.text, sizeof trace.text, "%s%c%g%s", *trace.text ? " " : "",
                            "PCFH"[mode], event.result.point.conflict, needsRedraw ? "!" : "");
        Explorer_updateScheduler(&explorer);
        jobCount--;
    }
    assert_string_equal(trace.text, expectedTrace);
}

static const char FIRST_CURVE_TRACE[] = "P0! P1 P2 P3 P4! H0! C1 C2 C3 C4!";

static double getSubmittedPrecisionPct(size_t index) {
    return explorer.scheduler.pointStates[index].submittedRule.precisionPct;
}

// Previews are remeasured even though their confidence interval is only 0.3%.
TEST(schedulerRefinesCursorThenCurveAtPlotResolution) {
    assertJobs(5, "P0! P1 P2 P3 P4!");
    assert_int_equal(Scheduler_getPhase(&explorer.scheduler), PHASE_REFINING);
    assertJobs(1, "H0!");
    assert_int_equal(Scheduler_getPhase(&explorer.scheduler), PHASE_FINISHING);
    assertJobs(ALL_JOBS, "C1 C2 C3 C4!");
    assert_int_equal(Scheduler_getPhase(&explorer.scheduler), PHASE_CONVERGED);
    assert_near(getSubmittedPrecisionPct(1), 8.635, 0.001); // 100 ln(1000) / 40 / 2
    explorer.scheduler.resolution = (PlotResolution){SCALE_LINEAR, 0, 204, 20};
    sendKeys("r");
    assertJobs(ALL_JOBS, FIRST_CURVE_TRACE);
    // Half a plot step is 5.1 Gop/s, or 5% of 102 Gop/s.
    assert_near(getSubmittedPrecisionPct(1), 5, 0.001);
}

TEST(cursorStepReusesCurveExceptPreviewsAndDisturbedResults) {
    assertJobs(8, "P0! P1 P2 P3 P4! H0! C1 C2");
    sendKeys("l");
    assertJobs(ALL_JOBS, "P1! P3 P4! H1! C3 C4!");
    sendKeys("l");
    assertJobs(ALL_JOBS, "P2! H2!");
    explorer.scheduler.results.items[0].disturbedCount = 1;
    sendKeys("l");
    assertJobs(ALL_JOBS, "P3! P0! H3! C0!");
    Scheduler_invalidateResults(&explorer.scheduler);
    explorer.needsMeasurement = true;
    assertJobs(5, "P3! P2 P4 P1 P0!");
}

TEST(finerResolutionMeasuresOnlyImpreciseResults) {
    assertJobs(ALL_JOBS, FIRST_CURVE_TRACE);
    explorer.scheduler.results.items[3].gopsHigh *= 2;
    explorer.scheduler.resolution.stepCount = 50;
    assertJobs(ALL_JOBS, "");
    explorer.scheduler.resolution.stepCount = 100;
    assertJobs(ALL_JOBS, "C3!");
    explorer.scheduler.resolution.stepCount = 1000; // finer than --precision
    assertJobs(ALL_JOBS, "F1 F2 F3 F4!");
}

TEST(lostDeviceIsNotRetried) {
    assertJobs(7, "P0! P1 P2 P3 P4! H0! C1");
    Engine_cancelJobs(explorer.session.engine);
    Scheduler_failPendingPoints(&explorer.scheduler, "lost");
    assertJobs(ALL_JOBS, "");
}

TEST(viewsReportResolutionOfTheirPlot) {
    const PlotResolution *resolution = &explorer.scheduler.resolution;
    assertJobs(ALL_JOBS, FIRST_CURVE_TRACE);
    assertScreenContains("Throughput");
    assert_near(resolution->max / resolution->min, 2, 0.1);
    assert_between(resolution->stepCount, 20, 39);
    sendKeys("H");
    assertScreenContains("y: ");
    assert_int_equal(resolution->stepCount, GLYPH_SHADE_COUNT);
    sendKeys("H");
    KnobState_selectKnob(&explorer.knobState, KNOB_KERNEL);
    assertScreenContains("by Kernel");
    assert_int_equal(resolution->stepCount, 0);
}

TEST(heatmapCursorMeasuresItsCellInFull) {
    sendKeys("H");
    assertJobs(ALL_JOBS, FIRST_CURVE_TRACE);
    sendKeys("ll");
    assertJobs(ALL_JOBS, "H2!");
    sendKeys("hh");
    assertJobs(ALL_JOBS, "");
}

TEST(pinnedCurveConvergesUnlessKnobsChange) {
    assertJobs(ALL_JOBS, FIRST_CURVE_TRACE);
    sendKeys("pl");
    assertJobs(2, "P1! H1!");
    assert_true(explorer.baseline.hasPreliminaryResults);
    CellBuffer cellBuffer = CellBuffer_create(80, 24, explorer.glyphs);
    Frame_draw(&explorer, &cellBuffer);
    assertBufferContains(&cellBuffer, "of preliminary 102");
    assertBufferContains(&cellBuffer, "Dotted (preliminary)");
    CellBuffer_free(&cellBuffer);
    sendKeys("pp");
    assertJobs(ALL_JOBS, "F2 F3 F4!");
    assert_int_equal(explorer.baseline.results.count, 5);
    assert_false(explorer.baseline.hasPreliminaryResults);
}

TEST(pinningKeepsPendingTimelineJob) {
    sendKeys("T");
    explorer.session.measureOptions.recording = NULL; // the engine has its own copy of the options
    Explorer_scheduleMeasurements(&explorer);
    handleNextResult();
    sendKeys("p");
    Explorer_updateScheduler(&explorer);
    assert_true(explorer.isPinPending);
    assert_int_equal(Engine_getPendingCount(explorer.session.engine),
                     explorer.scheduler.pendingCount + 1);
}

TEST(lessonMeasuresNewResultsAtFullPrecision) {
    assertJobs(ALL_JOBS, FIRST_CURVE_TRACE);
    char path[] = "lesson-XXXXXX.txt";
    const int fd = mkstemps(path, strlen(".txt"));
    dprintf(fd, "title: Test\norder: 1\nclaim: Nothing is lost.\n"
                "experiment: --kernel red --warps 48 --conflict 0,1 --axis conflict\n"
                "figure: rate = most gops\nverdict: holds\nif: rate > 1\nbecause: {rate}.\n");
    close(fd);
    Error error = {0};
    LessonView_openLesson(&explorer, path, &error);
    unlink(path);
    assert_string_equal(error.message, "");
    explorer.session.measureOptions.recording = NULL; // the engine has its own copy of the options
    sendKeys("1");
    assertJobs(ALL_JOBS, "P0! P1! F0 F1!");

    // If a confidence interval contains the threshold, the claim is remeasured at precisionPct / 2.
    for (size_t i = 0; i < explorer.scheduler.results.count; i++)
        explorer.scheduler.results.items[i].gopsLow = 0.5;
    sendKeys("j");
    assertJobs(ALL_JOBS, "P0! P1! F0 F1!");
    assert_near(explorer.scheduler.pointStates[0].submittedRule.precisionPct,
                explorer.session.measureOptions.precisionPct / 2, 0);
}

static bool hasRecordedLabel(const CellBuffer *cellBuffer) {
    for (int i = 0; i + 2 < cellBuffer->width * cellBuffer->height; i++)
        if (cellBuffer->cells[i].glyph == L'R' && cellBuffer->cells[i + 1].glyph == L'E' &&
            cellBuffer->cells[i + 2].glyph == L'C')
            return true;
    return false;
}

TEST(replayViewsShowRecordedLabelAtAllSizes) {
    static const View *const views[] = {&CURVES_VIEW, &LANES_VIEW, &HEATMAP_VIEW};
    for (size_t viewIndex = 0; viewIndex < ARRAY_SIZE(views); viewIndex++) {
        Explorer_showView(&explorer, views[viewIndex]);
        Explorer_scheduleMeasurements(&explorer);
        while (explorer.scheduler.pendingCount)
            handleNextResult();
        for (int height = 1; height < 64; height += 1 + height / 16) {
            for (int width = 1; width < 210; width += 1 + width / 8) {
                explorer.knobState.showsAllKnobs = width % 2;
                explorer.dialog.kind = (DialogKind)((width + height) % (DIALOG_HELP + 1));
                CellBuffer cellBuffer = CellBuffer_create(width, height, explorer.glyphs);
                Frame_draw(&explorer, &cellBuffer);
                assert_true(width < 5 || hasRecordedLabel(&cellBuffer));
                CellBuffer_free(&cellBuffer);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(schedulerOrdersByDistanceAndCancelsOnRestart,
                                        setUpReplayExplorer, tearDownExplorer),
        cmocka_unit_test_setup_teardown(schedulerRefinesCursorThenCurveAtPlotResolution,
                                        setUpLiveExplorer, tearDownExplorer),
        cmocka_unit_test_setup_teardown(cursorStepReusesCurveExceptPreviewsAndDisturbedResults,
                                        setUpLiveExplorer, tearDownExplorer),
        cmocka_unit_test_setup_teardown(finerResolutionMeasuresOnlyImpreciseResults,
                                        setUpLiveExplorer, tearDownExplorer),
        cmocka_unit_test_setup_teardown(lostDeviceIsNotRetried, setUpLiveExplorer,
                                        tearDownExplorer),
        cmocka_unit_test_setup_teardown(viewsReportResolutionOfTheirPlot, setUpLiveExplorer,
                                        tearDownExplorer),
        cmocka_unit_test_setup_teardown(heatmapCursorMeasuresItsCellInFull, setUpLiveExplorer,
                                        tearDownExplorer),
        cmocka_unit_test_setup_teardown(pinnedCurveConvergesUnlessKnobsChange, setUpLiveExplorer,
                                        tearDownExplorer),
        cmocka_unit_test_setup_teardown(pinningKeepsPendingTimelineJob, setUpLiveExplorer,
                                        tearDownExplorer),
        cmocka_unit_test_setup_teardown(lessonMeasuresNewResultsAtFullPrecision, setUpLiveExplorer,
                                        tearDownExplorer),
        cmocka_unit_test_setup_teardown(noEffectReasonIsShownInFullAt80Columns, setUpReplayExplorer,
                                        tearDownExplorer),
        cmocka_unit_test_setup_teardown(choosingOtherAxisKnobSwapsHeatmapAxes, setUpReplayExplorer,
                                        tearDownExplorer),
        cmocka_unit_test_setup_teardown(kernelMenuKeepsEverySelectedFile, setUpReplayExplorer,
                                        tearDownExplorer),
        cmocka_unit_test_setup_teardown(replayViewsShowRecordedLabelAtAllSizes, setUpReplayExplorer,
                                        tearDownExplorer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
