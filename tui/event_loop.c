// The poll loop over the keyboard, signals, the engine, the file watcher and the views'
// descriptors.
#include "tui/event_loop.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "tui/backend_switch.h"
#include "tui/frontend.h"
#include "tui/views/view_table.h"
#include "util/clock.h"
#include "util/memory.h"

// Redraws are coalesced to limit the output per key, which matters over ssh. A phase change in
// Scheduler_handleResult redraws immediately. Otherwise the maximum redraw delay is KEY_* after a
// key (to wait for the first samples), PREVIEW_* after a preliminary result, REFINING_* after a
// refined result, and CONTINUOUS_* during continuous sampling or a save.
static const double KEY_REDRAW_DELAY_SECONDS = 0.012, PREVIEW_REDRAW_DELAY_SECONDS = 0.3,
                    REFINING_REDRAW_DELAY_SECONDS = 2, CONTINUOUS_REDRAW_DELAY_SECONDS = 0.05;

enum { NON_INTERACTIVE_WIDTH = 80, NON_INTERACTIVE_HEIGHT = 24, MAX_KEYS_PER_ITERATION = 4096 };

typedef struct {
    Explorer explorer;
    bool isInteractive;
    // In Clock_getSeconds time; INFINITY while the screen is up to date.
    double redrawDeadline;
} EventLoop;

static void scheduleRedraw(EventLoop *loop, double delaySeconds) {
    loop->redrawDeadline = fmin(loop->redrawDeadline, Clock_getSeconds() + delaySeconds);
}

static void drawFrame(EventLoop *loop) {
    Explorer *explorer = &loop->explorer;
    CellBuffer cellBuffer = Terminal_createCellBuffer(explorer->glyphs);
    Frame_draw(explorer, &cellBuffer);
    // Frame_draw may have made `scheduler.resolution` finer. If that submits new jobs, draw again
    // so that the header does not show "converged".
    if (!explorer->needsMeasurement &&
        Scheduler_submitNextPass(&explorer->scheduler, explorer->session.engine)) {
        CellBuffer_free(&cellBuffer);
        cellBuffer = Terminal_createCellBuffer(explorer->glyphs);
        Frame_draw(explorer, &cellBuffer);
    }
    Terminal_setMouseEnabled(!explorer->options->isMouseDisabled &&
                             explorer->dialog.kind != DIALOG_COMMAND &&
                             !explorer->view->disablesMouse);
    Terminal_render(&cellBuffer);
    CellBuffer_free(&cellBuffer);
    loop->redrawDeadline = INFINITY;
}

static void startMeasurements(EventLoop *loop) {
    Explorer *explorer = &loop->explorer;
    if (!Explorer_getDevice(explorer))
        return;
    if (explorer->needsMeasurement) {
        Error error;
        if (!FileWatcher_addKernels(&explorer->fileWatcher,
                                    &explorer->knobState.sweep.values[KNOB_KERNEL], &error))
            Explorer_showMessage(explorer, STYLE_WARNING, "%s", error.message);
        Explorer_scheduleMeasurements(explorer);
        scheduleRedraw(loop, KEY_REDRAW_DELAY_SECONDS);
    }
    Explorer_updateScheduler(explorer);
    Save_updateProgress(explorer);
    if (explorer->isContinuous && !explorer->needsMeasurement && !explorer->scheduler.pendingCount)
        Scheduler_repeatPass(&explorer->scheduler, explorer->session.engine);
}

static double getRedrawDelay(const Explorer *explorer) {
    const Scheduler *scheduler = &explorer->scheduler;
    // Also test `pendingCount`: Scheduler_handleResult clears `isRepeating` after the last job.
    if (scheduler->isRepeating || !scheduler->pendingCount || explorer->pendingSave.path)
        return CONTINUOUS_REDRAW_DELAY_SECONDS;
    return Scheduler_getPhase(scheduler) < PHASE_REFINING ? PREVIEW_REDRAW_DELAY_SECONDS
                                                          : REFINING_REDRAW_DELAY_SECONDS;
}

// Returns early when a redraw is due, so that a stream of results cannot delay frames or input.
static bool handleEngineEvents(EventLoop *loop, Error *error) {
    Explorer *explorer = &loop->explorer;
    Event event;
    while (!explorer->needsMeasurement || !Explorer_getDevice(explorer)) {
        switch (Engine_pollEvent(explorer->session.engine, &event)) {
        case EVENT_NONE: return true;
        case EVENT_READY: return BackendSwitch_handleReady(explorer, error);
        case EVENT_BACKEND_UNAVAILABLE:
            scheduleRedraw(loop, 0);
            return BackendSwitch_handleFailure(explorer, &event.error, error);
        case EVENT_TIMELINE:
            TimelineView_handleTimeline(explorer, event.timeline);
            scheduleRedraw(loop, 0);
            continue;
        case EVENT_RESULT: explorer->hasResult = true; break;
        }
        const bool needsImmediateRedraw =
            Scheduler_handleResult(&explorer->scheduler, explorer->session.engine, &event);
        scheduleRedraw(loop, needsImmediateRedraw ? 0 : getRedrawDelay(explorer));
        if (loop->redrawDeadline <= Clock_getSeconds())
            break;
    }
    return true;
}

// Handles all pending keys before scheduling, so that a burst of auto-repeated keys starts only one
// measurement.
static void handlePendingInput(EventLoop *loop) {
    Explorer *explorer = &loop->explorer;
    explorer->shouldQuit |= Terminal_isHungUp();
    InputEvent input;
    for (int i = 0;
         i < MAX_KEYS_PER_ITERATION && !explorer->shouldQuit && Terminal_readInput(&input); i++)
        Actions_handleInput(explorer, input);
    scheduleRedraw(loop, explorer->needsMeasurement ? KEY_REDRAW_DELAY_SECONDS : 0);
}

static void handleSignals(EventLoop *loop) {
    Explorer *explorer = &loop->explorer;
    const SignalAction signalAction = Terminal_readSignalAction();
    explorer->shouldQuit |= signalAction == SIGNAL_ACTION_TERMINATE;
    if (signalAction == SIGNAL_ACTION_SUSPEND) {
        explorer->needsMeasurement |= explorer->scheduler.pendingCount > 0;
        Engine_cancelJobs(explorer->session.engine);
        Terminal_suspend();
    } else if (signalAction == SIGNAL_ACTION_REDRAW) {
        Terminal_invalidate();
    }
    scheduleRedraw(loop, 0);
}

static int getPollTimeoutMs(const EventLoop *loop) {
    const Explorer *explorer = &loop->explorer;
    const int engineTimeoutMs = Engine_getTimeoutMs(explorer->session.engine);
    if (explorer->needsMeasurement && Explorer_getDevice(explorer))
        return 0;
    if (!loop->isInteractive || isinf(loop->redrawDeadline))
        return engineTimeoutMs;
    const int redrawTimeoutMs =
        (int)ceil(1000 * fmax(0, loop->redrawDeadline - Clock_getSeconds()));
    return engineTimeoutMs < 0 ? redrawTimeoutMs : Int_min(engineTimeoutMs, redrawTimeoutMs);
}

static bool runLoopIteration(EventLoop *loop, Error *error) {
    Explorer *explorer = &loop->explorer;

    enum {
        POLL_INDEX_STDIN,
        POLL_INDEX_SIGNALS,
        POLL_INDEX_FILE_WATCHER,
        POLL_INDEX_ENGINE,
        POLL_INDEX_FIRST_VIEW,
        POLL_FD_COUNT = POLL_INDEX_FIRST_VIEW + ARRAY_SIZE(VIEWS)
    };
    struct pollfd pollFds[POLL_FD_COUNT] = {
        [POLL_INDEX_STDIN] = {loop->isInteractive ? STDIN_FILENO : -1, POLLIN, 0},
        [POLL_INDEX_SIGNALS] = {loop->isInteractive ? Terminal_getSignalFd() : -1, POLLIN, 0},
        [POLL_INDEX_FILE_WATCHER] = {explorer->fileWatcher.inotifyFd, POLLIN, 0},
        [POLL_INDEX_ENGINE] = {Engine_getFd(explorer->session.engine), POLLIN, 0}};
    struct pollfd *viewPollFds = &pollFds[POLL_INDEX_FIRST_VIEW];
    for (size_t i = 0; i < ARRAY_SIZE(VIEWS); i++)
        viewPollFds[i] = (struct pollfd){
            VIEWS[i]->getPollFd ? VIEWS[i]->getPollFd(explorer->viewStates[i]) : -1, POLLIN, 0};
    poll(pollFds, POLL_FD_COUNT, getPollTimeoutMs(loop));
    for (size_t i = 0; i < ARRAY_SIZE(VIEWS); i++)
        if (viewPollFds[i].revents && VIEWS[i]->handleReadableFd(explorer, explorer->viewStates[i]))
            scheduleRedraw(loop, 0);
    if (pollFds[POLL_INDEX_FILE_WATCHER].revents &&
        FileWatcher_readChanges(&explorer->fileWatcher)) {
        BackendSwitch_restartWorker(explorer);
        scheduleRedraw(loop, 0);
    }
    // Poll again after a signal: while the process was suspended, the shell may have read the
    // input.
    if (pollFds[POLL_INDEX_SIGNALS].revents)
        handleSignals(loop);
    else if (pollFds[POLL_INDEX_STDIN].revents)
        handlePendingInput(loop);
    if (explorer->shouldQuit)
        return true;
    if (!handleEngineEvents(loop, error))
        return false;
    startMeasurements(loop);
    if (loop->isInteractive && loop->redrawDeadline <= Clock_getSeconds())
        drawFrame(loop);
    return true;
}

static bool runInteractiveLoop(EventLoop *loop, Error *error) {
    if (!Terminal_open(error))
        return false;
    drawFrame(loop);
    while (!loop->explorer.shouldQuit)
        if (!runLoopIteration(loop, error))
            return false;
    return true;
}

static bool printFirstScreen(EventLoop *loop, Error *error) {
    Explorer *explorer = &loop->explorer;
    while (Scheduler_getPhase(&explorer->scheduler) != PHASE_CONVERGED)
        if (!runLoopIteration(loop, error))
            return false;
    CellBuffer cellBuffer =
        CellBuffer_create(NON_INTERACTIVE_WIDTH, NON_INTERACTIVE_HEIGHT, explorer->glyphs);
    Frame_draw(explorer, &cellBuffer);
    CellBuffer_print(&cellBuffer, stdout);
    CellBuffer_free(&cellBuffer);
    const ResultList *results = &explorer->scheduler.results;
    for (size_t i = 0; i < results->count; i++)
        if (results->items[i].status == STATUS_FAILED)
            return FAIL(error, ERROR_FAILED, "%s: %s", Point_format(&results->items[i].point).text,
                        results->items[i].note);
    return true;
}

static bool openExplorer(Explorer *explorer, const Options *options, Error *error) {
    const char *argument = options->arguments[0];
    const bool isTrace = options->command->argumentKind == ARGUMENT_TRACE_FILE;
    // The device opens while the trace is read.
    return Explorer_init(explorer, options, VIEWS, ARRAY_SIZE(VIEWS), error) &&
           (!argument || isTrace || LessonView_openLesson(explorer, argument, error)) &&
           Session_open(&explorer->session, options, error) &&
           (!isTrace || ReportView_openTrace(explorer, argument, error)) &&
           (!options->overlayPath ||
            Baseline_load(&explorer->baseline, options->overlayPath, options->files, error));
}

static bool isStandardInput(const char *path) {
    return path && strcmp(path, "-") == 0;
}

// If a file was read from standard input, keys are read from the controlling terminal instead.
static void reopenTtyAsStdin(const Explorer *explorer) {
    const bool isStdinPiped =
        isStandardInput(explorer->options->replayPath) ||
        isStandardInput(explorer->options->overlayPath) ||
        isStandardInput(KnobValue_getName(
            KNOB_INDICES, Point_getValue(&explorer->knobState.cursor, KNOB_INDICES)));
    const int ttyFd = isStdinPiped ? open("/dev/tty", O_RDONLY) : -1;
    if (ttyFd >= 0) {
        dup2(ttyFd, STDIN_FILENO);
        close(ttyFd);
    }
}

// Writes a pending save before Terminal_close, while signals are still deferred, and reports the
// outcome after the screen is restored. `error` is set only if that write fails.
static bool closeTerminal(Explorer *explorer, Error *error) {
    const bool hasPendingSave = explorer->pendingSave.path;
    const bool isSaved = hasPendingSave && Save_writeFile(explorer);
    Terminal_close();
    if (!hasPendingSave)
        return true;
    String_sanitize(explorer->message);
    fprintf(stderr, "%s\n", explorer->message);
    return isSaved || FAIL(error, ERROR_FAILED, "the pending save failed");
}

bool Explorer_run(const Options *options, Error *error) {
    EventLoop *loop = Memory_allocZeroed(1, sizeof *loop);
    bool succeeded = openExplorer(&loop->explorer, options, error);
    if (succeeded && !loop->explorer.shouldQuit) {
        if (loop->explorer.session.indices.count)
            Explorer_showMessage(&loop->explorer, STYLE_NORMAL, "%s",
                                 loop->explorer.session.indices.summary);
        reopenTtyAsStdin(&loop->explorer);
        loop->isInteractive = Terminal_isAvailable();
        succeeded =
            loop->isInteractive ? runInteractiveLoop(loop, error) : printFirstScreen(loop, error);
    }
    succeeded = closeTerminal(&loop->explorer, succeeded ? error : &(Error){0}) && succeeded;
    Explorer_free(&loop->explorer);
    free(loop);
    Terminal_reraiseSignal();
    return succeeded;
}
