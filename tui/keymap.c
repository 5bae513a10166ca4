#include "tui/keymap.h"

#include "util/memory.h"

static const KeyBinding keyBindings[ACTION_COUNT] = {
    [ACTION_LEFT] = {"Left, h", "decrease the knob", {INPUT_LEFT, 'h', INPUT_WHEEL_DOWN}},
    [ACTION_RIGHT] = {"Right, l", "increase the knob", {INPUT_RIGHT, 'l', INPUT_WHEEL_UP}},
    [ACTION_UP] = {"Up, k", "select the knob above", {INPUT_UP, 'k'}},
    [ACTION_DOWN] = {"Down, j", "select the knob below", {INPUT_DOWN, 'j'}},
    [ACTION_FIRST] = {"Home", "go to the first value", {INPUT_HOME}},
    [ACTION_LAST] = {"End", "go to the last value", {INPUT_END}},
    [ACTION_SELECT] = {"Enter", "select or type values", {INPUT_ENTER}},
    [ACTION_INPUT_VALUE] = {"=, 0-9", "type a value, list or range", {'='}},
    [ACTION_NEXT_SERIES] = {"Tab", "focus the next series", {'\t'}},
    [ACTION_PREVIOUS_SERIES] = {"Shift-Tab", "focus the previous series", {INPUT_BACK_TAB}},
    [ACTION_KERNELS] = {"K", "choose the kernels", {'K'}},
    [ACTION_TYPES] = {"t", "choose the type", {'t'}},
    [ACTION_OPS] = {"o", "choose the operation", {'o'}},
    [ACTION_TOGGLE_KNOB_TABLE] = {"m", "show or hide more knobs", {'m'}},
    [ACTION_X_KNOB] = {"x", "choose the x-axis knob", {'x'}},
    [ACTION_Y_KNOB] = {"y", "choose the heat map's y knob", {'y'}},
    [ACTION_RESET_KNOBS] = {"d", "reset every knob", {'d'}},
    [ACTION_REMEASURE] = {"r", "measure again", {'r'}},
    [ACTION_CONTINUOUS] = {"Space", "sample continuously, or stop", {' '}},
    [ACTION_BACKEND] = {"b", "switch between GPU and CPU", {'b'}},
    [ACTION_NEXT_VIEW] = {"v", "show the next view", {'v'}},
    [ACTION_LANE_VIEW] = {"w", "show a warp's lane map", {'w'}},
    [ACTION_TIMELINE_VIEW] = {"T", "show a timeline of warps", {'T'}},
    [ACTION_NEXT_STEP] = {"]", "step the timeline forward", {']'}},
    [ACTION_PREVIOUS_STEP] = {"[", "step the timeline back", {'['}},
    [ACTION_HEATMAP_VIEW] = {"H", "show the heat map", {'H'}},
    [ACTION_CODE_VIEW] = {"c", "show CUDA, PTX and SASS", {'c'}},
    [ACTION_LESSONS] = {"L", "open the lessons", {'L'}},
    [ACTION_NEXT_CLAIM] = {"n", "go to a lesson's next claim", {'n'}},
    [ACTION_ANSWER] = {"a", "show a lesson task's answer", {'a'}},
    [ACTION_REPORT] = {"R", "show the report's sites", {'R'}},
    [ACTION_BACK] = {"Esc", "go back to the curves", {INPUT_ESCAPE}},
    [ACTION_PAGE_UP] = {"PgUp", "scroll up a page", {INPUT_PAGE_UP}},
    [ACTION_PAGE_DOWN] = {"PgDn", "scroll down a page", {INPUT_PAGE_DOWN}},
    [ACTION_PLOT_COLUMN] = {"P", "choose the plotted column", {'P'}},
    [ACTION_SCALE] = {"g", "switch log and linear scale", {'g'}},
    [ACTION_TOGGLE_MODEL] = {"M", "draw the model's estimate", {'M'}},
    [ACTION_PIN] = {"p", "pin the curves, or unpin", {'p'}},
    [ACTION_OVERLAY] = {"O", "overlay a saved file", {'O'}},
    [ACTION_SAVE] = {"s", "save the results", {'s'}},
    [ACTION_COMMAND] = {"$", "show this screen's command", {'$'}},
    [ACTION_REDRAW] = {"Ctrl-L", "redraw the screen", {CTRL_KEY('L')}},
    [ACTION_HELP] = {"?", "explain terms; twice: keys", {'?'}},
    [ACTION_QUIT] = {"q", "quit", {'q'}},
};

const KeyBinding *Keymap_getBinding(Action action) {
    return &keyBindings[action];
}

Action Keymap_findAction(int key) {
    if ((key >= '0' && key <= '9') || key == '.')
        return ACTION_INPUT_VALUE;
    for (Action action = 0; action < ACTION_COUNT && key != INPUT_NONE; action++)
        for (size_t i = 0; i < ARRAY_SIZE(keyBindings[action].keyCodes); i++)
            if (keyBindings[action].keyCodes[i] == key)
                return action;
    return ACTION_NONE;
}

int Keymap_getScrollDelta(int key, int pageRows) {
    if (key == INPUT_WHEEL_UP || key == INPUT_WHEEL_DOWN)
        return key == INPUT_WHEEL_UP ? -1 : 1;
    switch (Keymap_findAction(key)) {
    case ACTION_UP: return -1;
    case ACTION_DOWN: return 1;
    case ACTION_PAGE_UP: return -pageRows;
    case ACTION_PAGE_DOWN: return pageRows;
    case ACTION_FIRST: return -MAX_SCROLL_ROWS;
    case ACTION_LAST: return MAX_SCROLL_ROWS;
    default: return 0;
    }
}
