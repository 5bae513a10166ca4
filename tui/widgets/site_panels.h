// The panels that show a traced site itself, as opposed to the curves at its nearest knobs.
#pragma once

#include "plot/cell_buffer.h"
#include "report/site_detail.h"
#include "trace/site_report.h"

// Draws the source line and, if `panel` has room, the lines around it.
void SitePanels_drawSource(Panel panel, const SiteReport *row, const SiteDetail *detail);

void SitePanels_drawLaneMap(Panel panel, const SiteReport *row, const SiteDetail *detail);
void SitePanels_drawHottest(Panel panel, const SiteReport *row);
