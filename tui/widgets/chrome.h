// The widgets that the frame draws around a view (see Chrome): the header (header.c), the knobs
// (sliders.c, knob_table.c), and the measurements at the cursor (cursor_panel.c). A returned row
// count is the height of the entire content, even if `panel` clips it.
#pragma once

#include "tui/explorer.h"

// Draws LIVE or RECORDED, the device, the phase and, if they fit, the settings that no slider
// shows.
void Header_draw(const Explorer *explorer, Panel row);

// Draws the reason for falling back to a recording, and the settings that do not fit in the header.
// Returns the row count.
int Header_drawBanner(const Explorer *explorer, Panel panel);

// Draws every selectable knob, in one titled column per group. Returns the row count.
int KnobTable_draw(Explorer *explorer, Panel panel);

// The row count that Sliders_draw needs at the width of `emptyPanel`, which has no rows.
int Sliders_getPreferredHeight(Explorer *explorer, Panel emptyPanel);

// Draws a slider for each main knob and for the selected knob, and the table of all knobs if
// KnobState.showsAllKnobs is set.
void Sliders_draw(Explorer *explorer, Panel panel);

// Lists the knobs that have no effect and no visible slider, grouped by reason. If the table of all
// knobs is shown, lists every such knob; otherwise only those that are an axis, have multiple
// values or differ from their default. Returns the row count.
int Sliders_drawNoEffectNote(const Explorer *explorer, Panel panel);

// Formats a knob's values as a comma-separated list: "1,8,32".
ShortString Sliders_formatValueList(const KnobState *knobState, KnobId knob);

// Draws a heading and the measurement of each item of Explorer.cursorValues or, with CHROME_POINT,
// of the cursor's point.
void CursorPanel_draw(Explorer *explorer, Panel panel);
int CursorPanel_getPreferredHeight(Explorer *explorer, Panel emptyPanel);

// Draws the Why line, which explains the result at the cursor or why it failed, and that result's
// note if it does not fit beside the measurement. Returns the row count.
int CursorPanel_drawExplanation(Explorer *explorer, Panel panel);

// Like CursorPanel_drawExplanation, but omits the Why line.
int CursorPanel_drawNote(Explorer *explorer, Panel panel);
