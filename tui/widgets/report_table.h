// Draws the ranked sites of a trace, and the details of the selected one.
#pragma once

#include "plot/cell_buffer.h"
#include "tui/report_state.h"

// Scrolls `state` so that the selected row is visible.
void ReportTable_draw(ReportState *state, Panel panel);

// "Replaying on the GPU: 40 %."
ShortString ReportTable_formatProgress(const ReportState *state);
