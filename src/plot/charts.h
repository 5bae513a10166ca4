// The character-cell charts: curves, histograms, heat maps, and the plain-text chart.
#pragma once

#include "plot/cell_buffer.h"
#include "plot/figure.h"

typedef enum {
    STALENESS_NONE,
    STALENESS_SAME_CONFIG,  // same knob values, earlier measurement: stale marker
    STALENESS_OTHER_CONFIG, // measured with other knob values: stale marker and dim line
} Staleness;

// The value range of a plot, and the number of distinct dot rows or colors in that range.
typedef struct {
    Scale scale;
    double min, max;
    int stepCount; // 0 if the plot prints its values as text, or if PlotColumn_isTimed is false
} PlotResolution;

// The explorer's additions to a figure. A zero-initialized overlay adds nothing.
typedef struct {
    const Result *cursorResult; // a result of the figure, or NULL; its series is drawn on top
    const Result *firstResult;  // base for the indices into `staleness` and `baselines`
    const Staleness *staleness; // per result, or NULL
    const double *baselines;    // per result, or NULL: a value to draw as a dotted line, or NaN
    bool showsModel;            // draw Result.modelGops for the series of `cursorResult`
    bool labelsIncorrect;       // explain the marker of incorrect results inside the plot area
    const Point *markedPoint;   // its x value is marked as that of a traced site; may be NULL
} PlotOverlay;

// Draws the heading, the axes, and the lines, stems or bars. Extends `figure->y` to include the
// overlay values. Returns the plot area inside the axes, which is empty for PLOT_BARS and if
// no result has a value.
Panel Curves_draw(Panel panel, Figure *figure, const PlotOverlay *overlay);

// Pads `axis` so that Curves_drawXAxis spaces its ticks evenly. Call it before drawing the data.
void Curves_alignXAxis(Axis *axis, int width);

// Draws the axis line in row 0, over `width` columns from `left`, and the tick labels in row 1.
void Curves_drawXAxis(Panel panel, const Axis *axis, int left, int width);

typedef struct {
    const Result *result; // the row is empty if this is NULL or has no samples
    const char *label;
    size_t seriesIndex; // selects the color and the marker
    bool isStale;       // draw with STYLE_DIM, and omit the median and percentiles
} HistogramRow;

// Draws one timing histogram per row on a common axis. All rows must have `metric`. Throughput is
// converted to microseconds per million updates; latency is in cycles. Each row shows its marker
// and median and, if the width allows, its label and its 5th and 95th percentiles.
void Histogram_draw(Panel panel, const HistogramRow *rows, size_t rowCount, Metric metric);

// Returns the panel height for `rowCount` histograms, including the heading and the axis.
static inline int Histogram_getHeight(size_t rowCount, int linesPerRow) {
    return (int)rowCount * linesPerRow + 3;
}

// The input of a heat map: results over two knobs.
typedef struct {
    KnobId xKnob, yKnob;
    int columnCount, rowCount;
    const Result *results;      // row-major, starting at the bottom left
    const Staleness *staleness; // per result
    int cursorColumn, cursorRow;
    Scale scale; // of the color axis
    PlotColumn column;
} Heatmap;

// The position and size of the visible heat map cells, which are scrolled to contain the cursor,
// and the resolution of their values.
typedef struct {
    Panel panel;
    int cellWidth, cellHeight, firstColumn, firstRow;
    PlotResolution resolution;
} HeatmapLayout;

// Colors only results with STALENESS_NONE. Uses shade glyphs unless CellBuffer.hasBackgrounds.
HeatmapLayout Heatmap_draw(Panel panel, const Heatmap *heatmap);

// Prints one plain-text chart per metric: the device, LIVE or RECORDED, the common knob values, the
// curves or bars, and a legend that lists lost updates and missing points. Adds histograms for bars
// or a single x value. See Glyphs_select for `glyphSetName`.
void TextChart_print(FILE *stream, const Result *results, size_t resultCount, PlotOptions options,
                     const char *glyphSetName);
