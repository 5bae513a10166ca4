#include "tracer/collector.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/memory.h"

// A process whose connection is closed reports that it is not traced.
static void addConnection(Collector *collector, int socketFd) {
    const pid_t processId = Protocol_getPeerPid(socketFd);
    Connection *connection =
        processId < 0 ? NULL : Connection_start(socketFd, processId, &collector->settings);
    if (!connection) {
        close(socketFd);
        return;
    }
    collector->connections =
        Memory_growArray(collector->connections, &collector->connectionCapacity,
                         collector->connectionCount + 1, sizeof(Connection *));
    collector->connections[collector->connectionCount++] = connection;
}

static void *acceptConnections(void *argument) {
    Collector *collector = argument;
    struct pollfd fds[] = {{.fd = collector->listenerFd, .events = POLLIN},
                           {.fd = collector->stopFd, .events = POLLIN}};
    while (TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), -1)) > 0 && !fds[1].revents) {
        const int socketFd = accept4(collector->listenerFd, NULL, NULL, SOCK_CLOEXEC);
        if (socketFd >= 0)
            addConnection(collector, socketFd);
        else if (errno != ECONNABORTED && errno != EINTR)
            break;
    }
    close(collector->listenerFd); // later processes fail to connect, and do not wait
    return NULL;
}

bool Collector_start(Collector *collector, Error *error) {
    // Processes in different PID namespaces can share the abstract namespace.
    snprintf(collector->socketName, sizeof collector->socketName, "atomscope-%d-%.9f", getpid(),
             Clock_getSeconds());
    struct sockaddr_un address;
    const socklen_t addressSize = Protocol_getAddress(&address, collector->socketName);
    collector->stopFd = eventfd(0, EFD_CLOEXEC);
    collector->listenerFd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool isListening =
        collector->stopFd >= 0 && collector->listenerFd >= 0 &&
        bind(collector->listenerFd, (const struct sockaddr *)&address, addressSize) == 0 &&
        listen(collector->listenerFd, SOMAXCONN) == 0;
    const int errorNumber =
        isListening ? pthread_create(&collector->thread, NULL, acceptConnections, collector)
                    : errno;
    return errorNumber == 0 ||
           FAIL(error, ERROR_FAILED, "cannot listen on a Unix socket: %s", strerror(errorNumber));
}

CollectedTrace Collector_finish(Collector *collector) {
    eventfd_write(collector->stopFd, 1);
    pthread_join(collector->thread, NULL);
    close(collector->stopFd);
    TraceBuilder builder = {0};
    size_t kernelCount = 0;
    for (size_t i = 0; i < collector->connectionCount; i++)
        kernelCount += Connection_finish(collector->connections[i], &builder);
    free(collector->connections);
    return (CollectedTrace){builder.trace, collector->connectionCount, kernelCount};
}
