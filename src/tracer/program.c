#include "tracer/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/subprocess.h"
#include "util/memory.h"

enum { MONITOR_TIMEOUT_MS = 100, EXIT_CODE_SIGNAL_BASE = 128 };

// The signals whose actions main or Program_prepare change. The program gets the initial actions.
static const int CHANGED_SIGNALS[] = {SIGPIPE, SIGXFSZ, SIGCHLD};
static struct sigaction initialActions[ARRAY_SIZE(CHANGED_SIGNALS)];

__attribute__((constructor)) static void saveInitialActions(void) {
    for (size_t i = 0; i < ARRAY_SIZE(CHANGED_SIGNALS); i++)
        sigaction(CHANGED_SIGNALS[i], NULL, &initialActions[i]);
}

static sigset_t getAwaitedSignals(void) {
    static const int signalNumbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                        SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_SIZE(signalNumbers); i++)
        sigaddset(&signals, signalNumbers[i]);
    return signals;
}

// A terminal or a batch scheduler signals every process of the job, and forwarding such a signal
// would deliver it twice. The monitor is another process of the job, and reports each signal that
// it receives.
static _Noreturn void runMonitor(pid_t parentPid, int reportFd) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "signal-monitor"); // so that `killall atomscope` does not reach it
    const sigset_t signals = getAwaitedSignals();
    while (getppid() == parentPid) {
        const int signalNumber = sigwaitinfo(&signals, NULL);
        if (signalNumber > 0 && write(reportFd, &signalNumber, sizeof signalNumber) < 0)
            break;
    }
    _exit(0);
}

void Program_prepare(Program *program) {
    *program = (Program){.monitorFd = -1};
    signal(SIGCHLD, SIG_DFL); // if it is ignored, the wait status is discarded
    const sigset_t signals = getAwaitedSignals();
    sigprocmask(SIG_BLOCK, &signals, &program->previousMask);
    int pipeFds[2];
    if (pipe2(pipeFds, O_CLOEXEC) != 0)
        return;
    const pid_t parentPid = getpid();
    program->monitorPid = fork();
    if (program->monitorPid == 0)
        runMonitor(parentPid, pipeFds[1]);
    close(pipeFds[1]);
    program->monitorFd = pipeFds[0];
}

// Not posix_spawn, which cannot restore an ignored SIGCHLD.
int Program_start(Program *program, const char *const *arguments, const char *const *variables) {
    int errorPipe[2], errorNumber = 0;
    if (pipe2(errorPipe, O_CLOEXEC) != 0)
        return errno;
    program->pid = fork();
    if (program->pid == 0) {
        for (size_t i = 0; i < ARRAY_SIZE(CHANGED_SIGNALS); i++)
            sigaction(CHANGED_SIGNALS[i], &initialActions[i], NULL);
        sigprocmask(SIG_SETMASK, &program->previousMask, NULL);
        for (; *variables; variables += 2)
            setenv(variables[0], variables[1], true);
        execvp(arguments[0], (char *const *)arguments);
        _exit(write(errorPipe[1], &errno, sizeof errno) < 0);
    }
    if (program->pid < 0)
        errorNumber = errno;
    close(errorPipe[1]);
    if (TEMP_FAILURE_RETRY(read(errorPipe[0], &errorNumber, sizeof errorNumber)) > 0)
        waitpid(program->pid, NULL, 0);
    close(errorPipe[0]);
    return errorNumber;
}

// `reportCounts` holds, by signal number, the monitor's reports that are not yet matched.
static bool wasSentToJob(const Program *program, int signalNumber, unsigned reportCounts[NSIG]) {
    struct pollfd monitor = {.fd = program->monitorFd, .events = POLLIN};
    int reportedNumber;
    while (poll(&monitor, 1, reportCounts[signalNumber] ? 0 : MONITOR_TIMEOUT_MS) > 0 &&
           read(monitor.fd, &reportedNumber, sizeof reportedNumber) == sizeof reportedNumber)
        reportCounts[reportedNumber]++;
    const bool isReported = reportCounts[signalNumber] > 0;
    reportCounts[signalNumber] = 0;
    // A program that has left the process group does not receive the group's signals.
    return isReported && getpgid(program->pid) == getpgrp();
}

int Program_wait(Program *program) {
    const sigset_t signals = getAwaitedSignals();
    unsigned reportCounts[NSIG] = {0};
    int waitStatus = 0;
    while (waitpid(program->pid, &waitStatus, WNOHANG) == 0) {
        siginfo_t info;
        const int signalNumber = sigwaitinfo(&signals, &info);
        if (signalNumber > 0 && signalNumber != SIGCHLD &&
            !wasSentToJob(program, signalNumber, reportCounts) && info.si_pid != program->pid)
            kill(program->pid, signalNumber);
    }
    if (program->monitorPid > 0)
        Subprocess_kill(program->monitorPid);
    close(program->monitorFd);
    return waitStatus;
}

_Noreturn void Program_exitWithStatus(int waitStatus) {
    if (!WIFSIGNALED(waitStatus))
        exit(WEXITSTATUS(waitStatus));
    const int signalNumber = WTERMSIG(waitStatus);
    prctl(PR_SET_DUMPABLE, 0); // this process's core file would replace the program's
    signal(signalNumber, SIG_DFL);
    raise(signalNumber);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signalNumber);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    exit(EXIT_CODE_SIGNAL_BASE + signalNumber);
}
