// The rows above the panels: the source of the results, the settings and the phase.
#include "tui/widgets/chrome.h"

#include <string.h>

enum { PHASE_WIDTH = 10, GAP_WIDTH = 2 };

static const char PROGRAM_NAME[] = "atomscope";

// Whether the shown view has a separate series for each of the knob's values.
static bool isSeriesKnob(const Explorer *explorer, KnobId knob) {
    Point series[MAX_SERIES];
    const size_t seriesCount =
        explorer->view->scheduleMeasurements && !explorer->view->plotsOverlays
            ? 0
            : KnobState_listSeriesPoints(&explorer->knobState, series);
    return seriesCount && Point_compareKnob(&series[0], &series[seriesCount - 1], knob) != 0;
}

static ShortString formatVisibleValues(const Explorer *explorer, KnobId knob) {
    const KnobState *knobState = &explorer->knobState;
    return isSeriesKnob(explorer, knob)
               ? Sliders_formatValueList(knobState, knob)
               : Axis_formatValue(knob, Point_getValue(&knobState->cursor, knob));
}

// The header's summary: the operation, type and space, and each modified knob that no slider or
// axis shows.
static ShortString formatHeaderKnobs(const Explorer *explorer) {
    if (explorer->view->hidesKnobs)
        return (ShortString){""};
    const KnobState *knobState = &explorer->knobState;
    const bool isPointChrome = explorer->view->chrome == CHROME_POINT;
    const bool hasSingleKernel = knobState->sweep.values[KNOB_KERNEL].count == 1;
    ShortString label = String_format(
        "%s%s%s %s %s", hasSingleKernel ? formatVisibleValues(explorer, KNOB_KERNEL).text : "",
        hasSingleKernel ? " " : "", formatVisibleValues(explorer, KNOB_OP).text,
        formatVisibleValues(explorer, KNOB_TYPE).text,
        formatVisibleValues(explorer, KNOB_SPACE).text);
    for (KnobId knob = isPointChrome ? 0 : KNOB_TARGETS; knob < KNOB_COUNT; knob++) {
        const bool isExcluded =
            knob == KNOB_KERNEL || knob == KNOB_OP || knob == KNOB_TYPE || knob == KNOB_SPACE ||
            (isPointChrome &&
             (knob == knobState->axis || knob == Explorer_getYAxis(explorer).knob));
        if (!isExcluded && (KnobState_isModified(knobState, knob) || isSeriesKnob(explorer, knob)))
            String_appendFormat(label.text, sizeof label.text, " %s=%s",
                                Explorer_getKnob(explorer, knob).name,
                                formatVisibleValues(explorer, knob).text);
    }
    return label;
}

static const char *getSourceLabel(const Explorer *explorer) {
    return explorer->session.measureOptions.recording ? " RECORDED "
           : !Explorer_getDevice(explorer)            ? ""
           : explorer->isContinuous                   ? " LIVE, continuous "
                                                      : " LIVE ";
}

static ShortString formatDeviceLabel(const Explorer *explorer, int screenWidth) {
    const DeviceInfo *device = Explorer_getDevice(explorer);
    return !device             ? String_format("opening the device")
           : screenWidth < 100 ? String_format("%s", device->name)
                               : Figure_formatDevice(device);
}

static int getFieldWidth(const char *text) {
    return *text ? CellBuffer_getDisplayWidth(text) + GAP_WIDTH : 0;
}

// The columns of the header that remain beside the source, the device and the phase.
static int getSpareWidth(const Explorer *explorer, int screenWidth) {
    return screenWidth - PHASE_WIDTH - getFieldWidth(getSourceLabel(explorer)) -
           getFieldWidth(formatDeviceLabel(explorer, screenWidth).text);
}

static bool canFitKnobsInHeader(const Explorer *explorer, int screenWidth) {
    return getFieldWidth(formatHeaderKnobs(explorer).text) <= getSpareWidth(explorer, screenWidth);
}

// In a narrow terminal, the program name is dropped first, then the recording's name, and the LIVE
// or RECORDED label last.
void Header_draw(const Explorer *explorer, Panel row) {
    const bool isRecorded = explorer->session.measureOptions.recording;
    const ShortString knobsLabel =
        canFitKnobsInHeader(explorer, row.width) ? formatHeaderKnobs(explorer) : (ShortString){""};
    const int spareWidth = getSpareWidth(explorer, row.width) - getFieldWidth(knobsLabel.text);
    int x = 0;
    const int nameWidth =
        isRecorded && !*explorer->banner ? getFieldWidth(explorer->recordingName) + 1 : 0;
    const bool showsRecordingName = nameWidth && nameWidth <= spareWidth;
    if (getFieldWidth(PROGRAM_NAME) + 1 + showsRecordingName * nameWidth <= spareWidth)
        x = Panel_drawText(row, 1, 0, STYLE_BOLD, "%s", PROGRAM_NAME) + GAP_WIDTH;
    x = Panel_drawText(row, x, 0, isRecorded ? STYLE_BANNER : STYLE_LIVE, "%s",
                       getSourceLabel(explorer));
    const int phaseColumn = Int_max(x, row.width - PHASE_WIDTH);
    Panel_drawText(row, phaseColumn, 0, STYLE_DIM, "%s",
                   explorer->view->getPhaseName
                       ? explorer->view->getPhaseName(explorer)
                       : PHASE_NAMES[Scheduler_getPhase(&explorer->scheduler)]);
    const Panel fields = Panel_getSubpanel(row, (Rect){0, 0, phaseColumn - 1, 1});
    x = Panel_drawText(fields, x + 1, 0, STYLE_NORMAL, "%s",
                       formatDeviceLabel(explorer, row.width).text);
    if (showsRecordingName)
        Panel_drawText(fields, x + 1, 0, STYLE_DIM, "(%s)", explorer->recordingName);
    Panel_drawRightAligned(fields, fields.width - 1, 0, STYLE_NORMAL, knobsLabel.text);
}

int Header_drawBanner(const Explorer *explorer, Panel panel) {
    const Panel textPanel = Panel_getSubpanel(panel, (Rect){1, 0, panel.width - 2, panel.height});
    int y = 0;
    if (explorer->session.measureOptions.recording && *explorer->banner) {
        // In `banner`, advice follows the first semicolon. Omit it if the panel is under 160
        // columns.
        const int causeLength = (int)strcspn(explorer->banner, panel.width < 160 ? ";\n" : "\n");
        y = Panel_drawWrappedText(
            textPanel, y, STYLE_DIM,
            String_format("Not live: %.*s. b: live CPU", causeLength, explorer->banner).text);
    }
    return canFitKnobsInHeader(explorer, panel.width)
               ? y
               : Panel_drawWrappedText(textPanel, y, STYLE_NORMAL,
                                       formatHeaderKnobs(explorer).text);
}
