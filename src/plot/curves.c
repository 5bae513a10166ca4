// Draws a Figure as lines (numeric x axis), stems (categorical x axis) or bars (one series).
#include "plot/charts.h"

#include <math.h>

#include "plot/canvas.h"

enum { INCORRECT_MARKER_SPACING = 4 };

typedef struct {
    Panel panel; // the plot area inside the axes
    const Figure *figure;
    const PlotOverlay *overlay;
    size_t focusedSeries; // index of the series that is drawn last
} PlotContext;

static Staleness getStaleness(const PlotOverlay *overlay, const Result *result) {
    return overlay->staleness ? overlay->staleness[result - overlay->firstResult] : STALENESS_NONE;
}

static double getBaseline(const PlotOverlay *overlay, const Result *result) {
    return overlay->baselines ? overlay->baselines[result - overlay->firstResult] : NAN;
}

static NormalizedPoint getValuePosition(const Figure *figure, const Result *result, double value) {
    return (NormalizedPoint){Figure_getX(figure, result), Axis_getPosition(&figure->y, value)};
}

static NormalizedPoint getResultPosition(const Figure *figure, const Result *result) {
    return (NormalizedPoint){Figure_getX(figure, result), Figure_getY(figure, result)};
}

static size_t findFocusedSeries(const Figure *figure, const PlotOverlay *overlay) {
    for (size_t seriesIndex = 0; seriesIndex < figure->seriesCount; seriesIndex++)
        for (size_t i = 0; i < figure->series[seriesIndex].resultCount; i++)
            if (figure->series[seriesIndex].results[i] == overlay->cursorResult)
                return seriesIndex;
    return 0;
}

static void extendYAxisForOverlay(Figure *figure, const PlotOverlay *overlay,
                                  size_t focusedSeries) {
    for (size_t seriesIndex = 0; seriesIndex < figure->seriesCount; seriesIndex++) {
        for (size_t i = 0; i < figure->series[seriesIndex].resultCount; i++) {
            const Result *result = figure->series[seriesIndex].results[i];
            Figure_extendYAxis(figure, getBaseline(overlay, result));
            if (overlay->showsModel && figure->column == PLOT_COLUMN_GOPS &&
                seriesIndex == focusedSeries)
                Figure_extendYAxis(figure, result->modelGops);
        }
    }
}

static size_t computeXTicks(const Axis *axis, int width, Tick ticks[AXIS_MAX_TICKS]) {
    const double cellFraction = 1.0 / Int_max(1, width - 1);
    const double minGap =
        axis->scale == SCALE_CATEGORY ? cellFraction : fmax(2 * cellFraction, 0.035);
    return Axis_computeTicks(axis, minGap, cellFraction, ticks);
}

void Curves_alignXAxis(Axis *axis, int width) {
    Tick ticks[AXIS_MAX_TICKS];
    const size_t tickCount = computeXTicks(axis, width, ticks);
    Axis_alignTicks(axis, width, ticks, tickCount);
}

void Curves_drawXAxis(Panel panel, const Axis *axis, int left, int width) {
    const Glyphs *glyphs = panel.buffer->glyphs;
    const Panel axisLine = Panel_getSubpanel(panel, (Rect){left, 0, width, 1});
    Panel_fill(axisLine, STYLE_DIM, glyphs->horizontalLine);
    Tick ticks[AXIS_MAX_TICKS];
    const size_t tickCount = computeXTicks(axis, width, ticks);
    int nextFreeColumn = 0;
    for (size_t i = 0; i < tickCount; i++) {
        const int column = Canvas_getColumn(axisLine, ticks[i].position);
        const int labelWidth = CellBuffer_getDisplayWidth(ticks[i].label);
        const int x =
            Int_clamp(left + column - labelWidth / 2, nextFreeColumn, panel.width - labelWidth);
        if (x + labelWidth > panel.width)
            break;
        Panel_drawGlyph(axisLine, column, 0, STYLE_DIM, glyphs->xTick);
        nextFreeColumn = Panel_drawText(panel, x, 1, STYLE_NORMAL, "%s", ticks[i].label) + 1;
    }
}

// Selects the densest ticks that can be spaced evenly over `height` rows with little padding, and
// pads `yAxis` for them. Returns the tick count.
static size_t alignYAxis(Axis *yAxis, int height, Tick ticks[AXIS_MAX_TICKS]) {
    const double rowFraction = 1.0 / Int_max(1, height - 1);
    yAxis->startPadding = yAxis->endPadding = 0;
    double bestGap = 0, bestLength = 0;
    for (int minRowCount = 2; minRowCount <= 4 && bestLength < 0.8; minRowCount++) {
        const double minGap = fmax(minRowCount * rowFraction, 0.07);
        const size_t tickCount = Axis_computeTicks(yAxis, minGap, 0, ticks);
        const double length = Axis_alignTicks(&(Axis){0}, height, ticks, tickCount);
        if (bestLength == 0 || (length > bestLength && tickCount > 2)) {
            bestGap = minGap;
            bestLength = length;
        }
    }
    Axis_alignTicks(yAxis, height, ticks, Axis_computeTicks(yAxis, bestGap, 0, ticks));
    return Axis_computeTicks(yAxis, bestGap, 0, ticks);
}

static Panel drawAxes(Panel panel, Figure *figure) {
    const Glyphs *glyphs = panel.buffer->glyphs;
    const int height = panel.height - 2;
    Tick ticks[AXIS_MAX_TICKS];
    const size_t tickCount = alignYAxis(&figure->y, height, ticks);
    int margin = 4;
    for (size_t i = 0; i < tickCount; i++)
        margin = Int_max(margin, CellBuffer_getDisplayWidth(ticks[i].label));
    const Panel plotArea =
        Panel_getSubpanel(panel, (Rect){margin + 2, 0, panel.width - margin - 3, height});
    Panel_fill(Panel_getSubpanel(panel, (Rect){margin + 1, 0, 1, height}), STYLE_DIM,
               glyphs->verticalLine);
    // A dotted axis between 0 and the log range indicates that this interval is not to scale.
    for (int row = Canvas_getRow(plotArea, Axis_getPosition(&figure->y, figure->y.min)) + 1;
         figure->y.zeroFraction > 0 && row < height; row++)
        Panel_drawGlyph(panel, margin + 1, row, STYLE_DIM, glyphs->cursorLine);
    for (size_t i = 0; i < tickCount && height > 0; i++) {
        const int row = Canvas_getRow(plotArea, ticks[i].position);
        Panel_drawRightAligned(panel, margin, row, STYLE_NORMAL, ticks[i].label);
        Panel_drawGlyph(panel, margin + 1, row, STYLE_DIM, glyphs->yTick);
    }
    Panel_drawGlyph(panel, margin + 1, height, STYLE_DIM, glyphs->corners[CORNER_BOTTOM_LEFT]);
    Curves_alignXAxis(&figure->x, plotArea.width);
    Curves_drawXAxis(Panel_getRowsFrom(panel, height), &figure->x, margin + 2, plotArea.width);
    return plotArea;
}

// Maps `drawIndex` to a series index, so that `focusedSeries` is drawn last.
static size_t getSeriesInDrawOrder(const PlotContext *plot, size_t drawIndex) {
    const size_t seriesCount = plot->figure->seriesCount;
    return (plot->focusedSeries + seriesCount - 1 - drawIndex) % seriesCount;
}

// Draws a single dot at `end` if `start` is NaN.
static void drawDottedSegment(Canvas *canvas, NormalizedPoint start, NormalizedPoint end,
                              CellStyle style) {
    Canvas_drawLine(canvas, isnan(start.y) ? end : start, end, style, STROKE_DOTTED);
}

static void drawLines(const PlotContext *plot) {
    const Figure *figure = plot->figure;
    Canvas canvas = Canvas_open(plot->panel);
    for (size_t seriesIndex = 0; seriesIndex < figure->seriesCount; seriesIndex++) {
        NormalizedPoint previousBaseline = {NAN, NAN}, previousModel = previousBaseline;
        for (size_t i = 0; i < figure->series[seriesIndex].resultCount; i++) {
            const Result *result = figure->series[seriesIndex].results[i];
            const NormalizedPoint baselinePosition =
                getValuePosition(figure, result, getBaseline(plot->overlay, result));
            drawDottedSegment(&canvas, previousBaseline, baselinePosition,
                              CellStyle_getForSeries(seriesIndex));
            previousBaseline = baselinePosition;
            if (plot->overlay->showsModel && figure->column == PLOT_COLUMN_GOPS &&
                seriesIndex == plot->focusedSeries) {
                drawDottedSegment(&canvas, previousModel,
                                  getValuePosition(figure, result, result->modelGops), STYLE_BOLD);
                previousModel = getValuePosition(figure, result, result->modelGops);
            }
        }
    }
    for (size_t drawIndex = 0; drawIndex < figure->seriesCount; drawIndex++) {
        const size_t seriesIndex = getSeriesInDrawOrder(plot, drawIndex);
        const Result **results = figure->series[seriesIndex].results;
        for (size_t i = 1; i < figure->series[seriesIndex].resultCount; i++) {
            const bool isStale =
                getStaleness(plot->overlay, results[i - 1]) == STALENESS_OTHER_CONFIG ||
                getStaleness(plot->overlay, results[i]) == STALENESS_OTHER_CONFIG;
            Canvas_drawLine(&canvas, getResultPosition(figure, results[i - 1]),
                            getResultPosition(figure, results[i]),
                            isStale ? STYLE_DIM : CellStyle_getForSeries(seriesIndex),
                            Result_isIncorrect(results[i - 1]) || Result_isIncorrect(results[i])
                                ? STROKE_DASHED
                                : STROKE_SOLID);
        }
    }
    Canvas_close(&canvas);
}

static bool isMarkedIncorrect(const PlotContext *plot, const Result *result) {
    return Result_isIncorrect(result) && getStaleness(plot->overlay, result) == STALENESS_NONE;
}

static void drawMarker(const PlotContext *plot, size_t seriesIndex, const Result *result,
                       int column) {
    const Panel panel = plot->panel;
    const int row = Canvas_getRow(panel, Figure_getY(plot->figure, result));
    if (isMarkedIncorrect(plot, result))
        Panel_drawGlyph(panel, column, row, STYLE_ERROR, INCORRECT_MARKER);
    else if (getStaleness(plot->overlay, result) == STALENESS_NONE)
        Panel_drawGlyph(panel, column, row, CellStyle_getForSeries(seriesIndex),
                        Panel_getMarker(panel, seriesIndex));
    else
        Panel_drawGlyph(panel, column, row, STYLE_DIM, panel.buffer->glyphs->staleMarker);
}

// Marks every `markerInterval`-th point, with a different phase for each series, so that markers do
// not obscure dense lines and overlapping series all remain visible. Isolated points and points at
// the cursor are always marked.
static void drawSeriesMarkers(const PlotContext *plot, size_t seriesIndex) {
    const Figure *figure = plot->figure;
    const Result *cursorResult = plot->overlay->cursorResult,
                 **results = figure->series[seriesIndex].results;
    const size_t resultCount = figure->series[seriesIndex].resultCount;
    const size_t markerSpacing = 1 + resultCount * 2 / (size_t)Int_max(1, plot->panel.width);
    const size_t markerInterval =
        resultCount >= figure->seriesCount ? markerSpacing * figure->seriesCount : 1;
    for (size_t i = 0; i < resultCount; i++) {
        const NormalizedPoint position = getResultPosition(figure, results[i]);
        const bool isIsolated =
            (!i || isnan(Figure_getY(figure, results[i - 1]))) &&
            (i + 1 == resultCount || isnan(Figure_getY(figure, results[i + 1])));
        const bool isAtCursor = cursorResult && position.x == Figure_getX(figure, cursorResult);
        if (!isnan(position.y) &&
            (isIsolated || isAtCursor ||
             (!isMarkedIncorrect(plot, results[i]) &&
              i % markerInterval == seriesIndex * markerSpacing % markerInterval)))
            drawMarker(plot, seriesIndex, results[i], Canvas_getColumn(plot->panel, position.x));
    }
}

// Marks both ends of each run of incorrect points, and interior points at intervals of at least
// INCORRECT_MARKER_SPACING columns. Draws the series marker beside the last marked point, so that a
// curve with no correct point can still be identified.
static void drawIncorrectMarkers(const PlotContext *plot, size_t seriesIndex) {
    const Series *series = &plot->figure->series[seriesIndex];
    int lastColumn = -1, lastRow = -1;
    for (size_t i = 0; i < series->resultCount; i++) {
        const NormalizedPoint position = getResultPosition(plot->figure, series->results[i]);
        if (!isMarkedIncorrect(plot, series->results[i]) || isnan(position.y))
            continue;
        const int column = Canvas_getColumn(plot->panel, position.x);
        const bool isInsideRun = i && i + 1 < series->resultCount &&
                                 isMarkedIncorrect(plot, series->results[i - 1]) &&
                                 isMarkedIncorrect(plot, series->results[i + 1]);
        if (isInsideRun && column - lastColumn < INCORRECT_MARKER_SPACING)
            continue;
        lastColumn = column;
        lastRow = Canvas_getRow(plot->panel, position.y);
        drawMarker(plot, seriesIndex, series->results[i], lastColumn);
    }
    Panel_drawGlyph(plot->panel, lastColumn ? lastColumn - 1 : 1, lastRow,
                    CellStyle_getForSeries(seriesIndex), Panel_getMarker(plot->panel, seriesIndex));
}

// Incorrect points are marked last, so that no other marker hides them.
static void drawMarkers(const PlotContext *plot) {
    for (size_t drawIndex = 0; drawIndex < plot->figure->seriesCount; drawIndex++)
        drawSeriesMarkers(plot, getSeriesInDrawOrder(plot, drawIndex));
    for (size_t drawIndex = 0; drawIndex < plot->figure->seriesCount; drawIndex++)
        drawIncorrectMarkers(plot, getSeriesInDrawOrder(plot, drawIndex));
}

// Draws `label` in the lowest run of blank cells that is wide enough. Returns false if none is.
static bool drawInBlankCells(Panel panel, ShortString label) {
    const int labelWidth = CellBuffer_getDisplayWidth(label.text);
    for (int y = panel.height - 1; y >= 0; y--) {
        const Cell *row = &panel.buffer->cells[(panel.y + y) * panel.buffer->width + panel.x];
        for (int x = 0, blankCount = 0; x < panel.width; x++) {
            blankCount = row[x].glyph == L' ' ? blankCount + 1 : 0;
            if (blankCount == labelWidth) {
                Panel_drawText(panel, x + 1 - labelWidth, y, STYLE_ERROR, "%s", label.text);
                return true;
            }
        }
    }
    return false;
}

// Explains INCORRECT_MARKER, and names its series if there is only one and the name fits.
static void drawIncorrectLabel(const PlotContext *plot) {
    const Series *markedSeries = NULL;
    size_t markedSeriesCount = 0;
    for (size_t seriesIndex = 0; seriesIndex < plot->figure->seriesCount; seriesIndex++) {
        const Series *series = &plot->figure->series[seriesIndex];
        bool hasMarker = false;
        for (size_t i = 0; i < series->resultCount; i++)
            hasMarker |= isMarkedIncorrect(plot, series->results[i]);
        markedSeries = hasMarker ? series : markedSeries;
        markedSeriesCount += hasMarker;
    }
    if (!markedSeries ||
        (markedSeriesCount == 1 &&
         drawInBlankCells(plot->panel, String_format(" %c = incorrect (%s) ", INCORRECT_MARKER,
                                                     markedSeries->label.text))))
        return;
    drawInBlankCells(plot->panel, String_format(" %c = incorrect ", INCORRECT_MARKER));
}

// Draws one vertical stem per result, offset horizontally by series. A baseline value is drawn as a
// horizontal dash on its stem.
static void drawStems(const PlotContext *plot) {
    const Figure *figure = plot->figure;
    const Panel panel = plot->panel;
    const int seriesCount = (int)figure->seriesCount,
              categoryWidth = panel.width / (int)figure->x.values.count;
    const int stemSpacing = categoryWidth > 3 * seriesCount ? 2 : categoryWidth >= seriesCount;
    for (size_t drawIndex = 0; drawIndex < figure->seriesCount; drawIndex++) {
        const size_t seriesIndex = getSeriesInDrawOrder(plot, drawIndex);
        for (size_t i = 0; i < figure->series[seriesIndex].resultCount; i++) {
            const Result *result = figure->series[seriesIndex].results[i];
            const NormalizedPoint position = getResultPosition(figure, result);
            const int x = Canvas_getColumn(panel, position.x) + (int)seriesIndex * stemSpacing -
                          (seriesCount - 1) * stemSpacing / 2;
            if (isnan(position.y))
                continue;
            const bool isStale = getStaleness(plot->overlay, result) == STALENESS_OTHER_CONFIG;
            // If all series share one column, draw only the markers: the stems would overlap.
            const int height = stemSpacing ? panel.height : 0;
            Panel_fill(
                Panel_getSubpanel(panel, (Rect){x, Canvas_getRow(panel, position.y), 1, height}),
                isStale ? STYLE_DIM : CellStyle_getForSeries(seriesIndex),
                panel.buffer->glyphs->verticalLine);
            const double baselineY =
                getValuePosition(figure, result, getBaseline(plot->overlay, result)).y;
            if (!isnan(baselineY))
                Panel_drawGlyph(panel, x, Canvas_getRow(panel, baselineY),
                                CellStyle_getForSeries(seriesIndex),
                                panel.buffer->glyphs->horizontalLine);
            if (isMarkedIncorrect(plot, result))
                Panel_drawGlyph(panel, x, Canvas_getRow(panel, position.y) + 1,
                                CellStyle_getForSeries(seriesIndex),
                                Panel_getMarker(panel, seriesIndex));
            drawMarker(plot, seriesIndex, result, x);
        }
    }
}

static void drawBar(Panel row, const PlotContext *plot, const Result *result, size_t seriesIndex) {
    const Glyphs *glyphs = row.buffer->glyphs;
    const double fraction = Figure_getY(plot->figure, result);
    const bool isCurrent = getStaleness(plot->overlay, result) == STALENESS_NONE;
    if (isnan(fraction)) {
        if (isCurrent)
            Panel_drawText(row, 0, 0, STYLE_DIM, "%s",
                           Figure_lacksValue(plot->figure, result) ? "no value"
                                                                   : STATUS_NAMES[result->status]);
        return;
    }
    const CellStyle style = isCurrent ? CellStyle_getForSeries(seriesIndex) : STYLE_DIM;
    const double value = Figure_getEstimate(plot->figure, result).median;
    const int subcellCount =
        Int_max(value > 0, (int)lround(fraction * (row.width - 7) * GLYPH_LEVEL_COUNT));
    int x = 0;
    for (int remainingSubcells = subcellCount; remainingSubcells > 0;
         remainingSubcells -= GLYPH_LEVEL_COUNT, x++) {
        if (isMarkedIncorrect(plot, result))
            Panel_drawGlyph(row, x, 0, STYLE_ERROR, INCORRECT_MARKER);
        else
            Panel_drawGlyph(
                row, x, 0, style,
                glyphs->horizontalBars[Int_min(remainingSubcells, GLYPH_LEVEL_COUNT) - 1]);
    }
    if (!isCurrent)
        return;
    // A label with a unit can exceed the reserved columns, and then covers the end of the bar.
    const ShortString label = Axis_formatMeasurement(&plot->figure->y, value);
    Panel_drawText(row, Int_clamp(row.width - 1 - CellBuffer_getDisplayWidth(label.text), 0, x), 0,
                   STYLE_NORMAL, " %s", label.text);
}

static void drawBars(const PlotContext *plot) {
    const Panel panel = plot->panel;
    const Series *series = plot->figure->series;
    const KnobId knob = plot->figure->x.knob;
    const int barCount = (int)series->resultCount, rowPitch = panel.height >= 2 * barCount ? 2 : 1;
    int margin = 0, cursorIndex = 0;
    for (int i = 0; i < barCount; i++) {
        const ShortString label =
            Axis_formatValue(knob, Point_getValue(&series->results[i]->point, knob));
        margin = Int_clamp(CellBuffer_getDisplayWidth(label.text), margin, panel.width / 3);
        cursorIndex = series->results[i] == plot->overlay->cursorResult ? i : cursorIndex;
    }
    const int firstVisibleIndex =
        Int_clamp(cursorIndex - panel.height / 2, 0, barCount - panel.height);
    for (int i = firstVisibleIndex; i < barCount; i++) {
        const Result *result = series->results[i];
        const Panel row = Panel_getRow(panel, (i - firstVisibleIndex) * rowPitch + rowPitch - 1);
        const bool isSelected = result == plot->overlay->cursorResult;
        if (isSelected)
            Panel_drawGlyph(row, 0, 0, STYLE_ACCENT, panel.buffer->glyphs->pointer);
        Panel_drawText(Panel_getSubpanel(row, (Rect){2, 0, margin, 1}), 0, 0,
                       isSelected ? STYLE_BOLD : STYLE_NORMAL, "%s",
                       Axis_formatValue(knob, Point_getValue(&result->point, knob)).text);
        drawBar(Panel_getSubpanel(row, (Rect){margin + 3, 0, row.width, 1}), plot, result,
                knob == KNOB_KERNEL ? (size_t)i : 0);
    }
}

// Draws a dotted column at the x value of PlotOverlay.markedPoint through the blank cells, with a
// label in the highest row that has room for it.
static void drawSiteMark(const PlotContext *plot) {
    static const char label[] = " site";
    const Panel panel = plot->panel;
    const Axis *axis = &plot->figure->x;
    const double position =
        Axis_getValuePosition(axis, Point_getValue(plot->overlay->markedPoint, axis->knob));
    if (!(position >= 0 && position <= 1))
        return;
    const int column = Canvas_getColumn(panel, position), labelWidth = sizeof label - 1;
    const bool isLabelLeft = column + labelWidth >= panel.width;
    const int labelColumn = isLabelLeft ? column - labelWidth : column + 1;
    bool hasLabel = false;
    for (int y = 0; y < panel.height && labelColumn >= 0; y++) {
        const Cell *row = &panel.buffer->cells[(panel.y + y) * panel.buffer->width + panel.x];
        if (row[column].glyph != L' ' && row[column].glyph != panel.buffer->glyphs->cursorLine)
            continue;
        int blankCount = 0;
        while (blankCount < labelWidth && row[labelColumn + blankCount].glyph == L' ')
            blankCount++;
        const bool drawsLabel = !hasLabel && blankCount == labelWidth;
        Panel_drawGlyph(panel, column, y, STYLE_ACCENT,
                        drawsLabel ? panel.buffer->glyphs->markers[MARKER_SITE]
                                   : panel.buffer->glyphs->cursorLine);
        if (drawsLabel)
            Panel_drawText(panel, labelColumn, y, STYLE_ACCENT, "%s", label + isLabelLeft);
        hasLabel |= drawsLabel;
    }
}

Panel Curves_draw(Panel panel, Figure *figure, const PlotOverlay *overlay) {
    PlotContext plot = {
        .figure = figure, .overlay = overlay, .focusedSeries = findFocusedSeries(figure, overlay)};
    extendYAxisForOverlay(figure, overlay, plot.focusedSeries);
    const ShortString title =
        String_format("%s%s", figure->yTitle.text, figure->y.scale == SCALE_LOG ? " (log)" : "");
    ShortString subtitle = String_format("by %s", figure->xTitle.text);
    if (!Panel_canFitHeading(panel, title.text, subtitle.text))
        subtitle = String_format("by %s", figure->xShortTitle);
    plot.panel = Panel_drawHeading(panel, title.text, subtitle.text);
    const ShortString emptyReason = Figure_formatEmptyReason(figure);
    if (*emptyReason.text) {
        const Rect textArea = {2, (plot.panel.height - 1) / 2, plot.panel.width - 4,
                               plot.panel.height};
        Panel_drawWrappedText(Panel_getSubpanel(plot.panel, textArea), 0, STYLE_WARNING,
                              emptyReason.text);
        return Panel_getSubpanel(panel, (Rect){0});
    }
    if (figure->kind == PLOT_BARS) {
        drawBars(&plot);
        return Panel_getSubpanel(panel, (Rect){0});
    }
    plot.panel = drawAxes(plot.panel, figure);
    if (overlay->cursorResult) {
        const int column = Canvas_getColumn(plot.panel, Figure_getX(figure, overlay->cursorResult));
        Panel_fill(Panel_getSubpanel(plot.panel, (Rect){column, 0, 1, plot.panel.height}),
                   STYLE_DIM, panel.buffer->glyphs->cursorLine);
        Panel_drawGlyph(panel, plot.panel.x - panel.x + column, panel.height - 2, STYLE_ACCENT,
                        panel.buffer->glyphs->thickLine);
    }
    if (figure->kind == PLOT_STEMS) {
        drawStems(&plot);
    } else {
        drawLines(&plot);
        drawMarkers(&plot);
    }
    if (overlay->markedPoint)
        drawSiteMark(&plot);
    if (overlay->labelsIncorrect)
        drawIncorrectLabel(&plot);
    return plot.panel;
}
