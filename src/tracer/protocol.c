#include "tracer/protocol.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/memory.h"

socklen_t Protocol_getAddress(struct sockaddr_un *address, const char *name) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "%s", name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1));
}

pid_t Protocol_getPeerPid(int socketFd) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socketFd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid()
               ? peer.pid
               : -1;
}

bool Protocol_send(int socketFd, const void *bytes, size_t size) {
    for (size_t offset = 0; offset < size;) {
        const ssize_t sentCount = TEMP_FAILURE_RETRY(
            send(socketFd, (const char *)bytes + offset, size - offset, MSG_NOSIGNAL));
        if (sentCount <= 0)
            return false;
        offset += (size_t)sentCount;
    }
    return true;
}

static bool receiveBytes(int socketFd, void *bytes, size_t size) {
    for (size_t offset = 0; offset < size;) {
        const ssize_t receivedCount =
            TEMP_FAILURE_RETRY(recv(socketFd, (char *)bytes + offset, size - offset, MSG_WAITALL));
        if (receivedCount <= 0)
            return false;
        offset += (size_t)receivedCount;
    }
    return true;
}

void *Protocol_receiveMessage(int socketFd, MessageHeader *header) {
    if (!receiveBytes(socketFd, header, sizeof *header)) {
        header->size = 0;
        return NULL;
    }
    char *content = header->size < PTRDIFF_MAX ? Memory_allocLarge(header->size + 1) : NULL;
    if (!content || !receiveBytes(socketFd, content, header->size)) {
        free(content);
        return NULL;
    }
    content[header->size] = '\0';
    return content;
}
