// Tests the text of whole frames at 80x24: nothing is truncated, and menus and help pages work.
#include <locale.h>

#include "tests/unit/result_fixtures.h"
#include "tui/backend_switch.h"
#include "tui/frontend.h"
#include "tui/glossary.h"
#include "tui/views/view_table.h"

enum { WIDTH = 80, HEIGHT = 24, MAX_SCREEN_BYTES = 4 * WIDTH * HEIGHT };

static Explorer explorer;
static char screenText[MAX_SCREEN_BYTES];

// Opens the bundled H100 recording as the fallback for a missing GPU, so that the fallback banner
// occupies one screen row.
static int setUpExplorer(__attribute__((unused)) void **state) {
    static Options options = {.axis = KNOB_NONE, .replayPath = "h100", .glyphs = "braille"};
    options.files = &testFiles;
    Error error;
    if (!Explorer_init(&explorer, &options, VIEWS, ARRAY_SIZE(VIEWS), &error) ||
        !Session_open(&explorer.session, &options, &error) ||
        !Session_waitForDevice(&explorer.session, &error) ||
        !BackendSwitch_handleReady(&explorer, &error))
        fail_msg("%s", error.message);
    strcpy(explorer.banner, "no NVIDIA driver (libcuda.so.1 cannot be loaded)");
    return 0;
}

static int tearDownExplorer(__attribute__((unused)) void **state) {
    Explorer_free(&explorer);
    return 0;
}

static void waitForResults(void) {
    if (explorer.needsMeasurement)
        Explorer_scheduleMeasurements(&explorer);
    for (Event event; explorer.scheduler.pendingCount;)
        if (Engine_waitForEvent(explorer.session.engine, &event) == EVENT_RESULT)
            Scheduler_handleResult(&explorer.scheduler, explorer.session.engine, &event);
}

// Prints `screenText` separately, because cmocka would truncate a failure message of that length.
static void failWithScreen(const char *message) {
    fputs(screenText, stderr);
    fail_msg("%s", message);
}

// Sets `screenText`, and fails if any text is truncated.
static void drawScreen(void) {
    CellBuffer cellBuffer = CellBuffer_create(WIDTH, HEIGHT, explorer.glyphs);
    Frame_draw(&explorer, &cellBuffer);
    FILE *stream = fmemopen(screenText, sizeof screenText, "w");
    CellBuffer_print(&cellBuffer, stream);
    fclose(stream);
    CellBuffer_free(&cellBuffer);
    if (strstr(screenText, "…"))
        failWithScreen("text is truncated");
}

static void sendKeys(const char *keys) {
    for (; *keys; keys++)
        Actions_handleInput(&explorer, (InputEvent){.key = *keys});
    waitForResults();
    drawScreen();
}

// Copies the printable ASCII characters of `text`, which drops line breaks, spaces and borders.
static void copyGraphicCharacters(char *destination, const char *text) {
    for (; *text; text++)
        if (*text > ' ' && *text <= '~')
            *destination++ = *text;
    *destination = '\0';
}

static void assertShowsWrappedText(const char *expectedText) {
    char screenCharacters[MAX_SCREEN_BYTES], expectedCharacters[MAX_SCREEN_BYTES];
    copyGraphicCharacters(screenCharacters, screenText);
    copyGraphicCharacters(expectedCharacters, expectedText);
    if (!strstr(screenCharacters, expectedCharacters))
        failWithScreen(String_format("missing text: %s", expectedText).text);
}

static Result *getCursorResult(void) {
    const Result *result = Scheduler_findResult(&explorer.scheduler, &explorer.knobState.cursor);
    assert_non_null(result);
    return &explorer.scheduler.results.items[result - explorer.scheduler.results.items];
}

// Shows `result` beside two other kernels at the same knob values.
static void showResult(const Result *result) {
    const Point *point = &result->point;
    const ScheduledPoint scheduledPoints[] = {
        {Point_copyWithNumber(*point, KNOB_KERNEL,
                              point->kernel == KERNEL_RED ? KERNEL_CAS : KERNEL_RED),
         0},
        {Point_copyWithNumber(*point, KNOB_KERNEL,
                              point->kernel == KERNEL_ATOM ? KERNEL_CAS : KERNEL_ATOM),
         0},
        {*point, 0}};
    explorer.knobState.cursor = *point;
    explorer.needsMeasurement = false;
    Scheduler_start(&explorer.scheduler, explorer.session.engine, scheduledPoints,
                    ARRAY_SIZE(scheduledPoints), KNOB_CONFLICT);
    waitForResults();
    // A point can have several rows, of which a replay returns one.
    Result *cursorResult = getCursorResult();
    Result_free(cursorResult);
    *cursorResult = Result_copy(result);
    drawScreen();
}

TEST(firstScreenNamesCudaCallAndIncorrectKernel) {
    sendKeys("");
    assert_contains(screenText, "┌─ GPU threads call atomicAdd on u32 values in global memory ─");
    assert_contains(screenText, "old = atomicAdd(p, v)");
    assert_contains(screenText, "exact, but NOT ATOMIC");
    assert_null(strstr(screenText, "INCORRECT"));
    sendKeys("1\r");
    assert_contains(screenText, "INCORRECT: LOST");
    assert_contains(screenText, "old = atomicAdd(p, v)");
}

// Returns a key for the text layout of `result`. Results with equal keys differ only in knob values
// and digits, so their text wraps in the same way.
static char *createLayoutKey(const Result *result) {
    char key[1024];
    snprintf(key, sizeof key, "%c %s %s %s", 'A' + (int)result->point.kernel, result->note,
             result->explanation, Result_formatVerifyStatus(result).text);
    for (char *digit = key; (digit = strpbrk(digit, "123456789"));)
        *digit = '0';
    return Memory_duplicateString(key);
}

TEST(everyRecordedResultIsShownInFull) {
    const ResultList *recording = &explorer.session.recording;
    char **keys = (char **)Memory_allocZeroed(recording->count, sizeof *keys);
    size_t keyCount = 0;
    for (size_t i = 0; i < recording->count; i++) {
        const Result *result = &recording->items[i];
        char *key = createLayoutKey(result);
        if (String_findIndex(key, (const char *const *)keys, keyCount) < keyCount) {
            free(key);
            continue;
        }
        keys[keyCount++] = key;
        showResult(result);
        assertShowsWrappedText(result->note);
        assertShowsWrappedText(result->explanation);
        assertShowsWrappedText(Result_formatVerifyStatus(result).text);
    }
    assert_true(keyCount > 100);
    while (keyCount)
        free(keys[--keyCount]);
    free((void *)keys);
}

TEST(noteReplacesWhyLineIfBothDoNotFit) {
    Result result = explorer.session.recording.items[0];
    memset(result.note, 'n', sizeof result.note - 1);
    memset(result.explanation, 'e', sizeof result.explanation - 1);
    memset(explorer.hint, 'h', 200); // occupies three rows
    showResult(&result);
    assertShowsWrappedText(result.note);
    assert_null(strstr(screenText, "Why:"));
}

TEST(liveNotesAndFieldsAreShownInFull) {
    static const char *const notes[] = {
        "256 updates per thread", "256 updates per thread; only within 1.5% in the time allowed",
        "red has no such form: an atom with its result unused stands in; the loop around the "
        "update is unoptimized too; the clock moved between 1856 and 1929 MHz: warming up or "
        "throttling; only within 2.3%"};
    sendKeys("1\rp\t\t");
    for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
        Result *result = getCursorResult();
        snprintf(result->note, sizeof result->note, "%s", notes[i]);
        strcpy(result->explanation, "L2-bound: 4 sectors per warp at 82 G sectors/s allows 658 "
                                    "Gop/s, and one contended address allows 137 Gop/s.");
        result->disturbedCount = 12;
        result->determinism = DETERMINISM_NONREPRODUCIBLE;
        drawScreen();
        assertShowsWrappedText(notes[i]);
        assertShowsWrappedText(result->explanation);
        assertShowsWrappedText("12 disturbed runs differ");
    }
}

TEST(everyKnobDescriptionAndMenuIsShownInFull) {
    for (KnobId knob = KNOB_TARGETS; knob < KNOB_INDICES; knob++) {
        sendKeys("d");
        KnobState_selectKnob(&explorer.knobState, knob);
        for (int i = 0; i < 2; i++) {
            explorer.needsMeasurement = true;
            sendKeys("m");
            if (!KnobState_getNoEffectReason(&explorer.knobState, knob))
                assertShowsWrappedText(Knob_get(knob)->helpText);
        }
        sendKeys("\r");
        sendKeys("\033x");
        sendKeys("\033");
    }
}

TEST(knobTableHasOneTitledColumnPerGroup) {
    sendKeys("m");
    assertShowsWrappedText("Main Addresses Launch Atomic Metric, tuning "
                           "conflict 0 targets 1 lanes 32 op add metric throughput");
}

TEST(twoSeriesShowTheirRatio) {
    sendKeys("Kplain \r");
    assert_contains(screenText, "red / atom: ");
}

TEST(typingFiltersMenu) {
    sendKeys("Kwar");
    assert_contains(screenText, "Filter: war");
    assert_contains(screenText, "warp aggregation");
    assert_null(strstr(screenText, "spin lock"));
    sendKeys("zz\r"); // Enter does nothing without a match
    assert_contains(screenText, "No match");
    sendKeys("\025lock\r"); // "k" extends the filter, and the exact match "lock" outranks "block"
    assert_int_equal(explorer.knobState.cursor.kernel, KERNEL_LOCK);
    sendKeys("Kcas peek \r");
    assert_int_equal(explorer.knobState.sweep.values[KNOB_KERNEL].count, 3);
}

TEST(menuKeepsNavigationKeysWhileFilterIsEmpty) {
    sendKeys("Kjjk\r");
    assert_int_equal(explorer.knobState.cursor.kernel, KERNEL_ATOM);
    sendKeys("Kq");
    assert_int_equal(explorer.dialog.kind, DIALOG_NONE);
    assert_false(explorer.shouldQuit);
}

TEST(helpExplainsOnlyTermsOnScreen) {
    sendKeys("");
    sendKeys("?");
    assertShowsWrappedText("Conflict percent of updates");
    assertShowsWrappedText("plain a non-atomic update");
    assertShowsWrappedText("sector 32 bytes");
    assert_null(strstr(screenText, "SASS"));
    sendKeys("?");
    assert_contains(screenText, "pin the curves");
    for (size_t i = 0; i < GLOSSARY_ENTRY_COUNT; i++) {
        assert_between((int)strlen(GLOSSARY[i].term), 1, GLOSSARY_TERM_WIDTH);
        assert_between((int)strlen(GLOSSARY[i].definition), 1, WIDTH - GLOSSARY_TERM_WIDTH - 2);
    }
}

TEST(pinnedRatioIncludesClockDrift) {
    sendKeys("");
    sendKeys("p");
    assert_null(strstr(screenText, "SM clock"));
    explorer.baseline.results.items[0].clockMhz = 1000;
    getCursorResult()->clockMhz = 2000;
    drawScreen();
    assertShowsWrappedText("the SM clock moved between 1000 and 2000 MHz");
    const char *ratioText = strstr(screenText, "1.00× ±");
    assert_non_null(ratioText);
    assert_true(strtod(ratioText + strlen("1.00× ±"), NULL) >= 25);
}

TEST(kernelPromptListsEveryKernel) {
    KnobState_selectKnob(&explorer.knobState, KNOB_KERNEL);
    explorer.needsMeasurement = true;
    sendKeys("=");
    const Knob *knob = Knob_get(KNOB_KERNEL);
    char expectedText[1024] = "FILE.cu";
    for (size_t i = 0; i < knob->valueNameCount; i++)
        String_appendFormat(expectedText, sizeof expectedText, ", %s",
                            Knob_getChoiceName(KNOB_KERNEL, (unsigned)i));
    assertShowsWrappedText(expectedText);
}

TEST(sliderShowsCountOfListThatWouldBeTruncated) {
    sendKeys("=0,1,10\r");
    assert_contains(screenText, "(list: 0,1,10)");
    sendKeys("=0:100:0.5\r");
    assert_contains(screenText, "(list of 201 values)");
}

TEST(modelLegendNamesDotsOnlyInThroughputPlot) {
    sendKeys("M");
    assert_contains(screenText, "Bold dots: model estimate");
    sendKeys("Plost\r");
    assert_contains(screenText, "Lost updates, %");
    assert_null(strstr(screenText, "Bold dots"));
    assert_contains(screenText, "Model estimate (");
    assert_contains(screenText, " Gop/s here)");
}

TEST(lessonMeasurementsAreShownInFull) {
    Error error = {0};
    LessonView_openLesson(&explorer, "exch-vs-store", &error);
    assert_string_equal(error.message, "");
    sendKeys("\r");
    Actions_handleInput(&explorer, (InputEvent){.key = INPUT_END});
    drawScreen();
    assertShowsWrappedText("= 100 * store_random_huge / store_random_medium");
}

#define EXPLORER_TEST(name) cmocka_unit_test_setup_teardown(name, setUpExplorer, tearDownExplorer)

int main(void) {
    enum { SKIP_EXIT_CODE = 77 };
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        return SKIP_EXIT_CODE;
    const struct CMUnitTest tests[] = {
        EXPLORER_TEST(firstScreenNamesCudaCallAndIncorrectKernel),
        EXPLORER_TEST(everyRecordedResultIsShownInFull),
        EXPLORER_TEST(noteReplacesWhyLineIfBothDoNotFit),
        EXPLORER_TEST(liveNotesAndFieldsAreShownInFull),
        EXPLORER_TEST(everyKnobDescriptionAndMenuIsShownInFull),
        EXPLORER_TEST(knobTableHasOneTitledColumnPerGroup),
        EXPLORER_TEST(twoSeriesShowTheirRatio),
        EXPLORER_TEST(typingFiltersMenu),
        EXPLORER_TEST(menuKeepsNavigationKeysWhileFilterIsEmpty),
        EXPLORER_TEST(helpExplainsOnlyTermsOnScreen),
        EXPLORER_TEST(pinnedRatioIncludesClockDrift),
        EXPLORER_TEST(kernelPromptListsEveryKernel),
        EXPLORER_TEST(sliderShowsCountOfListThatWouldBeTruncated),
        EXPLORER_TEST(modelLegendNamesDotsOnlyInThroughputPlot),
        EXPLORER_TEST(lessonMeasurementsAreShownInFull),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
