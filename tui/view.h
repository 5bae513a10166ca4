// The interface of a view. A view is one file in tui/views/ that defines a View, and one row in
// tui/views/view_table.h.
#pragma once

#include "config/knob.h"
#include "plot/cell_buffer.h"
#include "tui/keymap.h"

typedef struct Explorer Explorer;

// The widgets that the frame draws around a view, besides the header, banner and footer.
typedef enum {
    // Sliders above the view; each series' measurement at the cursor and the "Why:" line below it.
    CHROME_FULL,
    CHROME_POINT, // the measurement of the cursor's point and the Why line below
    CHROME_NONE,
} Chrome;

// One entry of the footer. An array of them ends in an entry whose `keys` is NULL.
typedef struct {
    const char *keys; // "j/k" and "h/l" are drawn as arrows
    const char *description;
} KeyHint;

// The second knob of a view that plots over two knobs.
typedef struct {
    KnobId knob; // KNOB_NONE until the view has scheduled its points
    int valueCount;
} YAxis;

// Every function except `draw` and `getKeyHints` may be NULL. `state` is the result of
// `createState`, or NULL for a view without that function.
typedef struct {
    Chrome chrome;
    bool plotsOverlays;    // draws the baseline and the model's estimate over its curves
    bool hidesKnobs;       // the header omits the knob values
    bool disablesMouse;    // so that the terminal can select text
    bool isSkippedInCycle; // ACTION_NEXT_VIEW does not show this view

    // Each is called once. The state persists while other views are shown.
    void *(*createState)(void);
    void (*freeState)(void *state);

    void (*draw)(Explorer *explorer, void *state, Panel panel);

    // In order of priority. The frame appends the quit and help keys.
    const KeyHint *(*getKeyHints)(const void *state);

    // Replaces the scheduler's phase in the header.
    const char *(*getPhaseName)(const Explorer *explorer);

    // Receives each key while the view is shown and no dialog is open. Returns true if it consumed
    // the key.
    bool (*handleKey)(Explorer *explorer, void *state, int key, Action action);

    // Receives each action that `handleKey` of the shown view did not consume, even while this view
    // is hidden, so it handles the key that opens the view. Returns true if it consumed the action.
    bool (*handleGlobalAction)(Explorer *explorer, void *state, Action action);

    // Calls Scheduler_start. It is called when the device is open and Explorer.needsMeasurement is
    // set, which includes entering the view. NULL selects Explorer_measureCurves.
    void (*scheduleMeasurements)(Explorer *explorer, void *state);

    // Returns the y knob of a two-knob view. If this is not NULL, a click moves the cursor without
    // changing the axes.
    YAxis (*getYAxis)(const void *state);

    // The event loop polls this descriptor (-1 for none), even while the view is hidden, and calls
    // `handleReadableFd` when it has input. That returns true to request a redraw.
    int (*getPollFd)(const void *state);
    bool (*handleReadableFd)(Explorer *explorer, void *state);
} View;
