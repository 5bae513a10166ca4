// Tests the explorer's layout, key map, knob state, file watcher and baseline, with no engine.
#include <unistd.h>

#include "tests/unit/knob_state_fixtures.h"
#include "tui/frontend.h"
#include "tui/layout.h"

static void assertDisjointAndInBounds(const Rect *regions, size_t regionCount, int width,
                                      int height) {
    for (size_t i = 0; i < regionCount; i++) {
        const Rect a = regions[i];
        assert_true(a.x >= 0 && a.y >= 0 && a.width >= 0 && a.height >= 0);
        assert_true(a.x + a.width <= width && a.y + a.height <= height);
        for (size_t j = 0; j < i; j++) {
            const Rect b = regions[j];
            assert_true(Int_max(a.x, b.x) >= Int_min(a.x + a.width, b.x + b.width) ||
                        Int_max(a.y, b.y) >= Int_min(a.y + a.height, b.y + b.height));
        }
    }
}

TEST(layoutRegionsAreDisjointAndInBounds) {
    static const PreferredHeights preferredHeights[] = {{0},
                                                        {0, 3, 3, 0, 2, 0, 0, 0, 0},
                                                        {1, 10, 12, 1, 2, 3, 2, 2, 0},
                                                        {1, 10, 12, 1, 5, 3, 2, 2, 3}};
    for (int height = 1; height <= 70; height++) {
        for (int width = 1; width <= 220; width += 3) {
            for (size_t i = 0; i < ARRAY_SIZE(preferredHeights); i++) {
                const ScreenLayout screenLayout =
                    ScreenLayout_compute(width, height, preferredHeights[i]);
                assertDisjointAndInBounds(
                    (Rect[]){screenLayout.header, screenLayout.banner, screenLayout.knobs,
                             screenLayout.body, screenLayout.cursorPanel, screenLayout.legend,
                             screenLayout.explanation, screenLayout.hint, screenLayout.footer,
                             screenLayout.noEffectNote, screenLayout.seriesRatio},
                    11, width, height);
                assert_int_equal(screenLayout.header.height, 1);
                assert_int_equal(screenLayout.banner.height,
                                 preferredHeights[i].banner && height > 1);
                const PlotLayout plotLayout = PlotLayout_compute(width, height, 1 + 7 * (int)i);
                assertDisjointAndInBounds(
                    (Rect[]){plotLayout.curves, plotLayout.histograms, plotLayout.lanes}, 3, width,
                    height);
            }
        }
    }
}

TEST(hintHasPriorityOverExplanation) {
    const PreferredHeights heights = {.knobs = 5, .cursorPanel = 5, .explanation = 2, .hint = 3};
    for (int height = 1; height <= 40; height++) {
        const ScreenLayout layout = ScreenLayout_compute(80, height, heights);
        assert_true(layout.explanation.height == 0 || layout.hint.height == heights.hint);
    }
}

TEST(resultNoteHasPriorityOverBodyAndWhyLine) {
    PreferredHeights heights = {
        .banner = 2, .knobs = 4, .cursorPanel = 5, .explanation = 6, .resultNote = 3};
    const ScreenLayout layout = ScreenLayout_compute(80, 24, heights);
    assert_int_equal(layout.explanation.height, 6);
    assert_int_equal(layout.body.height, MIN_PLOT_ROWS);
    assert_int_equal(ScreenLayout_compute(80, 23, heights).explanation.height, 3);
    assert_int_equal(ScreenLayout_compute(80, 21, heights).body.height, MIN_PLOT_ROWS);
    heights.resultNote = 0;
    assert_int_equal(ScreenLayout_compute(80, 24, heights).explanation.height, 0);
}

TEST(keyBindingsAreUniqueAndFitHelpColumns) {
    for (Action action = 0; action < ACTION_COUNT; action++) {
        const KeyBinding *binding = Keymap_getBinding(action);
        assert_between((int)strlen(binding->keyNames), 1, 9);
        assert_between((int)strlen(binding->helpText), 1, 28);
        for (size_t i = 0; i < ARRAY_SIZE(binding->keyCodes) && binding->keyCodes[i]; i++)
            assert_int_equal(Keymap_findAction(binding->keyCodes[i]), action);
    }
}

TEST(customValueIsStepUntilCursorMoves) {
    KnobState knobState = createDefaultKnobState();
    Error error;
    assert_false(KnobState_stepCursor(&knobState, KNOB_CONFLICT, -1));
    assert_true(KnobState_parseValues(&knobState, KNOB_CONFLICT, "0.7%", NULL, &error));
    assert_true(KnobState_stepCursor(&knobState, KNOB_CONFLICT, 1));
    assert_near(knobState.cursor.conflict, 1, 0);
    assert_true(KnobState_stepCursor(&knobState, KNOB_CONFLICT, -1));
    assert_near(knobState.cursor.conflict, 0.5, 0);
    assert_true(KnobState_parseValues(&knobState, KNOB_WARPS, "50%", NULL, &error));
    assert_false(KnobState_parseValues(&knobState, KNOB_WARPS, "49", NULL, &error));
    assert_contains(error.message, "1..48");
    assert_near(knobState.cursor.warps, 24, 0);
    assert_false(KnobState_parseValues(&knobState, KNOB_STRIDE, "1:4096", NULL, &error));
    KnobState_free(&knobState);
}

TEST(valueListsCreateSeriesUpToLimit) {
    KnobState knobState = createDefaultKnobState();
    Point series[MAX_SERIES];
    assert_true(KnobState_parseValues(&knobState, KNOB_STRIDE, "1,8", NULL, &(Error){0}));
    assert_int_equal(KnobState_listSeriesPoints(&knobState, series), 6);
    KnobState_focusNextSeries(&knobState, -1);
    assert_string_equal(Point_format(&knobState.cursor).text, "plain warps=48 stride=8");
    assert_true(KnobState_parseValues(&knobState, KNOB_TARGETS, "all", NULL, &(Error){0}));
    assert_int_equal(KnobState_listSeriesPoints(&knobState, series), 6);
    KnobState_selectKnob(&knobState, KNOB_STRIDE);
    assert_int_equal(KnobState_listSeriesPoints(&knobState, series), 3);
    KnobState_free(&knobState);
}

TEST(inactiveKnobCannotStepOrBecomeAxis) {
    KnobState knobState = createDefaultKnobState();
    KnobState_selectKnob(&knobState, KNOB_PROBE);
    assert_int_equal(knobState.axis, KNOB_CONFLICT);
    assert_false(KnobState_stepCursor(&knobState, KNOB_PROBE, 1));
    assert_true(KnobState_stepCursor(&knobState, KNOB_METRIC, 1));
    assert_int_equal(knobState.axis, KNOB_PROBE);
    KnobState_free(&knobState);
}

TEST(knobHasNoEffectOnlyIfNoSeriesIsAffected) {
    KnobState knobState = createDefaultKnobState();
    assert_string_equal(KnobState_getNoEffectReason(&knobState, KNOB_COPIES), "with this kernel");
    KnobState_selectKnob(&knobState, KNOB_TARGETS);
    assert_string_equal(KnobState_getNoEffectReason(&knobState, KNOB_TARGETS), "at --conflict 0");
    setKnobValues(&knobState, KNOB_CONFLICT, "0,100");
    assert_null(KnobState_getNoEffectReason(&knobState, KNOB_TARGETS));
    setKnobValues(&knobState, KNOB_KERNEL, "red,replicate");
    assert_null(KnobState_getNoEffectReason(&knobState, KNOB_COPIES));
    setKnobValues(&knobState, KNOB_KERNEL, "red");
    assert_non_null(KnobState_getNoEffectReason(&knobState, KNOB_COPIES));
    KnobState_selectKnob(&knobState, KNOB_KERNEL); // plots a bar for every kernel
    assert_null(KnobState_getNoEffectReason(&knobState, KNOB_COPIES));
    KnobState_free(&knobState);
}

// The files do not exist when they are added.
TEST(fileWatcherDetectsChangeToEveryKernelFile) {
    enum { KERNEL_FILE_COUNT = 100 };
    char directory[] = "watched-XXXXXX";
    assert_non_null(mkdtemp(directory));
    InputFilePool files = {0};
    ValueList kernels = {0};
    for (int i = 0; i < KERNEL_FILE_COUNT; i++)
        ValueList_append(
            &kernels,
            (KnobValue){KERNEL_FILE,
                        InputFilePool_add(&files, String_format("%s/%d.cu", directory, i).text)});
    FileWatcher watcher = FileWatcher_create();
    assert_true(FileWatcher_addKernels(&watcher, &kernels, &(Error){0}));
    for (size_t i = 0; i < kernels.count; i++) {
        assert_false(FileWatcher_readChanges(&watcher));
        FILE *file = fopen(kernels.items[i].file->path, "w");
        assert_true(file && fclose(file) == 0);
        assert_true(FileWatcher_readChanges(&watcher));
        unlink(kernels.items[i].file->path);
    }
    rmdir(directory);
    Error error;
    kernels.items[0].file = InputFilePool_add(&files, String_format("%s/new.cu", directory).text);
    assert_false(FileWatcher_addKernels(&watcher, &kernels, &error));
    assert_contains(error.message, "new.cu for changes");
    FileWatcher_free(&watcher);
    ValueList_free(&kernels);
    InputFilePool_free(&files);
}

TEST(pinnedBaselineIgnoresUnsweptKnobs) {
    ResultList pinnedResults = {0}, currentResults = {0};
    addTestResult(&pinnedResults, "conflict=0", 600);
    addTestResult(&pinnedResults, "conflict=1", 100);
    Baseline baseline = {0};
    Baseline_pinResults(&baseline, pinnedResults);
    assert_near(Baseline_findResult(&baseline,
                                    addTestResult(&currentResults, "conflict=1 stride=8", 1),
                                    KNOB_STRIDE)
                    ->gops,
                100, 0);
    assert_null(Baseline_findResult(&baseline, addTestResult(&currentResults, "conflict=2", 1),
                                    KNOB_CONFLICT));
    assert_null(Baseline_findResult(&baseline, addTestResult(&currentResults, "metric=latency", 1),
                                    KNOB_CONFLICT));
    assert_false(Baseline_hasAxis(&baseline, KNOB_STRIDE));
    assert_contains(Baseline_formatLabel(&baseline, &currentResults.items->point, &GPU_B).text,
                    "on GPU A at stride=1");
    Baseline_free(&baseline);
    ResultList_free(&currentResults);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layoutRegionsAreDisjointAndInBounds),
        cmocka_unit_test(hintHasPriorityOverExplanation),
        cmocka_unit_test(resultNoteHasPriorityOverBodyAndWhyLine),
        cmocka_unit_test(keyBindingsAreUniqueAndFitHelpColumns),
        cmocka_unit_test(customValueIsStepUntilCursorMoves),
        cmocka_unit_test(valueListsCreateSeriesUpToLimit),
        cmocka_unit_test(inactiveKnobCannotStepOrBecomeAxis),
        cmocka_unit_test(knobHasNoEffectOnlyIfNoSeriesIsAffected),
        cmocka_unit_test(fileWatcherDetectsChangeToEveryKernelFile),
        cmocka_unit_test(pinnedBaselineIgnoresUnsweptKnobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
