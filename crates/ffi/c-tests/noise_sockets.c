/* The blocking Noise channel over sockets that have no timeout of their own. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "noise.h"

static sealwright_keyring *keyring;
static sealwright_noise_initiator *initiator;
static sealwright_noise_responder *responder;

static ptrdiff_t read_socket(void *fd, uint8_t *buffer, size_t len) {
    ssize_t count = read(*(int *)fd, buffer, len);
    return count < 0 ? -errno : count;
}

static ptrdiff_t write_socket(void *fd, const uint8_t *data, size_t len) {
    ssize_t count = send(*(int *)fd, data, len, MSG_NOSIGNAL);
    return count < 0 ? -errno : count;
}

static ptrdiff_t wait_socket(void *fd, int timeout_ms) {
    int ready = poll(&(struct pollfd){.fd = *(int *)fd, .events = POLLIN}, 1, timeout_ms);
    return ready < 0 ? -errno : ready;
}

#define CALLBACKS read_socket, write_socket, wait_socket

static void make_roles(uint64_t timeout_ms) {
    keyring = new_keyring();
    OK(sealwright_noise_initiator_new(keyring, SERVICE, OPTIONS(.handshake_timeout_ms = timeout_ms), &initiator));
    OK(sealwright_noise_responder_new(keyring, SERVICE, OPTIONS(.handshake_timeout_ms = timeout_ms), &responder));
}

static void *echo(void *fd) {
    sealwright_channel *channel;
    const uint8_t *message;
    size_t len;
    OK(sealwright_channel_accept(responder, CALLBACKS, fd, &channel));
    CHECK(is_primary(keyring, sealwright_channel_key_id(channel)));
    OK(sealwright_channel_recv(channel, &message, &len));
    OK(sealwright_channel_send(channel, message, len));
    OK(sealwright_channel_close_and_wait(channel));
    sealwright_channel_free(channel);
    return NULL;
}

static void *ask(void *fd) {
    sealwright_channel *channel;
    const uint8_t *message;
    size_t len;
    OK(sealwright_channel_connect(initiator, CALLBACKS, fd, &channel));
    OK(sealwright_channel_keep_alive(channel));
    OK(sealwright_channel_send(channel, fd, sizeof(int)));
    OK(sealwright_channel_recv(channel, &message, &len));
    CHECK(same(message, len, fd, sizeof(int)));
    OK(sealwright_channel_close_and_wait(channel));
    sealwright_channel_free(channel);
    return NULL;
}

void threads_share_noise_roles(void) {
    int fds[8];
    pthread_t threads[8];
    make_roles(600000);
    for (int i = 0; i < 8; i++) {
        CHECK(i % 2 || socketpair(AF_UNIX, SOCK_STREAM, 0, &fds[i]) == 0);
        CHECK(pthread_create(&threads[i], NULL, i % 2 ? echo : ask, &fds[i]) == 0);
    }
    for (int i = 0; i < 8; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

void forks_share_noise_roles(void) {
    make_roles(600000);
    for (int child_accepts = 0; child_accepts < 2; child_accepts++) {
        int fds[2], ending;
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0);
        pid_t child = fork();
        CHECK(child >= 0 && close(fds[child != 0]) == 0);
        ((child == 0) == child_accepts ? echo : ask)(&fds[child == 0]);
        if (child == 0)
            _exit(0);
        CHECK(waitpid(child, &ending, 0) == child && ending == 0);
    }
}

void a_silent_peer_cannot_hold_a_noise_handshake(void) {
    /* It sends nothing, a byte, or a whole first message that it may have recorded. */
    const size_t sent[] = {0, 1, FIRST_LEN};
    sealwright_channel *channel;
    make_roles(300);
    peer recorded = dialling(keyring, SERVICE, NULL);
    for (int i = 0; i < 5; i++) {
        int fds[2];
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0);
        CHECK(write(fds[1], recorded.out.held.data, sent[i % 3]) == (ssize_t)sent[i % 3]);
        FAILS(IO, i < 3 ? sealwright_channel_accept(responder, CALLBACKS, fds, &channel)
                        : sealwright_channel_connect(initiator, CALLBACKS, fds, &channel));
        CHECK(!channel && last_error_has("too long"));
        close(fds[0]), close(fds[1]);
    }
    free_peer(&recorded);
}
