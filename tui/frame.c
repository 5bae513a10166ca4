// Composes one frame of the screen.
#include "tui/frontend.h"

#include <math.h>
#include <string.h>

#include "plot/rate_unit.h"
#include "plot/series_ratio.h"
#include "tui/layout.h"
#include "tui/widgets/border.h"
#include "tui/widgets/chrome.h"

enum { MAX_MESSAGE_ROWS = 8 };

// Returns the column of the next hint.
static int drawKeyHint(Panel row, int x, const KeyHint *hint) {
    const Glyphs *glyphs = row.buffer->glyphs;
    const char *keys = strcmp(hint->keys, "j/k") == 0   ? glyphs->upDownKeys
                       : strcmp(hint->keys, "h/l") == 0 ? glyphs->leftRightKeys
                                                        : hint->keys;
    x = Panel_drawText(row, x, 0, STYLE_ACCENT, " %s", keys);
    return Panel_drawText(row, x, 0, STYLE_DIM, " %s ", hint->description);
}

// Returns the width of `hint` in columns, including one space on each side.
static int getKeyHintWidth(Panel row, const KeyHint *hint) {
    return drawKeyHint(Panel_getSubpanel(row, (Rect){0, 0, row.width, 0}), 0, hint);
}

// Draws as many of `viewHints` as fit before the quit and help keys.
static void drawFooter(Panel row, const KeyHint *viewHints) {
    static const KeyHint quitHint = {"q", "quit"}, helpHint = {"?", "help"};
    Panel_fill(row, STYLE_BORDER, row.buffer->glyphs->horizontalLine);
    int remainingWidth =
        row.width - 2 - getKeyHintWidth(row, &quitHint) - getKeyHintWidth(row, &helpHint);
    int x = 1;
    for (const KeyHint *hint = viewHints;
         hint->keys && getKeyHintWidth(row, hint) <= remainingWidth; hint++) {
        remainingWidth -= getKeyHintWidth(row, hint);
        x = drawKeyHint(row, x, hint);
    }
    drawKeyHint(row, drawKeyHint(row, x, &quitHint), &helpHint);
}

static void drawMessage(const Explorer *explorer, Panel screen) {
    const Rect textRect = {1, 0, screen.width - 1, 0};
    const int rowCount =
        Int_min(MAX_MESSAGE_ROWS, Panel_drawWrappedText(Panel_getSubpanel(screen, textRect), 0,
                                                        STYLE_NORMAL, explorer->message));
    const Panel messagePanel = Panel_getRowsFrom(screen, screen.height - rowCount);
    Panel_fill(messagePanel, STYLE_NORMAL, L' ');
    Panel_drawWrappedText(Panel_getSubpanel(messagePanel, (Rect){1, 0, textRect.width, rowCount}),
                          0, explorer->messageStyle, explorer->message);
}

static const char *getBaselineMarkerName(const Explorer *explorer) {
    static const char *const markerNames[] = {
        [PLOT_LINES] = "Dotted", [PLOT_STEMS] = "Dashes", [PLOT_BARS] = "Ratios"};
    const bool isPlotted = explorer->view->plotsOverlays &&
                           Baseline_hasAxis(&explorer->baseline, explorer->knobState.axis);
    return isPlotted ? markerNames[KnobState_getPlotKind(&explorer->knobState)] : "Ratios";
}

static ShortString formatLegend(Explorer *explorer) {
    const Baseline *baseline = &explorer->baseline;
    ShortString label = {""};
    if (baseline->results.count)
        label = String_format("%s%s: %s.  ", getBaselineMarkerName(explorer),
                              baseline->hasPreliminaryResults ? " (preliminary)" : "",
                              Baseline_formatLabel(baseline, &explorer->knobState.cursor,
                                                   Explorer_getDevice(explorer))
                                  .text);
    const Result *result = Scheduler_findResult(&explorer->scheduler, &explorer->knobState.cursor);
    const double modelGops =
        Scheduler_isResultFresh(&explorer->scheduler, result) ? result->modelGops : NAN;
    const bool hasModelCurve =
        PlotColumn_resolve(explorer->plotColumn, explorer->knobState.cursor.metric) ==
        PLOT_COLUMN_GOPS;
    if (explorer->showsModel && explorer->view->plotsOverlays)
        String_appendFormat(label.text, sizeof label.text, "%s estimate (%s here).",
                            hasModelCurve &&
                                    KnobState_getPlotKind(&explorer->knobState) == PLOT_LINES
                                ? "Bold dots: model"
                                : "Model",
                            isnan(modelGops) ? "none" : RateUnit_formatRate(modelGops).text);
    return label;
}

// Returns the row count of all of `text`, even if `panel` is shorter.
static int drawParagraph(Panel panel, CellStyle style, const char *text) {
    return Panel_drawWrappedText(
        Panel_getSubpanel(panel, (Rect){1, 0, panel.width - 2, panel.height}), 0, style, text);
}

// Draws the ratio of the figure's two series once all results are fresh. Returns the row count,
// which is at least 2 for a two-series figure, so that the plot is not resized when the text
// appears.
static int drawSeriesRatio(const Explorer *explorer, Panel panel) {
    const Figure *figure = &explorer->cursorValues.figure;
    if (figure->seriesCount != 2 || explorer->knobState.showsAllKnobs)
        return 0;
    if (Scheduler_getPhase(&explorer->scheduler) < PHASE_REFINING)
        return 2;
    const SeriesRatio text = SeriesRatio_formatForFigure(figure, explorer->glyphs->times);
    const int y = drawParagraph(panel, STYLE_NORMAL, text.ratio.text);
    return Int_max(
        2, y + drawParagraph(Panel_getRowsFrom(panel, y), STYLE_NORMAL, text.crossover.text));
}

// The part of `region` between the left and right borders, if the view has them.
static Panel getInterior(const Explorer *explorer, Panel screen, Rect region) {
    const int inset = explorer->view->chrome != CHROME_NONE;
    return Panel_getSubpanel(screen,
                             (Rect){inset, region.y, region.width - 2 * inset, region.height});
}

// Measures each widget by drawing it on a panel with no rows.
static PreferredHeights getPreferredHeights(Explorer *explorer, Panel screen, const char *legend) {
    const Rect emptyRegion = {0, 0, screen.width, 0};
    const Panel emptyPanel = getInterior(explorer, screen, emptyRegion);
    PreferredHeights heights = {
        .banner = Header_drawBanner(explorer, Panel_getSubpanel(screen, emptyRegion))};
    if (explorer->view->chrome == CHROME_NONE)
        return heights;
    heights.legend = drawParagraph(emptyPanel, STYLE_NORMAL, legend);
    heights.seriesRatio = drawSeriesRatio(explorer, emptyPanel);
    heights.noEffectNote = Sliders_drawNoEffectNote(explorer, emptyPanel);
    heights.cursorPanel = CursorPanel_getPreferredHeight(explorer, emptyPanel);
    // A minimum height keeps the plot's size constant while the cursor moves.
    const bool isCompact = Explorer_getYAxis(explorer).valueCount + 7 > screen.height;
    heights.explanation = Int_max(isCompact || screen.width >= 200 ? 1 : 2,
                                  CursorPanel_drawExplanation(explorer, emptyPanel));
    heights.resultNote = CursorPanel_drawNote(explorer, emptyPanel);
    if (explorer->view->chrome == CHROME_FULL) {
        heights.knobs = Sliders_getPreferredHeight(explorer, emptyPanel);
        heights.hint = drawParagraph(emptyPanel, STYLE_NORMAL, explorer->hint);
    }
    return heights;
}

void Frame_draw(Explorer *explorer, CellBuffer *cellBuffer) {
    const Panel screen = CellBuffer_getPanel(cellBuffer);
    const View *view = explorer->view;
    void *viewState = Explorer_getViewState(explorer, view);
    if (view->chrome == CHROME_FULL)
        explorer->cursorValues =
            CursorValues_create(&explorer->scheduler, &explorer->knobState.cursor,
                                Explorer_getScale(explorer), explorer->plotColumn);
    const ShortString legend = formatLegend(explorer);
    const PreferredHeights heights = getPreferredHeights(explorer, screen, legend.text);
    const ScreenLayout layout =
        ScreenLayout_compute(cellBuffer->width, cellBuffer->height, heights);
    explorer->clickRegionCount = 0;
    Header_draw(explorer, Panel_getSubpanel(screen, layout.header));
    Header_drawBanner(explorer, Panel_getSubpanel(screen, layout.banner));
    if (view->chrome == CHROME_FULL)
        Sliders_draw(explorer, getInterior(explorer, screen, layout.knobs));
    if (view->chrome != CHROME_FULL || layout.body.height >= MIN_PLOT_ROWS)
        view->draw(explorer, viewState, getInterior(explorer, screen, layout.body));
    drawFooter(getInterior(explorer, screen, layout.footer), view->getKeyHints(viewState));
    const Panel contentPanel = Panel_getRowsFrom(screen, layout.banner.y + layout.banner.height);
    if (view->chrome != CHROME_NONE) {
        Sliders_drawNoEffectNote(explorer, getInterior(explorer, screen, layout.noEffectNote));
        CursorPanel_draw(explorer, getInterior(explorer, screen, layout.cursorPanel));
        drawSeriesRatio(explorer, getInterior(explorer, screen, layout.seriesRatio));
        drawParagraph(getInterior(explorer, screen, layout.legend), STYLE_NORMAL, legend.text);
        const Panel explanationPanel = getInterior(explorer, screen, layout.explanation);
        if (explanationPanel.height < heights.explanation)
            CursorPanel_drawNote(explorer, explanationPanel);
        else
            CursorPanel_drawExplanation(explorer, explanationPanel);
        drawParagraph(getInterior(explorer, screen, layout.hint), STYLE_BOLD, explorer->hint);
        Border_drawColumn(contentPanel, 0);
        Border_drawColumn(contentPanel, screen.width - 1);
    }
    Border_joinLines(contentPanel);

    // Messages and dialogs start below the banner, so the LIVE or RECORDED label stays visible.
    drawMessage(explorer, contentPanel);
    Dialog_draw(&explorer->dialog, contentPanel);
    CursorValues_free(&explorer->cursorValues);
}
