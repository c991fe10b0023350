/*
 * The recorded channels.
 *
 * A recording cannot be played to a channel, which draws a new hello to prevent just that. So a peer
 * is built here from Flex and bare InterMAC, as the specification has it. It must read the recordings
 * and write them again byte for byte, which shows it to be the release's equal. Then it says the same
 * to today's channel, and must understand the answer.
 */
#include "check.h"

enum { MESSAGE, CLOSE, REKEY };
static const size_t LENGTHS[] = {0, 15, 1100, 2};
#define MESSAGES (sizeof LENGTHS / sizeof *LENGTHS)
#define HELLO SEALWRIGHT_HELLO_LEN

static uint8_t shared_key[32];

/* One direction of a connection. Side 0 is the initiator. */
typedef struct {
    sealwright_channel_options options;
    uint8_t secret[32], key[32];
} direction;

/* The types of the frames in a stream, which say where its keys change. */
typedef struct {
    uint8_t types[32];
    size_t count;
} frames;

static void derive(const uint8_t *key, const char *label, const uint8_t *ad, size_t ad_len, uint8_t *out) {
    sealwright_flex_config civ = {SEALWRIGHT_FLEX_CIV, SEALWRIGHT_FLEX_SIMPIRA, 0, 0};
    sealwright_flex *cipher;
    size_t len;
    OK(sealwright_flex_new(&civ, key, 32, (const uint8_t *)label, strlen(label) + 1, &cipher));
    OK(sealwright_flex_seal(cipher, NULL, 0, ad, ad_len, NULL, 0, out, 32, &len));
    sealwright_flex_free(cipher);
}

static direction direction_from(int side, const uint8_t *hellos[2], sealwright_channel_options options) {
    direction way = {options, {0}, {0}};
    uint8_t ad[6 + 2 * HELLO] = {(uint8_t)side, (uint8_t)options.cipher, (uint8_t)options.chunk_len,
                                 (uint8_t)(options.chunk_len >> 8)};
    memcpy(ad + 6, hellos[0], HELLO);
    memcpy(ad + 6 + HELLO, hellos[1], HELLO);
    derive(shared_key, "sealwright channel", ad, sizeof ad, way.secret);
    return way;
}

/* Sets the key that is due, moves the secret on, and gives the key's length. */
static size_t next_key(direction *way) {
    derive(way->secret, "sealwright channel key", NULL, 0, way->key);
    uint8_t next[32];
    derive(way->secret, "sealwright channel next", NULL, 0, next);
    memcpy(way->secret, next, sizeof next);
    return way->options.cipher == SEALWRIGHT_CIPHER_AES128_GCM ? 16 : 32;
}

/* Requires the messages and the close after the hello in `wire`. */
static frames peer_reads(direction way, const buffer *wire) {
    frames seen = {{0}, 0};
    sealwright_hazmat_receiver *receiver = NULL;
    size_t messages = 0, used, len;
    for (size_t at = HELLO; at < wire->len; at += used) {
        const uint8_t *frame;
        if (!receiver) {
            size_t key_len = next_key(&way);
            OK(sealwright_hazmat_receiver_new(way.options.cipher, way.key, key_len, way.options.chunk_len, 2000, &receiver));
        }
        OK(sealwright_hazmat_receiver_feed(receiver, wire->data + at, wire->len - at, &used, &frame, &len));
        CHECK(frame && seen.count < sizeof seen.types);
        uint8_t type = seen.types[seen.count++] = frame[0];
        if (type == MESSAGE) CHECK(messages < MESSAGES && is_plaintext(frame + 1, len - 1, LENGTHS[messages++]));
        else CHECK(len == 1 && (type == REKEY || (type == CLOSE && at + used == wire->len)));
        if (type != MESSAGE) {
            sealwright_hazmat_receiver_free(receiver);
            receiver = NULL;
        }
    }
    CHECK(messages == MESSAGES && seen.types[seen.count - 1] == CLOSE);
    CHECK((seen.count > MESSAGES + 1) == (way.options.rekey_interval > 0));
    return seen;
}

static void peer_writes(direction way, const uint8_t *hello, frames script, buffer *wire) {
    sealwright_hazmat_sender *sender = NULL;
    size_t messages = 0, len;
    wire->len = wire->position = 0;
    buffer_write(wire, hello, HELLO);
    for (size_t i = 0; i < script.count; i++) {
        uint8_t frame[2000] = {script.types[i]};
        size_t body_len = frame[0] == MESSAGE ? LENGTHS[messages++] : 0;
        memcpy(frame + 1, plaintext, body_len);
        if (!sender) {
            size_t key_len = next_key(&way);
            OK(sealwright_hazmat_sender_new(way.options.cipher, way.key, key_len, way.options.chunk_len, &sender));
        }
        OK(sealwright_hazmat_sender_seal(sender, frame, 1 + body_len, wire->data + wire->len, CAPACITY - wire->len, &len));
        wire->len += len;
        if (frame[0] != MESSAGE) {
            sealwright_hazmat_sender_free(sender);
            sender = NULL;
        }
    }
}

static void library_writes(sealwright_sealer *sealer, const uint8_t *hello, buffer *wire) {
    const uint8_t *bytes;
    size_t len;
    wire->len = 0;
    buffer_write(wire, hello, HELLO);
    for (size_t i = 0; i < MESSAGES; i++) {
        OK(sealwright_sealer_seal(sealer, plaintext, LENGTHS[i], &bytes, &len));
        buffer_write(wire, bytes, len);
    }
    OK(sealwright_sealer_close(sealer, &bytes, &len));
    buffer_write(wire, bytes, len);
    sealwright_sealer_free(sealer);
}

static void library_reads(sealwright_opener *opener, const buffer *wire) {
    size_t messages = 0, used, len;
    for (size_t at = HELLO; at < wire->len; at += used) {
        const uint8_t *message;
        CHECK(!sealwright_opener_is_closed(opener));
        OK(sealwright_opener_feed(opener, wire->data + at, wire->len - at, &used, &message, &len));
        if (message) CHECK(messages < MESSAGES && is_plaintext(message, len, LENGTHS[messages++]));
    }
    CHECK(messages == MESSAGES && sealwright_opener_is_closed(opener));
    OK(sealwright_opener_finish(opener));
    sealwright_opener_free(opener);
}

static void load_shared_key(void) {
    FILE *file = fopen("keys/rotated.txt", "r");
    CHECK(file && fscanf(file, "%*[^\n] %*s ") == 0);
    for (size_t i = 0; i < sizeof shared_key; i++) CHECK(fscanf(file, "%2hhx", &shared_key[i]) == 1);
    CHECK(fclose(file) == 0);
}

static void replay(const char *name, sealwright_channel_options options, bool is_default) {
    static buffer recorded[2], wire;
    char path[64];
    subject = name;
    for (int side = 0; side < 2; side++) {
        snprintf(path, sizeof path, "channels/%s.%s", name, side ? "responder" : "initiator");
        load(path, &recorded[side]);
    }
    sealwright_keyring *keyring = load_keyring("keys/rotated.keys");
    for (int peer = 0; peer < 2; peer++) {
        const uint8_t *hellos[2] = {recorded[0].data, recorded[1].data};
        frames script = peer_reads(direction_from(peer, hellos, options), &recorded[peer]);
        peer_writes(direction_from(peer, hellos, options), hellos[peer], script, &wire);
        CHECK(wire.len == recorded[peer].len && memcmp(wire.data, recorded[peer].data, wire.len) == 0);

        sealwright_handshake *handshake;
        sealwright_sealer *sealer;
        sealwright_opener *opener;
        uint8_t hello[HELLO];
        uint32_t role = peer ? SEALWRIGHT_INITIATOR : SEALWRIGHT_RESPONDER;
        OK(sealwright_handshake_new(keyring, role, is_default ? NULL : &options, hello, &handshake));
        OK(sealwright_handshake_finish(handshake, hellos[peer], &sealer, &opener));
        sealwright_handshake_free(handshake);
        hellos[!peer] = hello;
        peer_writes(direction_from(peer, hellos, options), hellos[peer], script, &wire);
        library_reads(opener, &wire);
        library_writes(sealer, hello, &wire);
        peer_reads(direction_from(!peer, hellos, options), &wire);
    }
    sealwright_keyring_free(keyring);
}

void recorded_channels(void) {
    typedef sealwright_channel_options options;
    load_shared_key();
    replay("im-aes128-gcm-1024", (options){SEALWRIGHT_CIPHER_AES128_GCM, 1024, 0, 0}, true);
    replay("im-aes128-gcm-16", (options){SEALWRIGHT_CIPHER_AES128_GCM, 16, 1100, 66}, false);
    replay("im-chacha-poly-1024", (options){SEALWRIGHT_CIPHER_CHACHA_POLY, 1024, 0, 0}, false);
    replay("im-chacha-poly-16", (options){SEALWRIGHT_CIPHER_CHACHA_POLY, 16, 1100, 66}, false);
}

static buffer incoming, outgoing;

static ptrdiff_t read_incoming(void *user, uint8_t *out, size_t len) {
    CHECK(user == &outgoing);
    return buffer_read(&incoming, out, len);
}

void blocking_channel(void) {
    sealwright_channel_options options = {SEALWRIGHT_CIPHER_AES128_GCM, 1024, 1100, 0};
    sealwright_keyring *keyring;
    sealwright_channel *channel;
    const uint8_t *hellos[2] = {outgoing.data, plaintext}, *message;
    size_t len;
    load_shared_key();
    OK(sealwright_keyring_from_key(shared_key, sizeof shared_key, &keyring));
    buffer_write(&incoming, hellos[1], HELLO);
    OK(sealwright_channel_new(keyring, SEALWRIGHT_INITIATOR, &options, read_incoming, buffer_write, &outgoing, &channel));
    sealwright_keyring_free(keyring);

    frames script = {{MESSAGE, MESSAGE, REKEY, MESSAGE, MESSAGE, CLOSE}, 6};
    peer_writes(direction_from(1, hellos, options), hellos[1], script, &incoming);
    incoming.position = HELLO;
    FAILS(TOO_LONG, sealwright_channel_send(channel, plaintext, 1101));
    for (size_t i = 0; i < MESSAGES; i++) {
        OK(sealwright_channel_recv(channel, &message, &len));
        OK(sealwright_channel_send(channel, message, len));
    }
    OK(sealwright_channel_recv(channel, &message, &len));
    CHECK(message == NULL);
    OK(sealwright_channel_flush(channel));
    OK(sealwright_channel_close(channel));
    sealwright_channel_free(channel);
    peer_reads(direction_from(0, hellos, options), &outgoing);
}
