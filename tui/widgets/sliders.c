#include "tui/widgets/chrome.h"

#include <math.h>
#include <string.h>

#include "codegen/ptx.h"
#include "plot/canvas.h"
#include "plot/lane_map.h"

enum {
    TRACK_START_COLUMN = 13,
    VALUE_WIDTH = 9,
    MIN_TRACK_WIDTH = 6,
    MIN_WRAP_WIDTH = 24,
    MIN_HEIGHT_FOR_ALL_SLIDERS = 36
};

static bool isCpuBackend(const Explorer *explorer) {
    return Explorer_getBackend(explorer) == BACKEND_CPU;
}

ShortString Sliders_formatValueList(const KnobState *knobState, KnobId knob) {
    const ValueList *values = &knobState->sweep.values[knob];
    if (values->count < 2)
        return Axis_formatValue(knob, Point_getValue(&knobState->cursor, knob));
    ShortString label = {""};
    for (size_t i = 0; i < values->count; i++)
        String_appendFormat(label.text, sizeof label.text, "%s%s", i ? "," : "",
                            Axis_formatValue(knob, values->items[i]).text);
    return label;
}

static ShortString describeConflict(const Explorer *explorer) {
    const Point *point = &explorer->knobState.cursor;
    const char *scopeName = TableLayout_isPerBlock(point) && point->among == SHARING_GRID
                                ? "block"
                                : Knob_getChoiceName(KNOB_AMONG, point->among);
    const ShortString targetsLabel =
        Axis_formatValue(KNOB_TARGETS, Point_getValue(point, KNOB_TARGETS));
    const char *pluralSuffix = point->targets > 1 ? "es" : "";
    if (isCpuBackend(explorer) || (point->among == SHARING_GRID && !TableLayout_isPerBlock(point)))
        return String_format("of updates go to %s contended address%s", targetsLabel.text,
                             pluralSuffix);
    return String_format("of updates go to %s address%s per %s", targetsLabel.text, pluralSuffix,
                         scopeName);
}

static ShortString describeKnob(const Explorer *explorer, KnobId knob) {
    const KnobState *knobState = &explorer->knobState;
    const double value = Point_getValue(&knobState->cursor, knob).number;
    const char *pluralSuffix = value == 1 ? "" : "s";

    const size_t valueCount = knobState->sweep.values[knob].count;
    if (valueCount > 1) {
        const ShortString list = Sliders_formatValueList(knobState, knob);
        return strlen(list.text) + strlen("(list: )") < sizeof list.text
                   ? String_format("(list: %s)", list.text)
                   : String_format("(list of %zu values)", valueCount);
    }
    if (knob == KNOB_CONFLICT)
        return describeConflict(explorer);
    if (knob == KNOB_WARPS && knobState->maxWarps)
        return isCpuBackend(explorer)
                   ? String_format("CPU thread%s, of %u", pluralSuffix, knobState->maxWarps)
                   : String_format("warp%s per SM (%.3g %%)", pluralSuffix,
                                   100 * value / knobState->maxWarps);
    if (knob == KNOB_WARPS)
        return String_format("the device's maximum");
    if (knob == KNOB_STRIDE)
        return String_format("element%s between adjacent addresses", pluralSuffix);
    return String_format("(%s)", Knob_get(knob)->helpText);
}

static void drawTrack(Explorer *explorer, Panel track, KnobId knob, CellStyle style) {
    if (!track.height) // listing the steps is expensive in a replay
        return;
    const Glyphs *glyphs = track.buffer->glyphs;
    ValueList steps = KnobState_getSteps(&explorer->knobState, knob);
    const size_t lastIndex = steps.count - 1;
    const size_t index =
        KnobState_findValueIndex(&steps, Point_getValue(&explorer->knobState.cursor, knob));
    const int handleColumn =
        Canvas_getColumn(track, lastIndex ? (double)index / (double)lastIndex : 1);
    for (int x = 0; x < track.width; x++) {
        Panel_drawGlyph(track, x, 0, x > handleColumn ? STYLE_DIM : style,
                        x > handleColumn   ? glyphs->horizontalLine
                        : x < handleColumn ? glyphs->thickLine
                                           : glyphs->sliderHandle);
        const long stepIndex = lround((double)x / Int_max(1, track.width - 1) * (double)lastIndex);
        Explorer_addClickRegion(explorer, Panel_getSubpanel(track, (Rect){x, 0, 1, 1}), knob,
                                steps.items[stepIndex]);
    }
    const Point *markedPoint = explorer->knobState.markedPoint;
    const size_t markedIndex =
        markedPoint ? ValueList_findIndex(&steps, Point_getValue(markedPoint, knob)) : steps.count;
    const int markedColumn =
        Canvas_getColumn(track, lastIndex ? (double)markedIndex / (double)lastIndex : 1);
    if (markedIndex < steps.count && (markedIndex == index || markedColumn != handleColumn))
        Panel_drawGlyph(track, markedColumn, 0, STYLE_ACCENT, glyphs->markers[MARKER_SITE]);
    ValueList_free(&steps);
}

// Returns the row count, which exceeds 1 if the description wraps.
static int drawSlider(Explorer *explorer, Panel panel, KnobId knob) {
    const Panel row = Panel_getRow(panel, 0);
    const KnobState *knobState = &explorer->knobState;
    const bool isSelected = knob == knobState->selectedKnob,
               isActive = Point_isKnobActive(&knobState->cursor, knob);
    const CellStyle titleStyle = !isActive ? STYLE_DIM : isSelected ? STYLE_BOLD : STYLE_NORMAL;
    Explorer_addClickRegion(explorer, row, knob, KnobValue_fromNumber(NAN));
    if (isSelected)
        Panel_drawGlyph(row, 1, 0, STYLE_ACCENT, row.buffer->glyphs->pointer);
    Panel_drawText(row, 3, 0, titleStyle, "%s", Explorer_getKnob(explorer, knob).title);
    const char *noEffectReason = KnobState_getNoEffectReason(knobState, knob);
    const ShortString description = noEffectReason ? String_format("no effect %s", noEffectReason)
                                                   : describeKnob(explorer, knob);
    const ShortString value =
        String_format("%s%s", Axis_formatValue(knob, Point_getValue(&knobState->cursor, knob)).text,
                      Knob_get(knob)->kind == KIND_PERCENT ? " %" : "");
    const int valueWidth = CellBuffer_getDisplayWidth(value.text),
              valuePadding = Int_max(0, VALUE_WIDTH - 2 - valueWidth);
    const int maxTrackWidth = row.width < 38 ? 0 : Int_min(64, row.width * 3 / 10 - 6);
    // `trackWidth` shrinks to fit `description`, down to MIN_TRACK_WIDTH.
    const int trackWidth =
        Int_min(maxTrackWidth, Int_max(MIN_TRACK_WIDTH,
                                       row.width - TRACK_START_COLUMN - valuePadding - valueWidth -
                                           3 - CellBuffer_getDisplayWidth(description.text)));
    drawTrack(explorer, Panel_getSubpanel(row, (Rect){TRACK_START_COLUMN, 0, trackWidth, 1}), knob,
              isSelected && isActive ? STYLE_ACCENT : STYLE_DIM);
    const int endColumn = Panel_drawText(row, TRACK_START_COLUMN + trackWidth + 1 + valuePadding, 0,
                                         isActive ? STYLE_BOLD : STYLE_DIM, "%s", value.text);
    const CellStyle descriptionStyle = noEffectReason ? STYLE_WARNING
                                       : isSelected   ? STYLE_NORMAL
                                                      : STYLE_DIM;
    const Panel descriptionPanel = Panel_getSubpanel(
        panel, (Rect){endColumn + 1, 0, panel.width - endColumn - 2, panel.height});
    if (descriptionPanel.width >= MIN_WRAP_WIDTH)
        return Panel_drawWrappedText(descriptionPanel, 0, descriptionStyle, description.text);
    Panel_drawText(row, endColumn + 1, 0, descriptionStyle, "%s", description.text);
    return 1;
}

// States the workload: "GPU threads call atomicAdd on u32 values in global memory".
static ShortString describeWorkload(const Explorer *explorer) {
    const Point *point = &explorer->knobState.cursor;
    const char *typeName = Knob_getChoiceName(KNOB_TYPE, point->type),
               *opName = Knob_getChoiceName(KNOB_OP, point->op),
               *intrinsicName = Ptx_getIntrinsicName(point);
    if (isCpuBackend(explorer))
        return String_format("CPU threads apply an atomic %s to %s values", opName, typeName);
    const ShortString action = intrinsicName ? String_format("call %s on", intrinsicName)
                                             : String_format("apply an atomic %s to", opName);
    return String_format("GPU threads %s %s values in %s memory", action.text, typeName,
                         Knob_getChoiceName(KNOB_SPACE, point->space));
}

static int drawAllSliders(Explorer *explorer, Panel panel) {
    KnobId knobs[KNOB_COUNT];
    const size_t knobCount = KnobState_listSelectableKnobs(&explorer->knobState, false, knobs);
    Panel_drawHeading(panel, describeWorkload(explorer).text, "");
    int y = 1;
    for (size_t i = 0; i < knobCount; i++)
        y += drawSlider(explorer, Panel_getRowsFrom(panel, y), knobs[i]);
    return y;
}

// On a short screen, the table replaces every slider except that of the selected knob.
static int drawKnobs(Explorer *explorer, Panel panel) {
    const KnobState *knobState = &explorer->knobState;
    if (!knobState->showsAllKnobs)
        return drawAllSliders(explorer, panel);
    if (panel.buffer->height < MIN_HEIGHT_FOR_ALL_SLIDERS) {
        const int y = KnobTable_draw(explorer, panel);
        return y + drawSlider(explorer, Panel_getRowsFrom(panel, y), knobState->selectedKnob);
    }
    const int y = Int_max(drawAllSliders(explorer, panel), MAIN_KNOB_COUNT + 2);
    return y + KnobTable_draw(explorer, Panel_getRowsFrom(panel, y));
}

int Sliders_getPreferredHeight(Explorer *explorer, Panel emptyPanel) {
    return drawKnobs(explorer, emptyPanel);
}

void Sliders_draw(Explorer *explorer, Panel panel) {
    if (drawKnobs(explorer, Panel_getRowsFrom(panel, panel.height)) <= panel.height)
        drawKnobs(explorer, panel);
    else
        drawSlider(explorer, panel, explorer->knobState.selectedKnob);
}

static bool affectsScheduledPoint(const Scheduler *scheduler, KnobId knob) {
    for (size_t i = 0; i < scheduler->results.count; i++)
        if (!Point_getNoEffectReason(&scheduler->results.items[i].point, knob))
            return true;
    return !scheduler->results.count;
}

// Returns the reason that Sliders_drawNoEffectNote shows for `knob`, or NULL to omit `knob`.
static const char *getNoteReason(const Explorer *explorer, KnobId knob) {
    const KnobState *knobState = &explorer->knobState;
    if (explorer->view->chrome == CHROME_FULL) {
        if (knobState->showsAllKnobs)
            return KnobState_getNoEffectReason(knobState, knob);
        KnobId sliderKnobs[KNOB_COUNT];
        const size_t sliderCount = KnobState_listSelectableKnobs(knobState, false, sliderKnobs);
        for (size_t i = 0; i < sliderCount; i++)
            if (sliderKnobs[i] == knob)
                return NULL;
    }
    const bool isAxisOrList = knob == knobState->axis || knob == Explorer_getYAxis(explorer).knob ||
                              knobState->sweep.values[knob].count > 1;
    return (isAxisOrList || KnobState_isModified(knobState, knob)) &&
                   !affectsScheduledPoint(&explorer->scheduler, knob)
               ? Point_getNoEffectReason(&knobState->cursor, knob)
               : NULL;
}

int Sliders_drawNoEffectNote(const Explorer *explorer, Panel panel) {
    KnobId knobs[KNOB_COUNT];
    const size_t knobCount = KnobState_listSelectableKnobs(&explorer->knobState, true, knobs);
    const char *reasons[KNOB_COUNT];
    for (size_t i = 0; i < knobCount; i++)
        reasons[i] = getNoteReason(explorer, knobs[i]);
    char note[512] = "";
    for (size_t i = 0; i < knobCount; i++) {
        const char *reason = reasons[i];
        if (!reason)
            continue;
        const char *separator = *note ? "; " : "No effect: ";
        for (size_t j = i; j < knobCount; j++) {
            if (!reasons[j] || strcmp(reasons[j], reason) != 0)
                continue;
            String_appendFormat(note, sizeof note, "%s%s", separator,
                                Explorer_getKnob(explorer, knobs[j]).name);
            separator = ", ";
            reasons[j] = NULL;
        }
        String_appendFormat(note, sizeof note, " %s", reason);
    }
    return Panel_drawWrappedText(
        Panel_getSubpanel(panel, (Rect){1, 0, panel.width - 2, panel.height}), 0,
        explorer->knobState.showsAllKnobs ? STYLE_DIM : STYLE_WARNING, note);
}
