// Computes the screen's regions. They never overlap or extend past the screen, and lower-priority
// regions get a height of 0 as it shrinks. The series ratio gets all of its rows or none. The
// explanation gets all of its rows, only those of its note, or none.
#pragma once

#include "plot/cell_buffer.h"

enum { MIN_PLOT_ROWS = 5 }; // the smallest body in which a plot is drawn

// The requested row count of each region.
typedef struct {
    int banner, knobs, cursorPanel, legend, explanation, hint, noEffectNote, seriesRatio;
    int resultNote; // the rows of `explanation` that contain the result's note
} PreferredHeights;

typedef struct {
    Rect header, banner, knobs, noEffectNote, body, cursorPanel, seriesRatio, legend, explanation,
        hint, footer;
} ScreenLayout;

ScreenLayout ScreenLayout_compute(int width, int height, PreferredHeights preferredHeights);

typedef struct {
    Rect curves, histograms, lanes; // with a sidebar, the column after `curves` is a border
} PlotLayout;

// Divides the body of the curves view, which has one histogram for each of `seriesCount` series.
PlotLayout PlotLayout_compute(int width, int height, int seriesCount);
