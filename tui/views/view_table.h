// The table of views.
#pragma once

#include "results/timeline.h"
#include "tui/view.h"
#include "util/error.h"

// One row for each view, in the order of ACTION_NEXT_VIEW. The first is the default view.
#define VIEW_TABLE(ROW)                                                                            \
    ROW(CURVES_VIEW)                                                                               \
    ROW(LANES_VIEW)                                                                                \
    ROW(TIMELINE_VIEW)                                                                             \
    ROW(HEATMAP_VIEW)                                                                              \
    ROW(CODE_VIEW)                                                                                 \
    ROW(LESSON_VIEW)                                                                               \
    ROW(REPORT_VIEW)                                                                               \
    ROW(SITE_VIEW)

#define DECLARE_VIEW(name) extern const View name;
VIEW_TABLE(DECLARE_VIEW)

#define VIEW_POINTER(name) &(name),
static const View *const VIEWS[] = {VIEW_TABLE(VIEW_POINTER)};

// Shows a lesson for `atomscope lesson NAME`, and adds a lesson from a path to the list. The
// session need not be open.
bool LessonView_openLesson(Explorer *explorer, const char *nameOrPath, Error *error);

// Shows the table for `atomscope report PATH`. For a trace without sites, prints the report
// instead, and sets Explorer.shouldQuit.
bool ReportView_openTrace(Explorer *explorer, const char *path, Error *error);

// Starts the replay of the sites if it is due; the device must be open. Returns true once the
// replay has ended, and the GPU is free for other measurements.
bool ReportView_updateReplay(Explorer *explorer);

// Shows a site of the open trace, and sets the knobs to its nearest ones.
void SiteView_openSite(Explorer *explorer, size_t siteNumber);

// Draws the curves of Explorer.cursorValues, which must have items.
void CurvesView_drawCurves(Explorer *explorer, Panel panel);

// Call it for each EVENT_TIMELINE.
void TimelineView_handleTimeline(Explorer *explorer, const Timeline *timeline);
