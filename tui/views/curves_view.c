// The default view: curves over the x knob, the histograms at the cursor, and the lane map.
#include <math.h>
#include <stdlib.h>

#include "plot/canvas.h"
#include "plot/charts.h"
#include "tui/explorer.h"
#include "tui/layout.h"
#include "tui/views/view_table.h"
#include "tui/widgets/border.h"
#include "util/memory.h"

static double *collectBaselineMedians(Explorer *explorer) {
    const ResultList *results = &explorer->scheduler.results;
    const KnobId axis = explorer->scheduler.axis;
    if (!Baseline_hasAxis(&explorer->baseline, axis))
        return NULL;
    double *baselineMedians = Memory_allocZeroed(results->count, sizeof *baselineMedians);
    for (size_t i = 0; i < results->count; i++) {
        const Result *baselineResult =
            Baseline_findResult(&explorer->baseline, &results->items[i], axis);
        baselineMedians[i] =
            baselineResult ? PlotColumn_getEstimate(explorer->plotColumn, baselineResult).median
                           : NAN;
    }
    return baselineMedians;
}

// Maps each column of `plot` to the nearest value of `axis`.
static void addClickRegions(Explorer *explorer, Panel plot, const Axis *axis) {
    int left = 0;
    for (size_t i = 0; i < axis->values.count; i++) {
        const KnobValue *value = &axis->values.items[i];
        const int right = i + 1 == axis->values.count
                              ? plot.width
                              : Canvas_getColumn(plot, (Axis_getValuePosition(axis, value[0]) +
                                                        Axis_getValuePosition(axis, value[1])) /
                                                           2) +
                                    1;
        Explorer_addClickRegion(explorer,
                                Panel_getSubpanel(plot, (Rect){left, 0, right - left, plot.height}),
                                axis->knob, *value);
        left = right;
    }
}

void CurvesView_drawCurves(Explorer *explorer, Panel panel) {
    Scheduler *scheduler = &explorer->scheduler;
    Figure *figure = &explorer->cursorValues.figure;
    double *baselineMedians = collectBaselineMedians(explorer);
    const PlotOverlay overlay = {Scheduler_findResult(scheduler, &explorer->knobState.cursor),
                                 scheduler->results.items,
                                 scheduler->staleness,
                                 baselineMedians,
                                 explorer->showsModel,
                                 true,
                                 explorer->knobState.markedPoint};
    const Panel plotArea = Curves_draw(panel, figure, &overlay);
    addClickRegions(explorer, plotArea, &figure->x);
    // A line has a resolution of one dot row, and a stem of one cell row. Bars print their values
    // and have an empty `plotArea`, so their `stepCount` is 0.
    const int stepsPerRow = figure->kind == PLOT_LINES ? explorer->glyphs->dotRowCount : 1;
    scheduler->resolution = (PlotResolution){
        figure->y.scale, figure->y.min, figure->y.max,
        PlotColumn_isTimed(figure->column) ? Int_max(0, plotArea.height - 1) * stepsPerRow : 0};
    free(baselineMedians);
}

static void drawHistograms(const Explorer *explorer, Panel panel) {
    const CursorValues *cursorValues = &explorer->cursorValues;
    const int rowCount =
        Int_clamp(panel.height - Histogram_getHeight(0, 0), 0, cursorValues->itemCount);
    const CursorValue *visibleValues = &cursorValues->items[Int_min(
        CursorValues_getFirstVisibleIndex(cursorValues, rowCount), MAX_SERIES - 1)];
    HistogramRow rows[MAX_SERIES];
    for (int i = 0; i < rowCount; i++)
        rows[i] = (HistogramRow){visibleValues[i].result, visibleValues[i].label.text,
                                 visibleValues[i].seriesIndex, !visibleValues[i].isFresh};
    Histogram_draw(panel, rows, (size_t)rowCount, explorer->knobState.cursor.metric);
}

static void drawView(Explorer *explorer, __attribute__((unused)) void *state, Panel panel) {
    if (!explorer->cursorValues.itemCount) {
        const Panel body = Panel_drawHeading(panel, "Throughput", "");
        Panel_drawText(body, 3, body.height / 2, STYLE_DIM, "Opening the device...");
        return;
    }
    const PlotLayout layout =
        PlotLayout_compute(panel.width, panel.height, explorer->cursorValues.itemCount);
    CurvesView_drawCurves(explorer, Panel_getSubpanel(panel, layout.curves));
    if (layout.histograms.width)
        Border_drawColumn(panel, layout.curves.width);
    drawHistograms(explorer, Panel_getSubpanel(panel, layout.histograms));
    LANES_VIEW.draw(explorer, Explorer_getViewState(explorer, &LANES_VIEW),
                    Panel_getSubpanel(panel, layout.lanes));
}

static const KeyHint *getKeyHints(__attribute__((unused)) const void *state) {
    static const KeyHint hints[] = {
        {"j/k", "knob"}, {"h/l", "step"},  {"K", "kernels"},  {"m", "more"},
        {"v", "view"},   {"L", "lessons"}, {"p", "pin"},      {"s", "save"},
        {"t", "type"},   {"b", "GPU/CPU"}, {"H", "heat map"}, {"c", "code"},
        {"P", "plot"},   {"M", "model"},   {"$", "command"},  {NULL, NULL}};
    return hints;
}

const View CURVES_VIEW = {
    .chrome = CHROME_FULL,
    .plotsOverlays = true,
    .draw = drawView,
    .getKeyHints = getKeyHints,
};
