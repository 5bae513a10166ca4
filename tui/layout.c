#include "tui/layout.h"

#include "plot/charts.h"
#include "plot/lane_map.h"
#include "util/memory.h"

enum {
    MIN_BODY_HEIGHT = 7,
    MIN_SIDEBAR_WIDTH = 32,
    MIN_CURVES_WIDTH = 38,
    DIVIDER_WIDTH = 2,
    MAX_HISTOGRAM_HEIGHT = 7
};

static int allocateRows(int *remainingRows, int requestedRows) {
    const int rowCount = Int_min(*remainingRows, requestedRows);
    *remainingRows -= rowCount;
    return rowCount;
}

ScreenLayout ScreenLayout_compute(int width, int height, PreferredHeights preferredHeights) {
    ScreenLayout layout = {0};
    int remainingRows = height;
    layout.header.height = allocateRows(&remainingRows, 1);
    layout.banner.height = allocateRows(&remainingRows, preferredHeights.banner);
    layout.knobs.height = allocateRows(&remainingRows, Int_min(preferredHeights.knobs, 1));
    layout.cursorPanel.height =
        allocateRows(&remainingRows, Int_min(preferredHeights.cursorPanel, 1));
    layout.footer.height = allocateRows(&remainingRows, 1);
    layout.legend.height = allocateRows(&remainingRows, preferredHeights.legend);
    layout.knobs.height +=
        allocateRows(&remainingRows, preferredHeights.knobs - layout.knobs.height);
    layout.body.height = remainingRows >= MIN_BODY_HEIGHT || !preferredHeights.knobs
                             ? allocateRows(&remainingRows, MIN_BODY_HEIGHT)
                             : 0;
    layout.noEffectNote.height = allocateRows(&remainingRows, preferredHeights.noEffectNote);
    layout.cursorPanel.height +=
        allocateRows(&remainingRows, preferredHeights.cursorPanel - layout.cursorPanel.height);
    layout.hint.height = allocateRows(&remainingRows, preferredHeights.hint);
    // A note qualifies the result, so it may take rows from the body.
    const int availableRows =
        remainingRows +
        (preferredHeights.resultNote ? Int_max(0, layout.body.height - MIN_PLOT_ROWS) : 0);
    if (preferredHeights.explanation <= availableRows)
        layout.explanation.height = preferredHeights.explanation;
    else if (preferredHeights.resultNote <= availableRows)
        layout.explanation.height = preferredHeights.resultNote;
    remainingRows -= layout.explanation.height; // if negative, the body shrinks
    if (preferredHeights.seriesRatio <= remainingRows)
        layout.seriesRatio.height = allocateRows(&remainingRows, preferredHeights.seriesRatio);

    Rect *const regions[] = {&layout.header,       &layout.banner, &layout.knobs,
                             &layout.noEffectNote, &layout.body,   &layout.cursorPanel,
                             &layout.seriesRatio,  &layout.legend, &layout.explanation,
                             &layout.hint,         &layout.footer};
    layout.body.height += remainingRows;
    int y = 0;
    for (size_t i = 0; i < ARRAY_SIZE(regions); i++) {
        *regions[i] = (Rect){0, y, width, regions[i]->height};
        y += regions[i]->height;
    }
    return layout;
}

PlotLayout PlotLayout_compute(int width, int height, int seriesCount) {
    PlotLayout layout = {.curves = {0, 0, width, height}};
    const int sidebarWidth = Int_max(MIN_SIDEBAR_WIDTH, width / 3);
    // Reserve the divider, which is directly right of the curves, and a 1-column margin on each
    // side of the sidebar.
    const int curvesWidth = width - sidebarWidth - DIVIDER_WIDTH - 1;
    if (curvesWidth < MIN_CURVES_WIDTH)
        return layout;
    layout.curves.width = curvesWidth;
    const bool canFitLaneMap =
        height >= Histogram_getHeight((size_t)Int_min(seriesCount, 3), 1) + LANE_MAP_SMALL_HEIGHT;
    const int availableRows = canFitLaneMap ? height - LANE_MAP_SMALL_HEIGHT : height;
    const int linesPerSeries = Int_clamp(
        (Int_min(availableRows, height / 2) - Histogram_getHeight(0, 0)) / Int_max(1, seriesCount),
        1, MAX_HISTOGRAM_HEIGHT);
    const int histogramHeight =
        canFitLaneMap
            ? Int_min(availableRows, Histogram_getHeight((size_t)seriesCount, linesPerSeries))
            : height;
    const int sidebarX = curvesWidth + DIVIDER_WIDTH;
    layout.histograms = (Rect){sidebarX, 0, sidebarWidth, histogramHeight};
    layout.lanes = (Rect){sidebarX, histogramHeight, sidebarWidth, height - histogramHeight};
    return layout;
}
