#include "tui/widgets/chrome.h"

#include <math.h>
#include <string.h>

#include "codegen/kernel_source.h"
#include "plot/figure.h"
#include "plot/kernel_label.h"
#include "results/clock_drift.h"
#include "results/stats.h"

enum {
    LABEL_COLUMN = 5,
    MEDIAN_WIDTH = 4,
    INTERVAL_WIDTH = 5,
    GAP_WIDTH = 2,
    RATIO_WIDTH = 22,
    MAX_FIELD_COUNT = 8,
    MIN_HEIGHT_FOR_POINT_HEADING = 25,
    MIN_MEASUREMENT_WIDTH = 42 // the median, its interval and an INCORRECT status
};

// The SM clock drift is shown beside a ratio only if it exceeds this fraction.
static const double MIN_REPORTED_DRIFT = 0.01;

// This prefix is omitted if the status fits in the row only without it. The row still shows
// INCORRECT_MARKER.
static const char INCORRECT_PREFIX[] = "INCORRECT: ";

static RateUnit getDisplayUnit(const Result *result) {
    return result->point.metric == METRIC_LATENCY ? (RateUnit){Figure_getUnit(METRIC_LATENCY), 1}
                                                  : RateUnit_select(result->gops);
}

// Formats the median of `result` in `unit`.
static ShortString formatMedian(const Result *result, RateUnit unit) {
    return String_formatNumber(Result_getEstimate(result).median / unit.gops);
}

static ShortString formatConfidenceInterval(const Glyphs *glyphs, Estimate estimate) {
    const ShortString halfWidth = Figure_formatHalfWidth(estimate);
    return String_format("%s%s%s", glyphs->plusMinus, halfWidth.text, *halfWidth.text ? "%" : "?");
}

// The text fields that follow a median. They wrap to further rows; a field is never split.
typedef struct {
    struct {
        CellStyle style;
        ShortString label;
    } items[MAX_FIELD_COUNT];
    int itemCount;
} FieldList;

static void addField(FieldList *fields, CellStyle style, ShortString label) {
    fields->items[fields->itemCount].style = style;
    fields->items[fields->itemCount++].label = label;
}

static void addRatioFields(Explorer *explorer, FieldList *fields, const Result *result) {
    Baseline *baseline = &explorer->baseline;
    if (!baseline->results.count)
        return;
    const Result *baselineResult = Baseline_findResult(baseline, result, explorer->knobState.axis);
    if (!baselineResult) {
        addField(fields, STYLE_DIM,
                 String_format("not %s", baseline->fileName ? "recorded" : "pinned"));
        return;
    }
    const ClockDrift drift = ClockDrift_computeForRatio(result, baselineResult);
    const Estimate ratio = ClockDrift_widenInterval(
        drift, Stats_estimateRatio(Result_getEstimate(result), Result_getEstimate(baselineResult)));
    addField(fields, STYLE_BOLD,
             String_format("%s%s %s of %s%s", String_formatNumber(ratio.median).text,
                           explorer->glyphs->times,
                           formatConfidenceInterval(explorer->glyphs, ratio).text,
                           baselineResult->isPreview ? "preliminary " : "",
                           formatMedian(baselineResult, getDisplayUnit(result)).text));
    if (drift.highFactor / drift.lowFactor > 1 + MIN_REPORTED_DRIFT)
        addField(fields, STYLE_WARNING, ClockDrift_format(drift));
}

// Returns false for a user's kernel file, to avoid reading it on every frame. A data race in such a
// file is reported only as lost updates.
static bool isRacyBuiltinKernel(const Point *point) {
    KernelSource kernel;
    if (point->kernel == KERNEL_FILE ||
        !KernelSource_load(&kernel, Point_getValue(point, KNOB_KERNEL), &(Error){0}))
        return false;
    const bool isRacy = kernel.traits & TRAIT_RACES;
    KernelSource_free(&kernel);
    return isRacy;
}

static void addVerifyField(FieldList *fields, const Result *result) {
    const ShortString status = Result_formatVerifyStatus(result);
    if (Result_isIncorrect(result))
        addField(fields, STYLE_ERROR, String_format("%s%s", INCORRECT_PREFIX, status.text));
    else if (isRacyBuiltinKernel(&result->point))
        addField(fields, STYLE_ERROR,
                 String_format("%s%sNOT ATOMIC", status.text, *status.text ? ", but " : ""));
    else if (*status.text)
        addField(fields, STYLE_SUCCESS, status);
}

static FieldList listFields(Explorer *explorer, const Result *result) {
    FieldList fields = {0};
    addVerifyField(&fields, result);
    // Before PHASE_FINISHING, the phase in the header already indicates a preliminary result.
    if (result->isPreview && Scheduler_getPhase(&explorer->scheduler) >= PHASE_FINISHING)
        addField(&fields, STYLE_WARNING, String_format("preliminary"));
    addRatioFields(explorer, &fields, result);
    if (result->disturbedCount)
        addField(&fields, STYLE_WARNING, String_format("%u disturbed", result->disturbedCount));
    if (result->determinism == DETERMINISM_NONREPRODUCIBLE)
        addField(&fields, STYLE_WARNING, String_format("runs differ"));
    if (!isnan(result->retriesPerUpdate))
        addField(
            &fields, STYLE_NORMAL,
            String_format("%s retries/update", String_formatNumber(result->retriesPerUpdate).text));
    return fields;
}

// The columns that all rows share.
typedef struct {
    int cudaColumn; // 0 if the CUDA statements are omitted
    int medianColumn, medianWidth;
} ColumnLayout;

// The position after the last text that was drawn.
typedef struct {
    int x, y;
} TextPosition;

static bool canFitText(Panel panel, TextPosition position, const char *text) {
    return position.x + GAP_WIDTH + CellBuffer_getDisplayWidth(text) <= panel.width;
}

static TextPosition drawMeasurement(Explorer *explorer, Panel panel, ColumnLayout columns,
                                    const Result *result) {
    static const char *const statusNames[] = {[STATUS_UNSUPPORTED] = "unsupported",
                                              [STATUS_NOT_RECORDED] = "not recorded",
                                              [STATUS_FAILED] = "FAILED"};
    if (result->status != STATUS_OK)
        return (TextPosition){
            Panel_drawText(panel, columns.medianColumn + 1, 0,
                           result->status == STATUS_FAILED ? STYLE_ERROR : STYLE_WARNING, "%s",
                           statusNames[result->status]),
            0};
    const Estimate estimate = Result_getEstimate(result);
    const int unitColumn =
        Panel_drawText(panel, columns.medianColumn, 0, STYLE_BOLD, "%*s", columns.medianWidth,
                       formatMedian(result, getDisplayUnit(result)).text);
    const int intervalColumn =
        Panel_drawText(panel, unitColumn, 0, STYLE_NORMAL, " %s ", getDisplayUnit(result).name);
    TextPosition position = {
        Int_max(intervalColumn + INTERVAL_WIDTH,
                Panel_drawText(panel, intervalColumn, 0, STYLE_DIM, "%s",
                               formatConfidenceInterval(explorer->glyphs, estimate).text)),
        0};
    const FieldList fields = listFields(explorer, result);
    for (int i = 0; i < fields.itemCount; i++) {
        const char *text = fields.items[i].label.text;
        if (!canFitText(panel, position, text) && strstr(text, INCORRECT_PREFIX) == text &&
            canFitText(panel, position, text + strlen(INCORRECT_PREFIX)))
            text += strlen(INCORRECT_PREFIX);
        if (!canFitText(panel, position, text))
            position = (TextPosition){LABEL_COLUMN, position.y + 1};
        position.x = Panel_drawText(panel, position.x + GAP_WIDTH, position.y,
                                    fields.items[i].style, "%s", text);
    }
    return position;
}

static bool hasNote(const Result *result) {
    return *result->note && result->status != STATUS_NOT_RECORDED;
}

typedef struct {
    int rowCount;
    bool hasNoteMarker; // the note does not fit, and is shown under the Why line when focused
} ItemExtent;

// A stale result is hidden but its rows stay reserved, so that a key press does not resize the
// plot.
static ItemExtent drawItem(Explorer *explorer, Panel panel, ColumnLayout columns,
                           const CursorValue *item, bool showsPointer) {
    const Result *result = item->result;
    const CellStyle seriesStyle = CellStyle_getForSeries(item->seriesIndex);
    if (showsPointer)
        Panel_drawGlyph(panel, 1, 0, STYLE_ACCENT, explorer->glyphs->pointer);
    if (explorer->view->chrome == CHROME_FULL) {
        const bool isIncorrect = result && item->isFresh && Result_isIncorrect(result);
        Panel_drawGlyph(panel, 3, 0, isIncorrect ? STYLE_ERROR : seriesStyle,
                        isIncorrect ? INCORRECT_MARKER : Panel_getMarker(panel, item->seriesIndex));
        Panel_drawText(Panel_getSubpanel(panel, (Rect){0, 0, columns.medianColumn - 1, 1}),
                       LABEL_COLUMN, 0, STYLE_NORMAL, "%s", item->label.text);
    } else {
        Panel_drawText(panel, 1, 0, STYLE_NORMAL, "%s", item->label.text);
    }
    if (columns.cudaColumn)
        Panel_drawText(panel, columns.cudaColumn, 0, STYLE_NORMAL, "%s",
                       KernelLabel_formatCuda(&result->point, Explorer_getBackend(explorer)).text);
    if (!item->isFresh) {
        Panel_drawText(panel, columns.medianColumn, 0, STYLE_DIM, "%*s", columns.medianWidth,
                       "...");
        panel = Panel_getRowsFrom(panel, panel.height);
    }
    if (!result)
        return (ItemExtent){1, false};
    const TextPosition position = drawMeasurement(explorer, panel, columns, result);
    const bool canFitNote =
        canFitText(panel, position, result->note) && !strchr(result->note, '\n');
    const bool hasNoteMarker = hasNote(result) && !canFitNote;
    const ShortString clockLabel = String_format("%.0f MHz", result->clockMhz);
    if (hasNoteMarker)
        Panel_drawText(panel, columns.medianColumn - 1, 0, STYLE_DIM, "%s",
                       explorer->glyphs->noteMarker);
    else if (hasNote(result))
        Panel_drawText(panel, position.x + GAP_WIDTH, position.y, STYLE_DIM, "%s", result->note);
    else if (item->isFocused && result->clockMhz > 0 &&
             canFitText(panel, position, clockLabel.text))
        Panel_drawText(panel, position.x + GAP_WIDTH, position.y, STYLE_DIM, "%s", clockLabel.text);
    return (ItemExtent){position.y + 1, hasNoteMarker};
}

// The item of a view with CHROME_POINT: "red conflict=0 warps=64".
static CursorValue createPointItem(Explorer *explorer) {
    const Point *cursor = &explorer->knobState.cursor;
    const KnobId xKnob = explorer->knobState.axis, yKnob = Explorer_getYAxis(explorer).knob;
    const Result *result = Scheduler_findResult(&explorer->scheduler, cursor);
    CursorValue item = {.label = Axis_formatValue(KNOB_KERNEL, Point_getValue(cursor, KNOB_KERNEL)),
                        .result = result,
                        .isFresh = Scheduler_isResultFresh(&explorer->scheduler, result),
                        .isFocused = true};
    for (KnobId knob = 0; knob < KNOB_COUNT; knob++)
        if ((knob == xKnob || knob == yKnob) && knob != KNOB_KERNEL)
            String_appendFormat(item.label.text, sizeof item.label.text, " %s=%s",
                                Explorer_getKnob(explorer, knob).name,
                                Axis_formatValue(knob, Point_getValue(cursor, knob)).text);
    return item;
}

typedef struct {
    CursorValue items[MAX_SERIES];
    ItemExtent extents[MAX_SERIES];
    int itemCount, focusIndex, rowCount;
    ColumnLayout columns;
} ItemTable;

static void measureItems(Explorer *explorer, Panel panel, ItemTable *table) {
    table->rowCount = 0;
    for (int i = 0; i < table->itemCount; i++) {
        table->extents[i] = drawItem(explorer, Panel_getRowsFrom(panel, panel.height),
                                     table->columns, &table->items[i], false);
        table->rowCount += table->extents[i].rowCount;
    }
}

static ItemTable createItemTable(Explorer *explorer, Panel panel) {
    ItemTable table = {.itemCount = 1, .columns.medianWidth = MEDIAN_WIDTH};
    const bool hasSeries = explorer->view->chrome == CHROME_FULL;
    if (hasSeries) {
        table.itemCount = explorer->cursorValues.itemCount;
        table.focusIndex = explorer->cursorValues.focusIndex;
        memcpy(table.items, explorer->cursorValues.items, sizeof table.items);
    } else {
        table.items[0] = createPointItem(explorer);
    }
    int labelWidth = 0, cudaWidth = 0;
    for (int i = 0; i < table.itemCount; i++) {
        const Result *result = table.items[i].result;
        labelWidth = Int_max(labelWidth, CellBuffer_getDisplayWidth(table.items[i].label.text));
        if (!result)
            continue;
        cudaWidth = Int_max(
            cudaWidth,
            CellBuffer_getDisplayWidth(
                KernelLabel_formatCuda(&result->point, Explorer_getBackend(explorer)).text));
        table.columns.medianWidth =
            Int_max(table.columns.medianWidth,
                    (int)strlen(formatMedian(result, getDisplayUnit(result)).text));
    }
    const int labelEnd = (hasSeries ? LABEL_COLUMN : 1) + Int_min(labelWidth, panel.width * 3 / 5);
    table.columns.medianColumn = labelEnd + GAP_WIDTH;
    // With a baseline, the ratios have priority over the CUDA statements.
    const int spareWidth = panel.width - table.columns.medianColumn - MIN_MEASUREMENT_WIDTH -
                           (explorer->baseline.results.count ? RATIO_WIDTH : 0);
    if (cudaWidth && cudaWidth + GAP_WIDTH <= spareWidth) {
        table.columns.cudaColumn = table.columns.medianColumn;
        table.columns.medianColumn += cudaWidth + GAP_WIDTH;
    }
    measureItems(explorer, panel, &table);
    return table;
}

// With CHROME_POINT, a short screen omits the heading, so that the heat map gains one row.
static bool hasHeading(const Explorer *explorer, Panel panel) {
    return explorer->view->chrome == CHROME_FULL ||
           panel.buffer->height >= MIN_HEIGHT_FOR_POINT_HEADING;
}

int CursorPanel_getPreferredHeight(Explorer *explorer, Panel emptyPanel) {
    const ItemTable table = createItemTable(explorer, emptyPanel);
    const int maxItemCount = Int_max(4, emptyPanel.buffer->height / 5);
    return hasHeading(explorer, emptyPanel) +
           (!table.itemCount ? 3 : table.rowCount - Int_max(0, table.itemCount - maxItemCount));
}

static void drawHeading(const Explorer *explorer, Panel panel, int hiddenItemCount,
                        bool hasHiddenNote) {
    const KnobState *knobState = &explorer->knobState;
    const Knob axis = Explorer_getKnob(explorer, knobState->axis);
    ShortString title = String_format("At the cursor");
    if (explorer->view->chrome == CHROME_FULL && knobState->axis != KNOB_KERNEL)
        title = String_format(
            "At %s %s%s", axis.title,
            Axis_formatValue(knobState->axis, Point_getValue(&knobState->cursor, knobState->axis))
                .text,
            axis.kind == KIND_PERCENT ? " %" : "");
    ShortString subtitle =
        String_format(knobState->cursor.metric == METRIC_LATENCY ? "cycles per dependent update"
                                                                 : "Gop/s: billion updates/s");
    if (hiddenItemCount)
        String_appendFormat(subtitle.text, sizeof subtitle.text, "; Tab: %d more", hiddenItemCount);
    else if (hasHiddenNote)
        String_appendFormat(subtitle.text, sizeof subtitle.text, "; %s note (Tab)",
                            explorer->glyphs->noteMarker);
    Panel_drawHeading(panel, title.text, subtitle.text);
}

void CursorPanel_draw(Explorer *explorer, Panel panel) {
    const ItemTable table = createItemTable(explorer, panel);
    const bool showsHeading = panel.height > 1 && hasHeading(explorer, panel);
    const Panel body = Panel_getRowsFrom(panel, showsHeading);
    // Expand the visible range [firstIndex, endIndex) around the focused item while whole items
    // fit.
    int firstIndex = table.focusIndex, endIndex = Int_min(firstIndex + 1, table.itemCount);
    int remainingRows = body.height - table.extents[firstIndex].rowCount;
    while (firstIndex > 0 && table.extents[firstIndex - 1].rowCount <= remainingRows)
        remainingRows -= table.extents[--firstIndex].rowCount;
    while (endIndex < table.itemCount && table.extents[endIndex].rowCount <= remainingRows)
        remainingRows -= table.extents[endIndex++].rowCount;
    bool hasHiddenNote = false;
    for (int i = firstIndex, y = 0; i < endIndex; i++) {
        const CursorValue *item = &table.items[i];
        y += drawItem(explorer, Panel_getRowsFrom(body, y), table.columns, item,
                      item->isFocused && table.itemCount > 1)
                 .rowCount;
        hasHiddenNote |= table.extents[i].hasNoteMarker && !item->isFocused;
    }
    if (showsHeading)
        drawHeading(explorer, panel, table.itemCount - (endIndex - firstIndex), hasHiddenNote);
}

// Returns the number of rows.
static int drawLabelledText(Panel panel, const char *label, const char *text) {
    if (!*text)
        return 0;
    const int x = Panel_drawText(panel, 1, 0, STYLE_BOLD, "%s", label) + 1;
    return Panel_drawWrappedText(
        Panel_getSubpanel(panel, (Rect){x, 0, panel.width - x - 1, panel.height}), 0, STYLE_NORMAL,
        text);
}

// The text of a stale result is measured, but not drawn.
static Panel clipIfStale(const Explorer *explorer, Panel panel, const Result *result) {
    return Scheduler_isResultFresh(&explorer->scheduler, result)
               ? panel
               : Panel_getRowsFrom(panel, panel.height);
}

int CursorPanel_drawNote(Explorer *explorer, Panel panel) {
    const Result *result = Scheduler_findResult(&explorer->scheduler, &explorer->knobState.cursor);
    if (!result || result->status != STATUS_OK)
        return 0;
    const ItemTable table = createItemTable(explorer, panel);
    return table.extents[table.focusIndex].hasNoteMarker
               ? drawLabelledText(clipIfStale(explorer, panel, result),
                                  String_format("%s Note:", explorer->glyphs->noteMarker).text,
                                  result->note)
               : 0;
}

int CursorPanel_drawExplanation(Explorer *explorer, Panel panel) {
    const Result *result = Scheduler_findResult(&explorer->scheduler, &explorer->knobState.cursor);
    if (!result)
        return 0;
    const char *reason =
        result->status == STATUS_OK ? result->explanation
        : hasNote(result)
            ? result->note
            : "The recording does not contain this point, and nothing is interpolated.";
    const int y = drawLabelledText(clipIfStale(explorer, panel, result), "Why:", reason);
    return y + CursorPanel_drawNote(explorer, Panel_getRowsFrom(panel, y));
}
