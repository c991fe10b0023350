/* The blocking Noise channel, over callbacks that fail on cue. Its peer runs inside them. */
#include <errno.h>
#include <poll.h>

#include "noise.h"

static sealwright_keyring *keyring;
static sealwright_channel *channel;
static peer other;
/* What the channel has written since its peer's handshake ended. */
static peer written;

static struct {
    int calls, waits;
    /* The callback of this number, counted from 1, returns `fault` instead of working. */
    int faulty;
    ptrdiff_t fault;
} cue;

static ptrdiff_t read_other(void *unused, uint8_t *buffer, size_t len) {
    (void)unused;
    if (++cue.calls == cue.faulty)
        return cue.fault;
    return unsent(&other) ? memory_read(&other.out, buffer, len) : 0;
}

/* A peer that refuses has nothing to send, which `read_other` gives as the end of the stream. */
static ptrdiff_t write_other(void *unused, const uint8_t *data, size_t len) {
    (void)unused;
    if (++cue.calls == cue.faulty)
        return cue.fault;
    size_t used;
    len = len < 700 ? len : 700;
    if (other.sealer)
        queue(&written, data, len);
    else
        feed(&other, data, len, &used);
    return (ptrdiff_t)len;
}

static ptrdiff_t wait_other(void *unused, int timeout_ms) {
    (void)unused;
    CHECK(timeout_ms >= 1 && timeout_ms <= 10000);
    cue.waits++;
    return ++cue.calls == cue.faulty ? cue.fault : 1;
}

static void part(void) {
    sealwright_channel_free(channel), channel = NULL;
    free_peer(&other), free_peer(&written);
    cue.calls = cue.waits = 0;
}

static sealwright_status start(bool accepts, const char *name, const sealwright_noise_options *options,
                               sealwright_read_fn read, sealwright_write_fn write, sealwright_wait_fn wait) {
    sealwright_noise_initiator *initiator;
    sealwright_noise_responder *responder;
    part();
    keyring = keyring ? keyring : new_keyring();
    other = (accepts ? dialling : listening)(keyring, SERVICE, OPTIONS(.max_message_len = 100));
    OK(sealwright_noise_initiator_new(keyring, name, options, &initiator));
    OK(sealwright_noise_responder_new(keyring, name, options, &responder));
    sealwright_status status = accepts ? sealwright_channel_accept(responder, read, write, wait, NULL, &channel)
                                       : sealwright_channel_connect(initiator, read, write, wait, NULL, &channel);
    CHECK(!channel == (status != SEALWRIGHT_OK));
    sealwright_noise_initiator_free(initiator), sealwright_noise_responder_free(responder);
    return status;
}

#define CALLBACKS read_other, write_other, wait_other

void a_blocking_noise_channel(void) {
    static const uint8_t too_long[101];
    const uint8_t *message, *wire;
    size_t len;
    for (int accepts = 0; accepts < 2; accepts++) {
        OK(start(accepts, SERVICE, NULL, CALLBACKS));
        const char *id = sealwright_channel_key_id(channel);
        CHECK(sealwright_channel_max_message_len(channel) == 100 && cue.waits > 0);
        cue.waits = 0;

        FAILS(TOO_LONG, sealwright_channel_send(channel, too_long, sizeof too_long));
        OK(sealwright_channel_send(channel, (const uint8_t *)id, strlen(id)));
        CHECK(is_primary(keyring, id) && hears(&written, &other, (const uint8_t *)id, strlen(id)));
        OK(sealwright_sealer_filler(other.sealer, &wire, &len));
        queue(&other, wire, len);
        say(&other, TEXT("pong"));
        OK(sealwright_channel_recv(channel, &message, &len));
        CHECK(same(message, len, TEXT("pong")));
        FAILS(TRUNCATED, sealwright_channel_recv(channel, &message, &len));
        CHECK(cue.waits == 0);

        OK(start(accepts, SERVICE, OPTIONS(.handshake_timeout_ms = UINT64_MAX), CALLBACKS));
        CHECK(cue.waits == 0);

        FAILS(REJECTED, start(accepts, "echo@host2", NULL, CALLBACKS));
        CHECK(last_error_has(accepts ? "another key or service" : "ended the handshake"));

        FAILS(ARGUMENT, start(accepts, SERVICE, NULL, NULL, write_other, wait_other));
        FAILS(ARGUMENT, start(accepts, SERVICE, NULL, read_other, NULL, wait_other));
        FAILS(ARGUMENT, start(accepts, SERVICE, NULL, read_other, write_other, NULL));
        CHECK(cue.calls == 0);
    }
    FAILS(ARGUMENT, sealwright_channel_connect(NULL, CALLBACKS, NULL, &channel));
    FAILS(ARGUMENT, sealwright_channel_accept(NULL, CALLBACKS, NULL, &channel));
    part();
}

void each_callback_of_a_noise_handshake_fails(void) {
    for (int accepts = 0; accepts < 2; accepts++) {
        cue.faulty = 0;
        OK(start(accepts, SERVICE, NULL, CALLBACKS));
        int calls = cue.calls;
        CHECK(calls >= 8);
        for (cue.faulty = 1; cue.faulty <= calls; cue.faulty++) {
            cue.fault = -EINTR;
            OK(start(accepts, SERVICE, NULL, CALLBACKS));
            OK(sealwright_channel_send(channel, TEXT("ping")));
            CHECK(hears(&written, &other, TEXT("ping")));

            /* A callback's lack of memory is not the library's. */
            const ptrdiff_t faults[] = {-ECANCELED, -ENOMEM, PTRDIFF_MIN};
            for (int i = 0; i < 3; i++) {
                cue.fault = faults[i];
                FAILS(IO, start(accepts, SERVICE, NULL, CALLBACKS));
                CHECK(cue.calls == cue.faulty && !last_error_has("too long"));
            }
            cue.fault = 0;
            CHECK(start(accepts, SERVICE, NULL, CALLBACKS) != SEALWRIGHT_OK && cue.calls == cue.faulty);
        }
    }
    part();
}

static ptrdiff_t always_interrupted(void *unused, int timeout_ms) {
    static int before;
    (void)unused;
    CHECK(cue.waits++ == 0 || timeout_ms < before);
    before = timeout_ms;
    poll(NULL, 0, 2);
    return -EINTR;
}

static ptrdiff_t read_slowly(void *unused, uint8_t *buffer, size_t len) {
    (void)len;
    poll(NULL, 0, 2);
    return read_other(unused, buffer, 1);
}

void neither_signals_nor_a_trickle_prolong_a_noise_handshake(void) {
    for (int accepts = 0; accepts < 2; accepts++) {
        FAILS(IO, start(accepts, SERVICE, OPTIONS(.handshake_timeout_ms = 300), read_other, write_other, always_interrupted));
        CHECK(last_error_has("too long"));
        FAILS(IO, start(accepts, SERVICE, OPTIONS(.handshake_timeout_ms = 300), read_slowly, write_other, wait_other));
        CHECK(last_error_has("too long"));
    }
    part();
}

void a_failed_keep_alive_loses_nothing(void) {
    const uint8_t *message, *wire;
    size_t len;
    OK(start(false, SERVICE, NULL, CALLBACKS));

    /* Filler that stopped halfway is finished by the next call, which adds none. */
    cue.faulty = cue.calls + 2, cue.fault = -EAGAIN;
    FAILS(IO, sealwright_channel_keep_alive(channel));
    OK(sealwright_channel_keep_alive(channel));
    CHECK(unsent(&written) == DEFAULT_CHUNK);

    /* It may come between two halves of a message that is being received, and of a loan. */
    say(&other, TEXT("pong"));
    cue.faulty = cue.calls + 2;
    FAILS(IO, sealwright_channel_recv(channel, &message, &len));
    OK(sealwright_channel_keep_alive(channel));
    OK(sealwright_channel_recv(channel, &message, &len));
    OK(sealwright_channel_keep_alive(channel));
    OK(sealwright_channel_send(channel, message, len));
    CHECK(unsent(&written) == 4 * DEFAULT_CHUNK && hears(&written, &other, TEXT("pong")));

    OK(sealwright_sealer_close(other.sealer, &wire, &len));
    queue(&other, wire, len);
    OK(sealwright_channel_close_and_wait(channel));
    FAILS(STATE, sealwright_channel_keep_alive(channel));
    part();
}
