// Shows the kernel of the cursor's point, either as CUDA lines beside their instructions or as a
// CUDA, PTX or SASS listing. Annotated lines are highlighted.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "codegen/listing.h"
#include "engine/subprocess.h"
#include "plot/kernel_label.h"
#include "tui/explorer.h"
#include "tui/views/view_table.h"
#include "tui/widgets/border.h"
#include "util/memory.h"

enum { DEFAULT_ARCH = 90, MAX_SOURCE_WIDTH = 90 };

typedef struct {
    const char *name;
    ListingLanguage language;
    ListingExtent extent;
} Tab;

static const Tab TABS[] = {{"By line", LISTING_SASS, LISTING_BY_LINE},
                           {"CUDA", LISTING_CUDA, LISTING_EXCERPT},
                           {"PTX", LISTING_PTX, LISTING_EXCERPT},
                           {"SASS", LISTING_SASS, LISTING_EXCERPT}};
enum { TAB_COUNT = ARRAY_SIZE(TABS) };

// A child process generates the listing, so that the event loop never blocks on the compiler.
typedef struct {
    pid_t childPid; // 0 once `text` is complete
    int fd;         // the read end of the child's pipe, valid while `childPid` is not 0
    char *text; // NULL before the first listing; ends in the error message if the listing failed
    size_t length, capacity;
} ListingJob;

typedef struct {
    ListingJob listingJob;
    int tabIndex;
    int scrollOffset;  // the first visible row
    int pageRows;      // the number of rows visible in the last frame
    int nextMarkerRow; // the annotated row that Enter scrolls to, or -1
} CodeState;

static void appendText(ListingJob *job, const char *text, size_t length) {
    job->text = Memory_growArray(job->text, &job->capacity, job->length + length + 1, 1);
    memcpy(job->text + job->length, text, length);
    job->length += length;
    job->text[job->length] = '\0';
}

static void appendErrorMessage(ListingJob *job, const char *cause) {
    const ShortString line = String_format("The listing failed: %s\n", cause);
    appendText(job, line.text, strlen(line.text));
}

static void writeListing(int fd, const Point *point, uint32_t arch, const Tab *tab) {
    FILE *stream = Memory_exitIfNull(fdopen(fd, "w"));
    Error error;
    if (!Listing_write(stream, point, arch, tab->language, tab->extent, &error))
        fprintf(stream, "%s\n", error.message);
    fclose(stream);
}

static void stopChild(ListingJob *job) {
    if (!job->childPid)
        return;
    Subprocess_kill(job->childPid);
    close(job->fd);
    job->childPid = 0;
}

// Cancels the previous listing and discards its text.
static void startListingJob(ListingJob *job, const Point *point, uint32_t arch, const Tab *tab) {
    stopChild(job);
    job->length = 0;
    appendText(job, "", 0);
    int pipeFds[2];
    if (pipe2(pipeFds, O_CLOEXEC) != 0) {
        appendErrorMessage(job, strerror(errno));
        return;
    }
    const pid_t childPid = Subprocess_fork();
    if (childPid == 0) {
        writeListing(pipeFds[1], point, arch, tab);
        _exit(0);
    }
    if (childPid < 0) {
        appendErrorMessage(job, strerror(errno));
        close(pipeFds[0]);
    } else {
        job->childPid = childPid;
        job->fd = pipeFds[0];
    }
    close(pipeFds[1]);
}

// Appends the child's pending output. Returns true at end of file.
static bool readListingOutput(__attribute__((unused)) Explorer *explorer, void *state) {
    ListingJob *job = &((CodeState *)state)->listingJob;
    char buffer[65536];
    const ssize_t bytesRead = read(job->fd, buffer, sizeof buffer);
    if (bytesRead > 0) {
        appendText(job, buffer, (size_t)bytesRead);
        return false;
    }
    stopChild(job);
    if (!job->length)
        appendErrorMessage(job, "the compiler process exited with no output");
    return true;
}

static int getPollFd(const void *state) {
    const ListingJob *job = &((const CodeState *)state)->listingJob;
    return job->childPid ? job->fd : -1;
}

static void *createState(void) {
    return Memory_allocZeroed(1, sizeof(CodeState));
}

static void freeState(void *state) {
    CodeState *codeState = state;
    stopChild(&codeState->listingJob);
    free(codeState->listingJob.text);
    free(codeState);
}

static uint32_t getTargetArch(const Explorer *explorer) {
    const DeviceInfo *device = Explorer_getDevice(explorer);
    return device && device->arch ? device->arch : DEFAULT_ARCH;
}

static void startListing(const Explorer *explorer, CodeState *codeState) {
    startListingJob(&codeState->listingJob, &explorer->knobState.cursor, getTargetArch(explorer),
                    &TABS[codeState->tabIndex]);
    codeState->scrollOffset = 0;
}

static void scheduleMeasurements(Explorer *explorer, void *state) {
    Scheduler_start(&explorer->scheduler, explorer->session.engine,
                    &(ScheduledPoint){explorer->knobState.cursor, 0}, 1, KNOB_NONE);
    startListing(explorer, state);
}

static bool handleKey(Explorer *explorer, void *state, int key, Action action) {
    CodeState *codeState = state;
    const int pageRows = Int_max(1, codeState->pageRows - 1);
    const int scrollRows = Keymap_getScrollDelta(key, pageRows);
    if (scrollRows) {
        codeState->scrollOffset =
            Int_clamp(codeState->scrollOffset + scrollRows, 0, MAX_SCROLL_ROWS);
    } else if (action == ACTION_SELECT) {
        codeState->scrollOffset = codeState->nextMarkerRow - pageRows / 3;
    } else if (action == ACTION_LEFT || action == ACTION_RIGHT || action == ACTION_CODE_VIEW) {
        codeState->tabIndex =
            (codeState->tabIndex + (action == ACTION_LEFT ? TAB_COUNT - 1 : 1)) % TAB_COUNT;
        startListing(explorer, codeState);
    } else {
        return false;
    }
    return true;
}

// A line that exceeds a ShortString ends with a truncation marker.
static ShortString expandTabs(const char *text, size_t length) {
    static const char marker[] = " [truncated]";
    enum { TAB_WIDTH = 4 };
    ShortString line = {""};
    size_t lineLength = 0, i = 0;
    for (; i < length && lineLength + TAB_WIDTH + sizeof marker <= sizeof line.text; i++) {
        do
            line.text[lineLength++] = (char)(text[i] == '\t' ? ' ' : text[i]);
        while (text[i] == '\t' && lineLength % TAB_WIDTH);
    }
    if (i < length)
        memcpy(line.text + lineLength, marker, sizeof marker);
    return line;
}

// Wraps a line that is wider than `panel`, with its comment on separate rows. Returns the next row.
static int drawLine(Panel panel, int y, ShortString line) {
    const Panel textPanel = Panel_getSubpanel(panel, (Rect){2, 0, panel.width, panel.height});
    char *marker = strstr(line.text, LISTING_ANNOTATION_PREFIX),
         *comment = marker ? marker : strstr(line.text, "//");
    const CellStyle codeStyle = marker ? STYLE_BOLD : STYLE_NORMAL,
                    commentStyle = marker ? STYLE_SELECTED : STYLE_DIM;
    const ShortString fullLine = line, commentText = String_format("%s", comment ? comment : "");
    if (comment)
        *comment = '\0';
    if (marker)
        Panel_drawGlyph(panel, 0, y, STYLE_ACCENT, panel.buffer->glyphs->pointer);
    if (CellBuffer_getDisplayWidth(fullLine.text) <= textPanel.width) {
        Panel_drawText(textPanel, Panel_drawText(textPanel, 0, y, codeStyle, "%s", line.text), y,
                       commentStyle, "%s", commentText.text);
        return y + 1;
    }
    const int indent = Int_min((int)strspn(line.text, " "), textPanel.width / 2);
    const Panel indentedPanel =
        Panel_getSubpanel(textPanel, (Rect){indent, 0, textPanel.width, textPanel.height});
    if (line.text[strspn(line.text, " ")])
        y = Panel_drawWrappedText(indentedPanel, y, codeStyle, line.text + indent);
    return Panel_drawWrappedText(indentedPanel, y, commentStyle, commentText.text);
}

// The next row of each column of a LISTING_BY_LINE.
typedef struct {
    int sourceRow, instructionRow;
} ColumnRows;

// Draws `line`, which holds CUDA source and an instruction separated by LISTING_COLUMN_SEPARATOR. A
// line with non-empty source starts below the previous content of both columns.
static ColumnRows drawColumns(Panel panel, ColumnRows rows, const char *line, size_t length) {
    const size_t sourceLength = strcspn(line, LISTING_COLUMN_SEPARATOR);
    const int dividerColumn = Int_min(panel.width * 2 / 5, MAX_SOURCE_WIDTH);
    const int firstRow =
        sourceLength ? Int_max(rows.sourceRow, rows.instructionRow) + 1 : rows.instructionRow;
    rows.instructionRow = firstRow;
    if (sourceLength) {
        const ShortString source = expandTabs(line, sourceLength);
        const int numberWidth = (int)strspn(source.text, " ") +
                                (int)strcspn(source.text + strspn(source.text, " "), " ") + 1;
        Panel_drawText(panel, 0, firstRow, STYLE_DIM, "%.*s", numberWidth, source.text);
        rows.sourceRow = Panel_drawWrappedText(
            Panel_getSubpanel(
                panel, (Rect){numberWidth, 0, dividerColumn - numberWidth - 1, panel.height}),
            firstRow, STYLE_BOLD, source.text + numberWidth);
    }
    rows.instructionRow = drawLine(
        Panel_getSubpanel(panel, (Rect){dividerColumn + 1, 0, panel.width, panel.height}),
        rows.instructionRow, expandTabs(line + sourceLength + 1, length - sourceLength - 1));
    Border_drawColumn(
        Panel_getSubpanel(panel, (Rect){0, firstRow, panel.width,
                                        Int_max(rows.sourceRow, rows.instructionRow) - firstRow}),
        dividerColumn);
    return rows;
}

// Draws `text` starting at its row `firstRow`, and returns its total row count. Sets `markerRow` to
// the first annotated row after `searchAfterRow`, or else to the first annotated row, or else to
// -1.
static int drawListing(Panel panel, const char *text, int firstRow, int searchAfterRow,
                       int *markerRow) {
    int row = 0;
    ColumnRows columnRows = {0};
    *markerRow = -1;
    while (*text) {
        const size_t length = strcspn(text, "\n");
        const ShortString line = expandTabs(text, length);
        if (strstr(line.text, LISTING_ANNOTATION_PREFIX) &&
            (*markerRow < 0 || (*markerRow <= searchAfterRow && row > searchAfterRow)))
            *markerRow = row;
        const int y = row - firstRow;
        if (memchr(text, *LISTING_COLUMN_SEPARATOR, length)) {
            columnRows = drawColumns(panel, columnRows, text, length);
        } else {
            const int nextRow = drawLine(panel, y, line);
            columnRows = (ColumnRows){nextRow, nextRow};
        }
        row = firstRow + Int_max(columnRows.sourceRow, columnRows.instructionRow);
        text += length + (text[length] == '\n');
    }
    return row;
}

static Panel drawTabs(const Explorer *explorer, const CodeState *codeState, Panel panel,
                      const char *scrollPosition) {
    const ShortString title = String_format(
        "%s, sm_%u", Point_format(&explorer->knobState.cursor).text, getTargetArch(explorer));
    const Panel body = Panel_drawHeading(Panel_getRowsFrom(panel, 1), title.text, scrollPosition);
    int x = 1;
    for (int i = 0; i < TAB_COUNT; i++)
        x = Panel_drawText(panel, x, 0, i == codeState->tabIndex ? STYLE_SELECTED : STYLE_DIM,
                           " %s ", TABS[i].name) +
            1;
    if (Explorer_getBackend(explorer) == BACKEND_CPU)
        Panel_drawText(panel, x + 1, 0, STYLE_WARNING,
                       "GPU code: the CPU backend runs other C loops.");
    else
        Panel_drawText(panel, x + 1, 0, STYLE_BOLD, "%s",
                       KernelLabel_formatCuda(&explorer->knobState.cursor, BACKEND_CUDA).text);
    return body;
}

static void drawView(Explorer *explorer, void *state, Panel panel) {
    CodeState *codeState = state;
    const ListingJob *listingJob = &codeState->listingJob;
    if (!listingJob->text || listingJob->childPid) {
        Panel_drawText(drawTabs(explorer, codeState, panel, ""), 2, 1, STYLE_DIM, "Compiling...");
        return;
    }
    const Panel zeroHeightPanel = Panel_getSubpanel(panel, (Rect){0, 0, panel.width, 0});
    const int rowCount =
        drawListing(zeroHeightPanel, listingJob->text, 0, 0, &codeState->nextMarkerRow);
    const int pageRows = codeState->pageRows = Int_max(0, panel.height - 2);
    const int firstRow = codeState->scrollOffset =
        Int_clamp(codeState->scrollOffset, 0, rowCount - pageRows);
    const ShortString scrollPosition = String_format(
        "%d-%d of %d", firstRow + 1, Int_min(firstRow + pageRows, rowCount), rowCount);
    drawListing(drawTabs(explorer, codeState, panel, scrollPosition.text), listingJob->text,
                firstRow, firstRow + pageRows < rowCount ? firstRow + pageRows / 3 : rowCount,
                &codeState->nextMarkerRow);
}

static const KeyHint *getKeyHints(__attribute__((unused)) const void *state) {
    static const KeyHint hints[] = {{"h/l", "format"}, {"j/k", "scroll"}, {"Enter", "next mark"},
                                    {"Tab", "series"}, {"Esc", "curves"}, {"t", "type"},
                                    {"o", "op"},       {NULL, NULL}};
    return hints;
}

static bool handleGlobalAction(Explorer *explorer, __attribute__((unused)) void *state,
                               Action action) {
    if (action == ACTION_CODE_VIEW)
        Explorer_toggleView(explorer, &CODE_VIEW);
    return action == ACTION_CODE_VIEW;
}

const View CODE_VIEW = {
    .chrome = CHROME_NONE,
    .disablesMouse = true,
    .createState = createState,
    .freeState = freeState,
    .draw = drawView,
    .getKeyHints = getKeyHints,
    .handleKey = handleKey,
    .handleGlobalAction = handleGlobalAction,
    .scheduleMeasurements = scheduleMeasurements,
    .getPollFd = getPollFd,
    .handleReadableFd = readListingOutput,
};
