// Draws the lesson view: the list of lessons, a claim with its prediction prompt, or the result.
#include <stdlib.h>
#include <string.h>

#include "lessons/format.h"
#include "lessons/kernel_excerpt.h"
#include "lessons/text.h"
#include "plot/charts.h"
#include "plot/legend.h"
#include "tui/views/lesson_controller.h"
#include "tui/views/view_table.h"
#include "util/memory.h"

enum { TEXT_MAX_WIDTH = 110, CHART_MIN_ROWS = 10, CHART_MAX_ROWS = 24 };

// Indexed by Outcome.
static const CellStyle OUTCOME_STYLES[] = {STYLE_SUCCESS, STYLE_ERROR, STYLE_WARNING, STYLE_BOLD};

static void drawLessonList(const LessonState *lessonState, Panel panel) {
    const ShortString score = LessonProgress_formatScore(LessonState_getProgress(lessonState));
    const Panel body =
        Panel_drawHeading(panel, "Lessons",
                          *score.text ? String_format("* started; this one: %s", score.text).text
                                      : "common claims about atomics, measured");
    const int lessonCount = (int)lessonState->catalog.lessonCount,
              topPadding = body.height > lessonCount;
    const int firstIndex =
        Int_clamp((int)lessonState->lessonIndex - body.height / 2, 0, lessonCount - body.height);
    for (int i = firstIndex; i < lessonCount; i++) {
        const Lesson *lesson = lessonState->catalog.lessons[i];
        const bool isSelected = (size_t)i == lessonState->lessonIndex;
        const int y = topPadding + i - firstIndex;
        if (isSelected)
            Panel_drawGlyph(body, 1, y, STYLE_ACCENT, panel.buffer->glyphs->pointer);
        const int x = Panel_drawText(body, 3, y, isSelected ? STYLE_SELECTED : STYLE_ACCENT, "%s",
                                     lesson->name.text);
        Panel_drawText(body, Int_max(x + 1, 23), y, isSelected ? STYLE_BOLD : STYLE_NORMAL, "%s",
                       lesson->title);
        if (lessonState->progresses[i].lesson)
            Panel_drawText(body, x, y, STYLE_SUCCESS, "*");
    }
}

static void copyRow(Panel row, const CellBuffer *sourceBuffer, int y) {
    for (int x = 0; x < sourceBuffer->width && y < sourceBuffer->height; x++) {
        const Cell cell = sourceBuffer->cells[y * sourceBuffer->width + x];
        Panel_drawGlyph(row, x, 0, cell.style, cell.glyph);
    }
}

// The functions that take `page` and `y` draw from row `y`, and return the next row.

static int drawParagraph(Panel page, int y, CellStyle style, const char *text) {
    const Rect column = {1, 0, Int_min(page.width - 2, TEXT_MAX_WIDTH), page.height};
    return text ? LessonText_draw(Panel_getSubpanel(page, column), y, style, text) : y;
}

static int drawQuestion(const LessonState *lessonState, Panel page, int y) {
    const Claim *claim = LessonState_getClaim(lessonState);
    y = drawParagraph(page, y + (claim->description != NULL), STYLE_NORMAL, claim->description) + 1;
    y = drawParagraph(page, y, STYLE_BOLD,
                      LessonState_getProgress(lessonState)->isPredicted[lessonState->claimIndex]
                          ? "What do you predict? Your first choice stays in the score."
                          : "What do you predict? Press its number.");
    for (size_t i = 0; i < ARRAY_SIZE(PREDICTION_LABELS); i++, y++)
        Panel_drawText(page, Panel_drawText(page, 3, y, STYLE_SELECTED, " %zu ", i + 1) + 1, y,
                       STYLE_NORMAL, "%s", PREDICTION_LABELS[i]);
    char *excerpt = KernelExcerpt_createForClaim(claim);
    y = drawParagraph(page, y + (excerpt != NULL), STYLE_NORMAL, excerpt);
    free(excerpt);
    y = drawParagraph(page, y + 1, STYLE_DIM, "Knob values:");
    for (size_t experimentIndex = 0; experimentIndex < claim->experimentCount; experimentIndex++)
        y = drawParagraph(page, y, STYLE_DIM, claim->experiments[experimentIndex].flags);
    return y;
}

static int drawChart(const Explorer *explorer, const ClaimEvaluation *evaluation,
                     size_t experimentIndex, Panel page, int y, int chartRows) {

    const ResultList *results = &evaluation->results[experimentIndex];
    if (!results->count)
        return y;
    Figure figure = Figure_create(
        results->items, results->count,
        Experiment_getPlotOptions(&evaluation->claim->experiments[experimentIndex],
                                  (PlotOptions){KNOB_NONE, explorer->scale,
                                                PlotColumn_find(explorer->options->plot), NULL}));
    const ShortString caption =
        String_format("%s: %s", figure.sourceLabel.text, figure.settingsLabel.text);
    // The legend is drawn directly under the heading, so that the screen's bottom edge does not
    // clip it.
    const int legendRows = Legend_draw(Panel_getRowsFrom(page, page.height), 0, &figure);
    chartRows = figure.kind == PLOT_BARS
                    ? (int)figure.series->resultCount + 1
                    : Int_clamp(chartRows - legendRows - 1, CHART_MIN_ROWS, CHART_MAX_ROWS);
    const Panel chart = Panel_getSubpanel(page, (Rect){0, y + legendRows, page.width, chartRows});
    Curves_draw(chart, &figure, &(PlotOverlay){0});
    if (legendRows) {
        copyRow(Panel_getRow(page, y), page.buffer, chart.y);
        Panel_fill(Panel_getRow(chart, 0), STYLE_NORMAL, L' ');
        Legend_draw(page, y + 1, &figure);
    }
    y = drawParagraph(page, y + legendRows + chartRows, STYLE_DIM, caption.text);
    Figure_free(&figure);
    return y;
}

static int drawPredictionMark(const LessonState *lessonState, Panel page, int y) {
    const LessonProgress *progress = LessonState_getProgress(lessonState);
    const Outcome prediction = progress->predictions[lessonState->claimIndex];
    if (prediction == PREDICTION_NONE)
        return y;
    ShortString text = Prediction_formatMark(prediction, &lessonState->evaluation);
    if (lessonState->claimIndex && lessonState->claimIndex + 1 == progress->lesson->claimCount)
        String_appendFormat(text.text, sizeof text.text, " Score: %s.",
                            LessonProgress_formatScore(progress).text);
    return drawParagraph(page, y, STYLE_BOLD, text.text);
}

static int drawAnswer(const ClaimEvaluation *evaluation, Panel page, int y) {
    LongString task = {""}, answer = {""};
    const LongString answerText = Lesson_expandPlaceholders(evaluation, evaluation->claim->answer);
    if (!*answerText.text)
        return drawParagraph(page, y, STYLE_WARNING, "This claim has no task with an answer.");
    String_appendFormat(task.text, sizeof task.text, "Try: %s",
                        Lesson_expandPlaceholders(evaluation, evaluation->claim->exercise).text);
    String_appendFormat(answer.text, sizeof answer.text, "Answer: %s", answerText.text);
    return drawParagraph(page, drawParagraph(page, y, STYLE_NORMAL, task.text), STYLE_NORMAL,
                         answer.text);
}

static int drawVerdict(const LessonState *lessonState, Panel page, int y) {
    const ClaimEvaluation *evaluation = &lessonState->evaluation;
    y = drawParagraph(page, y, OUTCOME_STYLES[evaluation->outcome],
                      Lesson_formatVerdict(evaluation).text);
    y = drawPredictionMark(lessonState, page, y);
    if (lessonState->showsAnswer)
        return drawAnswer(evaluation, page, y);
    y = drawParagraph(page, y, STYLE_NORMAL, Lesson_formatReason(evaluation).text);
    return drawParagraph(page, y, STYLE_NORMAL,
                         Lesson_expandPlaceholders(evaluation, evaluation->claim->note).text);
}

// The words that do not fit continue in the right half of the next rows.
static int drawValueRow(Panel page, int y, const char *text) {
    size_t length = strlen(text);
    if (1 + CellBuffer_getDisplayWidth(text) > page.width) {
        const char *lastSpace = memrchr(text, ' ', (size_t)page.width);
        length = lastSpace ? (size_t)(lastSpace - text) : length;
    }
    Panel_drawText(page, 1, y, STYLE_NORMAL, "%.*s", (int)length, text);
    return Panel_drawWrappedText(
        Panel_getSubpanel(page, (Rect){page.width / 2, 0, page.width, page.height}), y + 1,
        STYLE_NORMAL, text + length + strspn(text + length, " "));
}

static int drawResult(const Explorer *explorer, const LessonState *lessonState, Panel page, int y) {
    const Claim *claim = LessonState_getClaim(lessonState);
    const bool isEvaluated = lessonState->step == LESSON_STEP_RESULT;
    y = isEvaluated ? drawVerdict(lessonState, page, y)
                    : drawParagraph(page, y, STYLE_WARNING, "Measuring...");
    // Every chart has the height that remains on the first page.
    const int chartRows = lessonState->pageRows - y;
    for (size_t experimentIndex = 0; experimentIndex < claim->experimentCount; experimentIndex++)
        y = drawChart(explorer, &lessonState->evaluation, experimentIndex, page, y, chartRows);
    if (!isEvaluated || !claim->namedValueCount)
        return y;
    Panel_drawHeading(Panel_getRowsFrom(page, y++), "Measurements",
                      "with 95 % confidence intervals");
    for (size_t i = 0; i < claim->namedValueCount; i++)
        y = drawValueRow(
            page, y,
            Lesson_formatValueRow(&lessonState->evaluation, i, explorer->glyphs->plusMinus).text);
    return y;
}

static void drawClaim(const Explorer *explorer, LessonState *lessonState, Panel panel) {
    const Lesson *lesson = LessonState_getLesson(lessonState);
    const Claim *claim = LessonState_getClaim(lessonState);
    const int pageRows = lessonState->pageRows = Int_max(0, panel.height - 1);
    CellBuffer cellBuffer = CellBuffer_create(panel.width, PAGE_MAX_ROWS, explorer->glyphs);
    const Panel page = CellBuffer_getPanel(&cellBuffer);
    const bool isPredictionStep = lessonState->step == LESSON_STEP_PREDICT;
    int rowCount = drawParagraph(page, isPredictionStep, STYLE_BOLD, claim->text);
    rowCount = isPredictionStep ? drawQuestion(lessonState, page, rowCount)
                                : drawResult(explorer, lessonState, page, rowCount);
    rowCount = Int_min(rowCount, PAGE_MAX_ROWS);

    lessonState->scrollOffset = Int_clamp(lessonState->scrollOffset, 0, rowCount - pageRows);
    const ShortString title =
        String_format("%s: %s", lesson->name.text,
                      Lesson_formatClaimHeading(lesson, lessonState->claimIndex).text);
    const int rowsBelow = rowCount - pageRows - lessonState->scrollOffset;
    const ShortString scrollHint = String_format("%s %d more line%s", explorer->glyphs->upDownKeys,
                                                 rowsBelow, rowsBelow == 1 ? "" : "s");
    const Panel body = Panel_drawHeading(panel, title.text, rowsBelow > 0 ? scrollHint.text : "");
    for (int y = 0; y < pageRows; y++)
        copyRow(Panel_getRow(body, y), &cellBuffer, lessonState->scrollOffset + y);
    CellBuffer_free(&cellBuffer);
}

static void drawView(Explorer *explorer, void *state, Panel panel) {
    LessonState *lessonState = state;
    LessonController_updateEvaluation(explorer, lessonState);
    if (lessonState->step == LESSON_STEP_LIST)
        drawLessonList(lessonState, panel);
    else
        drawClaim(explorer, lessonState, panel);
}

static const KeyHint *getKeyHints(const void *state) {
    static const KeyHint listHints[] = {{"j/k", "choose"},
                                        {"Enter", "start"},
                                        {"s", "save report"},
                                        {"Esc", "curves"},
                                        {NULL, NULL}};
    static const KeyHint singleClaimHints[] = {
        {"1-3", "predict"}, {"Enter", "skip"}, {"Esc", "lessons"}, {NULL, NULL}};
    static const KeyHint predictHints[] = {{"1-3", "predict"},
                                           {"Enter", "skip"},
                                           {"h/l", "other claims"},
                                           {"Esc", "lessons"},
                                           {NULL, NULL}};
    static const KeyHint measureHints[] = {{"Esc", "lessons"}, {NULL, NULL}};
    static const KeyHint lastResultHints[] = {{"Enter", "try the knobs"},
                                              {"s", "save report"},
                                              {"j/k", "scroll"},
                                              {"a", "answer"},
                                              {"r", "again"},
                                              {"Esc", "lessons"},
                                              {NULL, NULL}};
    static const KeyHint resultHints[] = {{"Enter", "try the knobs"},
                                          {"n", "next claim"},
                                          {"j/k", "scroll"},
                                          {"Esc", "lessons"},
                                          {"a", "answer"},
                                          {"r", "again"},
                                          {NULL, NULL}};
    const LessonState *lessonState = state;
    const size_t claimCount = LessonState_getLesson(lessonState)->claimCount;
    switch (lessonState->step) {
    case LESSON_STEP_LIST: return listHints;
    case LESSON_STEP_PREDICT: return claimCount == 1 ? singleClaimHints : predictHints;
    case LESSON_STEP_MEASURE: return measureHints;
    case LESSON_STEP_RESULT: break;
    }
    return lessonState->claimIndex + 1 == claimCount ? lastResultHints : resultHints;
}

bool LessonView_openLesson(Explorer *explorer, const char *nameOrPath, Error *error) {
    if (!LessonState_openLesson(Explorer_getViewState(explorer, &LESSON_VIEW), nameOrPath,
                                explorer->options->measureOptions.backend, error))
        return false;
    Explorer_showView(explorer, &LESSON_VIEW);
    return true;
}

static bool handleGlobalAction(Explorer *explorer, void *state, Action action) {
    LessonState *lessonState = state;
    if (action == ACTION_QUIT && lessonState->hasUnsavedPrediction) {
        lessonState->hasUnsavedPrediction = false;
        Explorer_showMessage(
            explorer, STYLE_WARNING,
            "Your predictions are not saved. q quits; s in the lessons saves them.");
        return true;
    }
    if (action == ACTION_ANSWER)
        LessonController_showAnswerHint(explorer, state);
    if (action != ACTION_LESSONS)
        return action == ACTION_ANSWER;
    Error error;
    if (LessonState_loadCatalog(state, &error))
        Explorer_showView(explorer, &LESSON_VIEW);
    else
        Explorer_showMessage(explorer, STYLE_ERROR, "%s", error.message);
    return true;
}

static void *createState(void) {
    return Memory_allocZeroed(1, sizeof(LessonState));
}

static void freeState(void *state) {
    LessonState *lessonState = state;
    ClaimEvaluation_free(&lessonState->evaluation);
    for (size_t i = 0; i < lessonState->catalog.lessonCount; i++)
        LessonProgress_free(&lessonState->progresses[i]);
    free(lessonState->progresses);
    Catalog_free(&lessonState->catalog);
    free(lessonState);
}

const View LESSON_VIEW = {
    .chrome = CHROME_NONE,
    .hidesKnobs = true,
    .isSkippedInCycle = true,
    .createState = createState,
    .freeState = freeState,
    .draw = drawView,
    .getKeyHints = getKeyHints,
    .handleKey = LessonController_handleKey,
    .handleGlobalAction = handleGlobalAction,
    .scheduleMeasurements = LessonController_scheduleMeasurements,
};
