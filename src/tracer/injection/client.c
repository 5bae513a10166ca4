#include "tracer/injection/client.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/memory.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; // guards the socket and sentCounts
static int socketFd = -1;
static atomic_bool isConnected;
static uint32_t sentCounts[MESSAGE_KIND_COUNT];
static TraceSettings *settings;

static void sendLocked(MessageKind kind, const MessagePart *parts, size_t partCount) {
    MessageHeader header = {kind, 0};
    for (size_t i = 0; i < partCount; i++)
        header.size += parts[i].size;
    bool ok = isConnected && Protocol_send(socketFd, &header, sizeof header);
    for (size_t i = 0; i < partCount; i++)
        ok = ok && Protocol_send(socketFd, parts[i].bytes, parts[i].size);
    isConnected = ok;
}

uint32_t Client_send(MessageKind kind, const MessagePart *parts, size_t partCount) {
    pthread_mutex_lock(&mutex);
    sendLocked(kind, parts, partCount);
    const uint32_t index = sentCounts[kind]++;
    pthread_mutex_unlock(&mutex);
    return index;
}

void *Client_request(MessageKind kind, MessagePart content) {
    pthread_mutex_lock(&mutex);
    sendLocked(kind, &content, 1);
    MessageHeader header;
    void *reply = isConnected ? Protocol_receiveMessage(socketFd, &header) : NULL;
    isConnected = reply != NULL;
    pthread_mutex_unlock(&mutex);
    return reply;
}

bool Client_connect(const char *socketName) {
    struct sockaddr_un address;
    const socklen_t addressSize = Protocol_getAddress(&address, socketName);
    socketFd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    isConnected = socketFd >= 0 &&
                  TEMP_FAILURE_RETRY(
                      connect(socketFd, (const struct sockaddr *)&address, addressSize)) == 0 &&
                  Protocol_getPeerPid(socketFd) >= 0;
    settings = Client_request(MESSAGE_SETTINGS, (MessagePart){0});
    return settings != NULL;
}

bool Client_isConnected(void) {
    return isConnected;
}

const TraceSettings *Client_getSettings(void) {
    return settings;
}

void Client_disconnectAfterFork(void) {
    isConnected = false;
    close(socketFd);
    socketFd = -1;
}

void Client_sendOmission(const char *kernelName, const char *reason, uint64_t count) {
    OmissionMessage message = {.count = count};
    snprintf(message.reason, sizeof message.reason, "%s", reason);
    const MessagePart parts[] = {{&message, sizeof message}, {kernelName, strlen(kernelName) + 1}};
    Client_send(MESSAGE_OMISSION, parts, ARRAY_SIZE(parts));
}
