/* The end of a conversation over TCP, where unread bytes reset the connection. */
#include <arpa/inet.h>
#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "check.h"

typedef struct {
    int socket;
    uint32_t role;
    int send_flags;
    bool interrupted;
    sealwright_channel *channel;
} side;

static sealwright_keyring *keyring;
static const uint8_t MESSAGE[30000] = {1};

/* Every other call is interrupted. */
static ptrdiff_t read_socket(void *user, uint8_t *buffer, size_t len) {
    side *own = user;
    if ((own->interrupted = !own->interrupted))
        return -EINTR;
    ssize_t count = read(own->socket, buffer, len);
    return count < 0 ? -errno : count;
}

static ptrdiff_t write_socket(void *user, const uint8_t *data, size_t len) {
    side *own = user;
    if ((own->interrupted = !own->interrupted))
        return -EINTR;
    ssize_t count = send(own->socket, data, len, MSG_NOSIGNAL | own->send_flags);
    return count < 0 ? -errno : count;
}

static void *greet(void *user) {
    side *own = user;
    OK(sealwright_channel_new(keyring, own->role, NULL, read_socket, write_socket, own, &own->channel));
    return NULL;
}

static void connect_sides(side *client, side *server) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *name = (struct sockaddr *)&address;
    socklen_t len = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), small = 100000;
    pthread_t thread;

    CHECK(bind(listener, name, len) == 0 && listen(listener, 1) == 0 && getsockname(listener, name, &len) == 0);
    *client = (side){.socket = socket(AF_INET, SOCK_STREAM, 0), .role = SEALWRIGHT_INITIATOR};
    CHECK(setsockopt(client->socket, SOL_SOCKET, SO_SNDBUF, &small, sizeof small) == 0);
    CHECK(connect(client->socket, name, len) == 0);
    *server = (side){.socket = accept(listener, NULL, NULL), .role = SEALWRIGHT_RESPONDER};
    close(listener);
    keyring = new_keyring();
    CHECK(pthread_create(&thread, NULL, greet, server) == 0);
    greet(client);
    CHECK(pthread_join(thread, NULL) == 0);
    sealwright_keyring_free(keyring);
}

static void leave(side *own) {
    sealwright_channel_free(own->channel);
    close(own->socket);
}

static void *close_and_leave(void *user) {
    OK(sealwright_channel_close_and_wait(((side *)user)->channel));
    leave(user);
    return NULL;
}

void an_upload_arrives_though_the_receiver_closed_first(void) {
    side client, server;
    pthread_t thread;
    const uint8_t *message;
    size_t len, sent = 0, received = 0;

    connect_sides(&client, &server);
    OK(sealwright_channel_close(server.channel));
    /* Each send that finds the socket full is queued, also behind another. */
    client.send_flags = MSG_DONTWAIT;
    for (int failures = 0; failures < 3; sent++)
        failures += sealwright_channel_send(client.channel, MESSAGE, sizeof MESSAGE) == SEALWRIGHT_ERROR_IO;
    client.send_flags = 0;
    CHECK(pthread_create(&thread, NULL, close_and_leave, &client) == 0);
    do
        OK(sealwright_channel_recv(server.channel, &message, &len));
    while (received += same(message, len, MESSAGE, sizeof MESSAGE), message);
    CHECK(pthread_join(thread, NULL) == 0 && received == sent);
    leave(&server);
}

void a_peer_that_leaves_is_an_error(void) {
    side client, server;
    connect_sides(&client, &server);
    OK(sealwright_channel_send(client.channel, TEXT("never read")));
    leave(&server);
    sealwright_status status = sealwright_channel_close_and_wait(client.channel);
    CHECK(status == SEALWRIGHT_ERROR_IO || status == SEALWRIGHT_ERROR_TRUNCATED);
    leave(&client);
}
