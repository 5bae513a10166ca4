#include "tui/widgets/dialog.h"

#include <stdlib.h>
#include <string.h>

#include "tui/glossary.h"
#include "tui/keymap.h"
#include "tui/widgets/menu.h"
#include "util/memory.h"

enum { PAGE_ROWS = 10, MAX_PROMPT_HELP_ROWS = 4, HELP_COLUMN_WIDTH = 40, HELP_KEYS_WIDTH = 10 };

void Dialog_close(Dialog *dialog) {
    free(dialog->items);
    *dialog = (Dialog){0};
}

Dialog *Dialog_open(Dialog *dialog, DialogKind kind, ShortString title, DialogCallback *onAccept) {
    free(dialog->items);
    *dialog = (Dialog){.kind = kind, .title = title, .onAccept = onAccept};
    return dialog;
}

void Dialog_addItem(Dialog *dialog, const char *label, KnobValue value, bool isChecked) {
    dialog->items = Memory_growArray(dialog->items, &dialog->itemCapacity,
                                     (size_t)dialog->itemCount + 1, sizeof *dialog->items);
    MenuItem *item = &dialog->items[dialog->itemCount];
    *item = (MenuItem){.value = value, .isChecked = isChecked};
    snprintf(item->label, sizeof item->label, "%s", label);
    if (isChecked && !dialog->items[dialog->cursorIndex].isChecked)
        dialog->cursorIndex = dialog->itemCount;
    dialog->itemCount++;
}

static void acceptDialog(Dialog *dialog, Explorer *explorer) {
    Dialog acceptedDialog = *dialog;
    *dialog = (Dialog){0};
    acceptedDialog.onAccept(explorer, &acceptedDialog);
    Dialog_close(&acceptedDialog);
}

void Dialog_editText(char *text, size_t bufferSize, int key) {
    size_t length = strlen(text);
    if (key == INPUT_BACKSPACE) {
        while (length && (text[--length] & 0xc0) == 0x80) // UTF-8 continuation byte
            continue;
    } else if (key == CTRL_KEY('U')) {
        length = 0;
    } else if (key >= ' ' && key < INPUT_LEFT && length + 1 < bufferSize) {
        text[length++] = (char)key;
    }
    text[length] = '\0';
}

static void handlePageKey(Dialog *dialog, int key) {
    const int scrollRows = Keymap_getScrollDelta(key, PAGE_ROWS);
    if (scrollRows)
        dialog->cursorIndex = Int_clamp(dialog->cursorIndex + scrollRows, 0, MAX_SCROLL_ROWS);
    else if (dialog->kind == DIALOG_TERMS && Keymap_findAction(key) == ACTION_HELP)
        Dialog_open(dialog, DIALOG_HELP, String_format("Keys"), NULL);
    else
        Dialog_close(dialog);
}

void Dialog_handleKey(Dialog *dialog, Explorer *explorer, int key) {
    if (key == INPUT_ESCAPE) {
        Dialog_close(dialog);
    } else if (dialog->kind == DIALOG_MENU) {
        const MenuStatus status = Menu_handleKey(dialog, key);
        if (status == MENU_ACCEPTED)
            acceptDialog(dialog, explorer);
        else if (status == MENU_CANCELLED)
            Dialog_close(dialog);
    } else if (dialog->kind != DIALOG_PROMPT) {
        handlePageKey(dialog, key);
    } else if (key == INPUT_ENTER) {
        acceptDialog(dialog, explorer);
    } else {
        Dialog_editText(dialog->text, MAX_DIALOG_INPUT_BYTES + 1, key);
    }
}

static void drawPrompt(const Dialog *dialog, Panel screen) {
    const int helpRowCount =
        Panel_drawWrappedText(Panel_getSubpanel(screen, (Rect){3, 0, screen.width - 4, 0}), 0,
                              STYLE_DIM, dialog->helpText.text);
    const Panel promptPanel = Panel_getRowsFrom(
        screen, Int_max(0, screen.height - 2 - Int_clamp(helpRowCount, 1, MAX_PROMPT_HELP_ROWS)));
    Panel_fill(promptPanel, STYLE_NORMAL, L' ');
    const Panel body = promptPanel.height < 3 ? promptPanel
                                              : Panel_drawHeading(promptPanel, dialog->title.text,
                                                                  "Enter accepts, Esc cancels");
    const char *visibleText = dialog->text;
    while (*visibleText && CellBuffer_getDisplayWidth(visibleText) > body.width - 5)
        visibleText++;
    Panel_drawGlyph(body, 1, 0, STYLE_ACCENT, screen.buffer->glyphs->pointer);
    Panel_drawGlyph(body, Panel_drawText(body, 3, 0, STYLE_BOLD, "%s", visibleText), 0,
                    STYLE_SELECTED, L' ');
    Panel_drawWrappedText(Panel_getSubpanel(body, (Rect){3, 0, body.width - 4, body.height}), 1,
                          STYLE_DIM, dialog->helpText.text);
}

// Draws from row `y`, and returns the next row.
static int drawKeyBindings(Panel panel, int y) {
    const int columnCount = Int_clamp(panel.width / HELP_COLUMN_WIDTH, 1, 2);
    const int rowCount = (ACTION_COUNT + columnCount - 1) / columnCount;
    for (int action = 0; action < ACTION_COUNT; action++) {
        const KeyBinding *binding = Keymap_getBinding((Action)action);
        const int x = action / rowCount * HELP_COLUMN_WIDTH + 1;
        Panel_drawText(panel, x, y + action % rowCount, STYLE_ACCENT, "%s", binding->keyNames);
        Panel_drawText(panel, x + HELP_KEYS_WIDTH, y + action % rowCount, STYLE_NORMAL, "%s",
                       binding->helpText);
    }
    return y + rowCount;
}

// Returns the byte count of the character, escape sequence or opening quote at the start of `text`,
// which is in the syntax of String_writeShellQuoted. `openQuote` is "", "'" or "$'".
static int getShellTokenLength(const char *text, const char *openQuote) {
    if (!*openQuote && (*text == '\\' || *text == '$'))
        return 2;
    if (*openQuote == '$' && *text == '\\')
        return 4;
    int length = 1;
    while ((text[length] & 0xc0) == 0x80) // UTF-8 continuation byte
        length++;
    return length;
}

// Draws the shell text from `text` to `end` at (x, *y), and returns the next column. Text that is
// wider than `panel` continues on further rows, with its quotes closed at each line break.
static int drawShellText(Panel panel, int x, int *y, const char *text, const char *end) {
    for (const char *openQuote = ""; text < end;) {
        const int length = getShellTokenLength(text, openQuote);
        if (x + length + 2 > panel.width) {
            Panel_drawText(panel, x, (*y)++, STYLE_DIM, "%s\\", *openQuote ? "'" : "");
            x = Panel_drawText(panel, 0, *y, STYLE_DIM, "%s", openQuote);
        }
        x = Panel_drawText(panel, x, *y, STYLE_NORMAL, "%.*s", length, text);
        if (*text == '\'')
            openQuote = *openQuote ? "" : "'";
        else if (*text == '$' && !*openQuote)
            openQuote = "$'";
        text += length;
    }
    return x;
}

// Breaks lines before a flag or after a comma in a long list, with a trailing backslash, so that
// the text can be pasted as one shell command.
static int drawCommand(Panel panel, int y, const char *text) {
    int x = 0;
    bool isQuoted = false;
    for (const char *end = text; *text; end++) {
        isQuoted ^= *end == '\'' && (isQuoted || end[-1] != '\\');
        if (*end &&
            (isQuoted || end == text ||
             (strncmp(end, " --", 3) != 0 && (end[-1] != ',' || end - text < panel.width / 2))))
            continue;
        const int length = (int)(end - text);
        if (x && x + length + 2 > panel.width) {
            Panel_drawText(panel, x, y++, STYLE_DIM, *text == ' ' ? " \\" : "\\");
            x = 0;
        }
        x = drawShellText(panel, x, &y, text, end);
        text = end;
    }
    return y + 1;
}

static int drawDefinition(Panel panel, int y, const char *term, const char *definition) {
    const int x =
        Int_max(GLOSSARY_TERM_WIDTH, Panel_drawText(panel, 0, y, STYLE_BOLD, "%s", term)) + 1;
    return Panel_drawWrappedText(Panel_getSubpanel(panel, (Rect){x, 0, panel.width, panel.height}),
                                 y, STYLE_NORMAL, definition);
}

static int drawTerms(Panel panel, int y, const char *text, const CellBuffer *coveredScreen) {
    panel = Panel_getSubpanel(panel, (Rect){1, 0, panel.width, panel.height});
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        ShortString line = String_format("%.*s", (int)(end - text), text);
        char *definition = line.text;
        const char *term = strsep(&definition, "\t");
        y = drawDefinition(panel, y, term, definition ? definition : "");
    }
    for (size_t i = 0; i < GLOSSARY_ENTRY_COUNT; i++)
        if (Glossary_isTermShown(&GLOSSARY[i], coveredScreen))
            y = drawDefinition(panel, y, GLOSSARY[i].term, GLOSSARY[i].definition);
    return y;
}

static int drawPageText(const Dialog *dialog, Panel panel, int y, const CellBuffer *coveredScreen) {
    return dialog->kind == DIALOG_COMMAND ? drawCommand(panel, y + 1, dialog->text)
           : dialog->kind == DIALOG_TERMS ? drawTerms(panel, y, dialog->text, coveredScreen)
                                          : drawKeyBindings(panel, y);
}

// A page has no border, so that its text can be selected and copied.
static void drawPage(Dialog *dialog, Panel screen) {
    CellBuffer coveredScreen = *screen.buffer;
    coveredScreen.cells =
        Memory_duplicate(coveredScreen.cells,
                         (size_t)coveredScreen.width * (size_t)coveredScreen.height, sizeof(Cell));
    Panel_fill(screen, STYLE_NORMAL, L' ');
    const int rowCount = drawPageText(
        dialog, Panel_getSubpanel(screen, (Rect){0, 0, screen.width, 0}), 0, &coveredScreen);
    const bool isScrollable = rowCount >= screen.height, hasNextPage = dialog->kind == DIALOG_TERMS;
    const ShortString keyHint = String_format(
        "%s%s%s", isScrollable ? "Down for more; " : "", hasNextPage ? "? lists the keys; " : "",
        isScrollable || hasNextPage ? "other keys close" : "any key closes");
    const Panel body = Panel_drawHeading(screen, dialog->title.text, keyHint.text);
    dialog->cursorIndex = Int_clamp(dialog->cursorIndex, 0, rowCount - body.height);
    drawPageText(dialog, body, -dialog->cursorIndex, &coveredScreen);
    CellBuffer_free(&coveredScreen);
}

void Dialog_draw(Dialog *dialog, Panel screen) {
    if (dialog->kind == DIALOG_PROMPT)
        drawPrompt(dialog, screen);
    else if (dialog->kind == DIALOG_MENU)
        Menu_draw(dialog, screen);
    else if (dialog->kind != DIALOG_NONE)
        drawPage(dialog, screen);
}
