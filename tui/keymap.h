// The table that maps keys to named actions. It also generates the help page, and a test compares
// it with the manual page.
#pragma once

// A key code is a byte or one of these constants.
enum {
    INPUT_NONE = 0,
    INPUT_ENTER = '\r',
    INPUT_ESCAPE = 27,
    INPUT_BACKSPACE = 127,
    INPUT_LEFT = 256,
    INPUT_RIGHT,
    INPUT_UP,
    INPUT_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_BACK_TAB,
    INPUT_CLICK,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
};

#define CTRL_KEY(letter) ((letter)&0x1f)

typedef enum {
    ACTION_LEFT,
    ACTION_RIGHT,
    ACTION_UP,
    ACTION_DOWN,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_SELECT,
    ACTION_INPUT_VALUE,
    ACTION_NEXT_SERIES,
    ACTION_PREVIOUS_SERIES,
    ACTION_KERNELS,
    ACTION_TYPES,
    ACTION_OPS,
    ACTION_TOGGLE_KNOB_TABLE,
    ACTION_X_KNOB,
    ACTION_Y_KNOB,
    ACTION_RESET_KNOBS,
    ACTION_REMEASURE,
    ACTION_CONTINUOUS,
    ACTION_BACKEND,
    ACTION_NEXT_VIEW,
    ACTION_LANE_VIEW,
    ACTION_TIMELINE_VIEW,
    ACTION_NEXT_STEP,
    ACTION_PREVIOUS_STEP,
    ACTION_HEATMAP_VIEW,
    ACTION_CODE_VIEW,
    ACTION_LESSONS,
    ACTION_NEXT_CLAIM,
    ACTION_ANSWER,
    ACTION_REPORT,
    ACTION_BACK,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_PLOT_COLUMN,
    ACTION_SCALE,
    ACTION_TOGGLE_MODEL,
    ACTION_PIN,
    ACTION_OVERLAY,
    ACTION_SAVE,
    ACTION_COMMAND,
    ACTION_REDRAW,
    ACTION_HELP,
    ACTION_QUIT,
    ACTION_COUNT,
    ACTION_NONE = ACTION_COUNT
} Action;

typedef struct {
    const char *keyNames; // ASCII text for the help page: "Left, h"
    const char *helpText; // at most 28 characters, so that two columns fit in 80
    int keyCodes[3];
} KeyBinding;

// `action` must be below ACTION_COUNT. The help page lists the actions in enumeration order.
const KeyBinding *Keymap_getBinding(Action action);

// Returns ACTION_NONE for an unbound key.
Action Keymap_findAction(int key);

enum { MAX_SCROLL_ROWS = 1 << 20 }; // more rows than any text has

// The number of rows that `key` scrolls down: negative for up, and 0 if it is not a scroll key.
int Keymap_getScrollDelta(int key, int pageRows);
