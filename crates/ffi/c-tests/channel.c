#include <errno.h>
#include <stdlib.h>

#include "check.h"

/* The initiator's ends are at index 0. */
static sealwright_sealer *sealers[2];
static sealwright_opener *openers[2];

static void connect_ends(const sealwright_channel_options *options) {
    const uint32_t roles[] = {SEALWRIGHT_INITIATOR, SEALWRIGHT_RESPONDER};
    sealwright_keyring *keyring = new_keyring();
    sealwright_handshake *handshakes[2];
    uint8_t hellos[2][SEALWRIGHT_HELLO_LEN];
    sealwright_sealer *no_sealer;
    sealwright_opener *no_opener;

    FAILS(ARGUMENT, sealwright_handshake_new(keyring, 0, options, hellos[0], &handshakes[0]));
    for (int i = 0; i < 2; i++)
        OK(sealwright_handshake_new(keyring, roles[i], options, hellos[i], &handshakes[i]));
    for (int i = 0; i < 2; i++) {
        OK(sealwright_handshake_finish(handshakes[i], hellos[1 - i], &sealers[i], &openers[i]));
        FAILS(STATE, sealwright_handshake_finish(handshakes[i], hellos[1 - i], &no_sealer, &no_opener));
        sealwright_handshake_free(handshakes[i]);
    }
    sealwright_keyring_free(keyring);
}

static void free_ends(void) {
    for (int i = 0; i < 2; i++) {
        sealwright_sealer_free(sealers[i]), sealers[i] = NULL;
        sealwright_opener_free(openers[i]), openers[i] = NULL;
    }
}

/* Sends a message to the responder one byte at a time, and returns its length on the wire. */
static size_t trickle(const uint8_t *sent, size_t sent_len) {
    const uint8_t *wire, *message = NULL;
    size_t wire_len, used, len = 0;

    OK(sealwright_sealer_seal(sealers[0], sent, sent_len, &wire, &wire_len));
    for (size_t i = 0; i < wire_len; i++) {
        CHECK(message == NULL);
        OK(sealwright_opener_feed(openers[1], wire + i, 1, &used, &message, &len));
        CHECK(used == 1);
    }
    CHECK(message && same(message, len, sent, sent_len));
    return wire_len;
}

void channel_without_io(void) {
    const sealwright_channel_options options = {
        .cipher = SEALWRIGHT_CIPHER_CHACHA_POLY, .chunk_len = 8, .max_message_len = 10, .rekey_interval = 60};
    const size_t chunk = 8 + SEALWRIGHT_CHUNK_OVERHEAD;
    const uint8_t *wire, *message;
    size_t wire_len, used, len;

    connect_ends(&options);
    CHECK(trickle(TEXT("ten bytes!")) == 2 * chunk);
    FAILS(TOO_LONG, sealwright_sealer_seal(sealers[0], TEXT("eleven byte"), &wire, &wire_len));
    CHECK(trickle(NULL, 0) == chunk);
    /* The key changes first. */
    CHECK(trickle(TEXT("x")) == 2 * chunk);

    OK(sealwright_sealer_close(sealers[0], &wire, &wire_len));
    CHECK(!sealwright_opener_is_closed(openers[1]));
    OK(sealwright_opener_feed(openers[1], wire, wire_len, &used, &message, &len));
    CHECK(used == wire_len && message == NULL && sealwright_opener_is_closed(openers[1]));
    OK(sealwright_opener_finish(openers[1]));
    OK(sealwright_sealer_close(sealers[0], &wire, &wire_len));
    CHECK(wire_len == 0);
    FAILS(STATE, sealwright_sealer_seal(sealers[0], TEXT("late"), &wire, &wire_len));
    free_ends();
}

void channel_cut_or_reflected(void) {
    const uint8_t *wire, *message;
    size_t wire_len, used, len;

    connect_ends(NULL);
    OK(sealwright_sealer_seal(sealers[0], TEXT("ping"), &wire, &wire_len));
    CHECK(wire_len == 1024 + SEALWRIGHT_CHUNK_OVERHEAD);
    FAILS(REJECTED, sealwright_opener_feed(openers[0], wire, wire_len, &used, &message, &len));
    FAILS(REJECTED, sealwright_opener_feed(openers[0], NULL, 0, &used, &message, &len));
    OK(sealwright_opener_feed(openers[1], wire, wire_len, &used, &message, &len));
    FAILS(TRUNCATED, sealwright_opener_finish(openers[1]));
    free_ends();
}

/* The user pointer is two streams: the one to read, then the one to write. */
static ptrdiff_t write_second(void *streams, const uint8_t *data, size_t len) {
    return memory_write((memory *)streams + 1, data, len);
}

void blocking_channel(void) {
    const sealwright_channel_options defaults = {0};
    sealwright_keyring *keyring = new_keyring();
    sealwright_handshake *handshake;
    sealwright_channel *channel;
    memory streams[2] = {0}, *in = &streams[0], *out = &streams[1];
    uint8_t hello[SEALWRIGHT_HELLO_LEN];
    const uint8_t *wire, *message;
    size_t wire_len, used, len;

    OK(sealwright_handshake_new(keyring, SEALWRIGHT_INITIATOR, NULL, hello, &handshake));
    memory_write(in, hello, sizeof hello);
    OK(sealwright_channel_new(keyring, SEALWRIGHT_RESPONDER, &defaults, memory_read, write_second,
                              streams, &channel));
    OK(sealwright_handshake_finish(handshake, out->held.data, &sealers[0], &openers[0]));
    for (int closing = 0; closing < 2; closing++) {
        OK(closing ? sealwright_sealer_close(sealers[0], &wire, &wire_len)
                   : sealwright_sealer_seal(sealers[0], TEXT("ping"), &wire, &wire_len));
        for (size_t done = 0; done < wire_len;)
            done += (size_t)memory_write(in, wire + done, wire_len - done);
    }

    /* A timeout in either direction loses nothing. */
    in->fault = out->fault = -EAGAIN;
    FAILS(IO, sealwright_channel_recv(channel, &message, &len));
    OK(sealwright_channel_recv(channel, &message, &len));
    FAILS(IO, sealwright_channel_send(channel, message, len));
    OK(sealwright_channel_flush(channel));
    OK(sealwright_channel_recv(channel, &message, &len));
    CHECK(message == NULL);
    OK(sealwright_channel_close(channel));

    wire = out->held.data + sizeof hello, wire_len = out->held.len - sizeof hello;
    OK(sealwright_opener_feed(openers[0], wire, wire_len, &used, &message, &len));
    CHECK(same(message, len, TEXT("ping")) && used < wire_len);
    OK(sealwright_opener_feed(openers[0], wire + used, wire_len - used, &used, &message, &len));
    OK(sealwright_opener_finish(openers[0]));

    sealwright_channel_free(channel);
    sealwright_handshake_free(handshake);
    sealwright_keyring_free(keyring);
    free(in->held.data), free(out->held.data);
    free_ends();
}

/* What a blocking responder makes of a message from an initiator without I/O. A null context picks the call that takes none. */
static sealwright_status across(const char *initiators, const char *responders, const sealwright_channel_options *options) {
    sealwright_keyring *keyring = new_keyring();
    sealwright_handshake *handshake;
    sealwright_channel *channel;
    memory streams[2] = {0}, *in = &streams[0], *out = &streams[1];
    uint8_t hello[SEALWRIGHT_HELLO_LEN];
    const uint8_t *wire, *message;
    size_t wire_len, len;

    OK(initiators ? sealwright_handshake_new_with_context(keyring, SEALWRIGHT_INITIATOR, options, (const uint8_t *)initiators,
                                                          strlen(initiators), hello, &handshake)
                  : sealwright_handshake_new(keyring, SEALWRIGHT_INITIATOR, options, hello, &handshake));
    memory_write(in, hello, sizeof hello);
    OK(responders ? sealwright_channel_new_with_context(keyring, SEALWRIGHT_RESPONDER, options, (const uint8_t *)responders,
                                                        strlen(responders), memory_read, write_second, streams, &channel)
                  : sealwright_channel_new(keyring, SEALWRIGHT_RESPONDER, options, memory_read, write_second, streams, &channel));
    OK(sealwright_handshake_finish(handshake, out->held.data, &sealers[0], &openers[0]));
    OK(sealwright_sealer_seal(sealers[0], TEXT("ping"), &wire, &wire_len));
    for (size_t done = 0; done < wire_len;)
        done += (size_t)memory_write(in, wire + done, wire_len - done);
    sealwright_status status = sealwright_channel_recv(channel, &message, &len);
    CHECK(status || same(message, len, TEXT("ping")));

    sealwright_channel_free(channel);
    sealwright_handshake_free(handshake);
    sealwright_keyring_free(keyring);
    free(in->held.data), free(out->held.data);
    free_ends();
    return status;
}

void channel_contexts(void) {
    const sealwright_channel_options aes256 = {.cipher = SEALWRIGHT_CIPHER_AES256_GCM};
    OK(across("billing", "billing", NULL));
    OK(across("billing", "billing", &aes256));
    OK(across("", NULL, NULL));
    OK(across(NULL, "", NULL));
    FAILS(REJECTED, across("billing", "backups", NULL));
    FAILS(REJECTED, across("billing", NULL, NULL));
    FAILS(REJECTED, across(NULL, "billing", NULL));

    sealwright_keyring *keyring = new_keyring();
    sealwright_handshake *handshake;
    sealwright_channel *channel;
    uint8_t hello[SEALWRIGHT_HELLO_LEN] = {0};
    FAILS(ARGUMENT, sealwright_handshake_new_with_context(keyring, SEALWRIGHT_INITIATOR, NULL, NULL, 1, hello, &handshake));
    FAILS(ARGUMENT, sealwright_handshake_new_with_context(keyring, SEALWRIGHT_INITIATOR, NULL, hello, 1, hello, &handshake));
    FAILS(ARGUMENT, sealwright_channel_new_with_context(keyring, SEALWRIGHT_INITIATOR, NULL, NULL, 1, memory_read,
                                                        write_second, NULL, &channel));
    sealwright_keyring_free(keyring);
}

void a_plain_channel_has_a_key_and_a_cap_but_no_filler(void) {
    const sealwright_channel_options options = {.max_message_len = 10};
    const uint8_t *wire;
    size_t len;

    connect_ends(&options);
    CHECK(sealwright_sealer_max_message_len(sealers[0]) == 10);
    const char *id = sealwright_opener_key_id(openers[0]);
    CHECK(strlen(id) + 1 == SEALWRIGHT_KEY_ID_SIZE && strcmp(id, sealwright_opener_key_id(openers[1])) == 0);
    FAILS(STATE, sealwright_sealer_filler(sealers[0], &wire, &len));
    CHECK(last_error_has("only a Noise channel"));
    trickle(TEXT("goes on"));
    free_ends();
}
