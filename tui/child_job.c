#include "tui/child_job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "engine/subprocess.h"

bool ChildJob_start(ChildJob *job, void (*run)(void *context, int fd), void *context,
                    Error *error) {
    ChildJob_stop(job);
    int pipeFds[2];
    if (pipe2(pipeFds, O_CLOEXEC) != 0)
        return FAIL(error, ERROR_FAILED, "cannot create a pipe: %s", strerror(errno));
    const pid_t childPid = Subprocess_fork();
    if (childPid == 0) {
        signal(SIGPIPE, SIG_IGN); // as in main, because `run` may start an engine
        run(context, pipeFds[1]);
        _exit(0);
    }
    if (childPid < 0) {
        Error_set(error, ERROR_FAILED, "cannot start a process: %s", strerror(errno));
        close(pipeFds[0]);
    } else {
        *job = (ChildJob){childPid, pipeFds[0], 0};
    }
    close(pipeFds[1]);
    return childPid > 0;
}

void ChildJob_sendRecord(int fd, const void *record, size_t recordSize) {
    for (size_t sentBytes = 0; sentBytes < recordSize;) {
        const ssize_t byteCount =
            TEMP_FAILURE_RETRY(write(fd, (const char *)record + sentBytes, recordSize - sentBytes));
        if (byteCount < 0)
            _exit(1);
        sentBytes += (size_t)byteCount;
    }
}

int ChildJob_getFd(const ChildJob *job) {
    return job->childPid ? job->fd : -1;
}

bool ChildJob_receiveRecord(ChildJob *job, void *record, size_t recordSize) {
    const ssize_t byteCount = TEMP_FAILURE_RETRY(
        read(job->fd, (char *)record + job->receivedBytes, recordSize - job->receivedBytes));
    if (byteCount <= 0) {
        ChildJob_stop(job);
        return false;
    }
    job->receivedBytes = (job->receivedBytes + (size_t)byteCount) % recordSize;
    return job->receivedBytes == 0;
}

void ChildJob_stop(ChildJob *job) {
    if (job->childPid) {
        Subprocess_kill(job->childPid);
        close(job->fd);
    }
    *job = (ChildJob){0};
}
