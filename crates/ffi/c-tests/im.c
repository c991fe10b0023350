/* The calls of the libInterMAC paper. */
#include <inttypes.h>

/* memory.c and the manual's example keep the default. */
#define IM_MAX_MESSAGE_LEN 2000
#include <sealwright_intermac.h>

#include "check.h"

#define CHUNK 16
#define WIRE_CHUNK (CHUNK + SEALWRIGHT_CHUNK_OVERHEAD)
#define MOST_MESSAGES 100

static const char *const NAMES[] = {"im-aes128-gcm", "im-chacha-poly"};
static const size_t KEY_LENS[] = {16, 32};
static uint8_t key[] = "a key of exactly thirty-two byte";
static uint8_t text[IM_MAX_MESSAGE_LEN + 1];

static im_state *new_state(uint32_t cipher) {
    im_state *state;
    OK(im_init(&state, NAMES[cipher], key, KEY_LENS[cipher], CHUNK));
    return state;
}

/* Encrypts the messages into one stream, and frees the state. */
static bytes send_all(im_state *state, const bytes *messages, size_t count) {
    bytes stream = {NULL, 0}, wire;
    for (size_t i = 0; i < count; i++) {
        OK(im_encrypt(state, messages[i].data, messages[i].len, &wire.data, &wire.len));
        CHECK((stream.data = realloc(stream.data, stream.len + wire.len)));
        memcpy(stream.data + stream.len, wire.data, wire.len);
        stream.len += wire.len;
        free(wire.data);
    }
    im_free(state);
    return stream;
}

/* Feeds fragments of `step` bytes up to the end or an error. Exactly these messages must arrive. */
static sealwright_status receive(im_state *state, bytes stream, size_t step, const bytes *messages, size_t count) {
    sealwright_status status = SEALWRIGHT_OK;
    size_t arrived = 0, used, len;
    for (size_t done = 0; done < stream.len && status == SEALWRIGHT_OK; done += used) {
        size_t offered = step - done % step < stream.len - done ? step - done % step : stream.len - done;
        const uint8_t *message = text;
        status = im_decrypt(state, stream.data + done, offered, &used, &message, &len);
        if (message) {
            CHECK(status == SEALWRIGHT_OK && arrived < count);
            CHECK(same(message, len, messages[arrived].data, messages[arrived].len));
            arrived++;
        } else {
            CHECK(len == 0 && used == (status == SEALWRIGHT_OK ? offered : 0));
        }
    }
    CHECK(arrived == count);
    return status;
}

/* Returns false for a vector that starts at a later message, which these calls cannot. */
static bool try_vector(FILE *file) {
    bytes messages[MOST_MESSAGES];
    size_t chunk_len, count;
    uint64_t first;
    uint32_t cipher;
    im_state *state;
    int valid;

    CHECK(fscanf(file, "%d %" SCNu32 " %zu %" SCNx64 " %zu", &valid, &cipher, &chunk_len, &first, &count) == 5);
    CHECK(count <= MOST_MESSAGES);
    bytes secret = read_hex(file), stream = read_hex(file);
    for (size_t i = 0; i < count; i++)
        messages[i] = read_hex(file);
    for (int whole = 0; whole < 2 && first == 0; whole++) {
        OK(im_init(&state, NAMES[cipher], secret.data, secret.len, chunk_len));
        CHECK(receive(state, stream, whole ? stream.len : 1, messages, count) ==
              (valid ? SEALWRIGHT_OK : SEALWRIGHT_ERROR_REJECTED));
        im_free(state);
    }
    if (valid && first == 0) {
        OK(im_init(&state, NAMES[cipher], secret.data, secret.len, chunk_len));
        bytes sent = send_all(state, messages, count);
        CHECK(same(sent.data, sent.len, stream.data, stream.len));
        free(sent.data);
    }
    while (count--)
        free(messages[count].data);
    free(secret.data), free(stream.data);
    return first == 0;
}

void im_vectors(void) {
    FILE *file = fopen("intermac.vectors", "r");
    size_t count, tried = 0;
    CHECK(file && fscanf(file, "%zu", &count) == 1);
    for (size_t i = 0; i < count; i++)
        tried += try_vector(file);
    CHECK(tried > count / 2);
    fclose(file);
}

void im_agrees_with_hazmat(void) {
    bytes messages[3 * CHUNK + 1];
    const size_t count = sizeof messages / sizeof *messages;
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (uint8_t)(i % 5);
    for (size_t i = 0; i < count; i++)
        messages[i] = (bytes){text + i, i + 1};

    for (uint32_t cipher = 0; cipher < 2; cipher++) {
        bytes stream = send_all(new_state(cipher), messages, count), expected = uninitialised(stream.len);
        sealwright_hazmat_sender *sender;
        size_t done = 0, len;
        OK(sealwright_hazmat_sender_new(cipher, key, KEY_LENS[cipher], CHUNK, &sender));
        for (size_t i = 0; i < count; i++, done += len)
            OK(sealwright_hazmat_sender_seal(sender, messages[i].data, messages[i].len, expected.data + done,
                                             expected.len - done, &len));
        CHECK(same(stream.data, stream.len, expected.data, done));

        const size_t steps[] = {1, WIRE_CHUNK - 1, WIRE_CHUNK, 5 * WIRE_CHUNK + 1, stream.len};
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
            im_state *state = new_state(cipher);
            OK(receive(state, stream, steps[i], messages, count));
            im_free(state);
        }
        sealwright_hazmat_sender_free(sender);
        free(stream.data), free(expected.data);
    }
}

void im_damage_is_permanent(void) {
    /* Of one chunk, two and one. */
    const bytes messages[] = {{key, 3}, {key, CHUNK + 1}, {key, CHUNK}};
    const size_t complete_before[] = {0, 1, 1, 2};
    for (uint32_t cipher = 0; cipher < 2; cipher++) {
        bytes stream = send_all(new_state(cipher), messages, 3), wire;
        CHECK(stream.len == 4 * WIRE_CHUNK);
        for (size_t i = 0; i < stream.len; i++) {
            im_state *state = new_state(cipher);
            size_t chunk = i / WIRE_CHUNK;
            stream.data[i] ^= 1;
            FAILS(REJECTED, receive(state, stream, i % 2 ? 1 : stream.len, messages, complete_before[chunk]));
            stream.data[i] ^= 1;
            /* Neither the true chunk nor what follows it is taken now. */
            for (size_t next = chunk; next < 4; next++)
                FAILS(REJECTED, receive(state, (bytes){stream.data + next * WIRE_CHUNK, WIRE_CHUNK}, 1000, NULL, 0));
            FAILS(STATE, im_encrypt(state, TEXT("reply"), &wire.data, &wire.len));
            im_free(state);
        }
        free(stream.data);
    }
}

/* A reply under the same key would repeat the request's nonces. */
void im_keeps_one_direction(void) {
    im_state *sender = new_state(0), *receiver = new_state(0);
    const bytes request = {key, 7};
    for (int round = 0; round < 2; round++) {
        bytes wire, reply = {text, 1};
        const uint8_t *message = text;
        size_t used = 1, len = 1;
        OK(im_encrypt(sender, request.data, request.len, &wire.data, &wire.len));
        FAILS(STATE, im_decrypt(sender, wire.data, wire.len, &used, &message, &len));
        CHECK(used == 0 && message == NULL && len == 0);
        OK(receive(receiver, wire, wire.len, &request, 1));
        FAILS(STATE, im_encrypt(receiver, TEXT("reply"), &reply.data, &reply.len));
        CHECK(reply.data == NULL && reply.len == 0);
        free(wire.data);
    }
    im_free(sender), im_free(receiver);
}

void im_bad_arguments(void) {
    im_state *sender = new_state(0), *receiver = new_state(0), *none = sender;
    const bytes request = {key, 7};
    const uint8_t *message;
    size_t used, len;
    bytes wire;

    FAILS(ARGUMENT, im_init(&none, "im-aes128-gcm-128", key, 16, CHUNK));
    FAILS(ARGUMENT, im_init(&none, "im-aes256-gcm", key, 32, CHUNK));
    CHECK(none == NULL);
    FAILS(ARGUMENT, im_init(NULL, NAMES[0], key, 16, CHUNK));
    FAILS(ARGUMENT, im_init(&none, NULL, key, 16, CHUNK));
    FAILS(ARGUMENT, im_init(&none, NAMES[0], NULL, 16, CHUNK));
    FAILS(ARGUMENT, im_init(&none, NAMES[0], key, 16, 0));
    FAILS(ARGUMENT, im_init(&none, NAMES[0], key, 16, 2));
    FAILS(ARGUMENT, im_init(&none, NAMES[0], key, 16, SIZE_MAX));
    FAILS(KEY, im_init(&none, NAMES[0], key, 32, CHUNK));
    FAILS(KEY, im_init(&none, NAMES[1], key, 16, CHUNK));
    FAILS(ARGUMENT, im_encrypt(NULL, TEXT("x"), &wire.data, &wire.len));
    FAILS(ARGUMENT, im_decrypt(NULL, TEXT("x"), &used, &message, &len));
    im_free(NULL);

    /* None of these uses a nonce, takes a byte or decides the direction. */
    for (int i = 0; i < 2; i++) {
        im_state *state = i ? sender : receiver;
        FAILS(ARGUMENT, im_encrypt(state, key, 0, &wire.data, &wire.len));
        FAILS(ARGUMENT, im_encrypt(state, NULL, 1, &wire.data, &wire.len));
        FAILS(ARGUMENT, im_encrypt(state, TEXT("x"), NULL, &wire.len));
        FAILS(ARGUMENT, im_encrypt(state, TEXT("x"), &wire.data, NULL));
        FAILS(ARGUMENT, im_encrypt(state, (const uint8_t *)&len, 1, &wire.data, &len));
        FAILS(TOO_LONG, im_encrypt(state, key, SIZE_MAX / 2, &wire.data, &wire.len));
        FAILS(ARGUMENT, im_decrypt(state, NULL, 1, &used, &message, &len));
        FAILS(ARGUMENT, im_decrypt(state, TEXT("x"), NULL, &message, &len));
        FAILS(ARGUMENT, im_decrypt(state, TEXT("x"), &used, NULL, &len));
        FAILS(ARGUMENT, im_decrypt(state, TEXT("x"), &used, &message, NULL));
    }
    wire = send_all(sender, &request, 1);
    OK(im_decrypt(receiver, NULL, 0, &used, &message, &len));
    CHECK(used == 0 && message == NULL);
    OK(receive(receiver, wire, 1, &request, 1));
    im_free(receiver);
    free(wire.data);
}

void im_longest_message(void) {
    const bytes messages[] = {{text, IM_MAX_MESSAGE_LEN}, {text, IM_MAX_MESSAGE_LEN + 1}};
    bytes stream = send_all(new_state(1), messages, 2);
    im_state *state = new_state(1);
    FAILS(TOO_LONG, receive(state, stream, stream.len, messages, 1));
    FAILS(TOO_LONG, receive(state, stream, 1, NULL, 0));
    im_free(state);
    free(stream.data);
}
