#include <inttypes.h>
#include <stdlib.h>

#include "check.h"

#define GCM SEALWRIGHT_CIPHER_AES128_GCM
#define KEY TEXT("sixteen byte key")

static void try_vector(FILE *file) {
    sealwright_hazmat_counters counters = {0};
    sealwright_hazmat_sender *sender;
    sealwright_hazmat_receiver *receiver;
    size_t chunk_len, count, done = 0, used, len;
    const uint8_t *opened;
    uint32_t cipher;
    int valid;

    CHECK(fscanf(file, "%d %" SCNu32 " %zu %" SCNx64 " %zu", &valid, &cipher, &chunk_len,
                 &counters.messages, &count) == 5);
    bytes key = read_hex(file), wire = read_hex(file), out = uninitialised(wire.len);
    OK(sealwright_hazmat_sender_new(cipher, key.data, key.len, chunk_len, &sender));
    OK(sealwright_hazmat_receiver_new(cipher, key.data, key.len, chunk_len, 1 << 16, &receiver));
    OK(sealwright_hazmat_sender_restore(sender, counters));
    OK(sealwright_hazmat_receiver_restore(receiver, counters));
    while (count--) {
        bytes message = read_hex(file);
        OK(sealwright_hazmat_receiver_feed(receiver, wire.data + done, wire.len - done, &used, &opened, &len));
        CHECK(opened && same(opened, len, message.data, message.len));
        OK(sealwright_hazmat_sender_seal(sender, opened, len, out.data, out.len, &len));
        CHECK(same(out.data, len, wire.data + done, used));
        done += used;
        free(message.data);
    }
    sealwright_hazmat_receiver_feed(receiver, wire.data + done, wire.len - done, &used, &opened, &len);
    CHECK(opened == NULL && (sealwright_hazmat_receiver_finish(receiver) == SEALWRIGHT_OK) == valid);
    sealwright_hazmat_sender_free(sender), sealwright_hazmat_receiver_free(receiver);
    free(key.data), free(wire.data), free(out.data);
}

void intermac_vectors(void) {
    FILE *file = fopen("intermac.vectors", "r");
    size_t count;
    CHECK(file && fscanf(file, "%zu", &count) == 1 && count > 0);
    while (count--)
        try_vector(file);
    fclose(file);
}

void intermac_counters(void) {
    sealwright_hazmat_counters counters, earlier = {0};
    sealwright_hazmat_sender *sender;
    sealwright_hazmat_receiver *receiver;
    const uint8_t *message;
    uint8_t wire[2 * (4 + SEALWRIGHT_CHUNK_OVERHEAD)];
    size_t used, len;

    OK(sealwright_hazmat_sender_new(GCM, KEY, 4, &sender));
    OK(sealwright_hazmat_receiver_new(GCM, KEY, 4, 100, &receiver));
    FAILS(ARGUMENT, sealwright_hazmat_sender_seal(sender, NULL, 0, wire, sizeof wire, &len));
    FAILS(BUFFER, sealwright_hazmat_sender_seal(sender, TEXT("hello"), NULL, 0, &len));
    CHECK(len == sizeof wire);
    OK(sealwright_hazmat_sender_seal(sender, TEXT("hello"), wire, sizeof wire, &len));
    OK(sealwright_hazmat_sender_counters(sender, &counters));
    CHECK(counters.messages == 1 && counters.chunks == 2);
    FAILS(STATE, sealwright_hazmat_sender_restore(sender, earlier));

    OK(sealwright_hazmat_receiver_feed(receiver, wire, 1, &used, &message, &len));
    FAILS(STATE, sealwright_hazmat_receiver_counters(receiver, &counters));
    OK(sealwright_hazmat_receiver_feed(receiver, wire + 1, sizeof wire - 1, &used, &message, &len));
    OK(sealwright_hazmat_receiver_counters(receiver, &counters));
    CHECK(counters.messages == 1 && counters.chunks == 2);
    sealwright_hazmat_sender_free(sender), sealwright_hazmat_receiver_free(receiver);
}

void intermac_limits(void) {
    sealwright_hazmat_sender *sender;
    sealwright_hazmat_receiver *receiver;
    const uint8_t *message;
    uint8_t wire[4 + SEALWRIGHT_CHUNK_OVERHEAD];
    size_t used, len;

    FAILS(ARGUMENT, sealwright_hazmat_sender_new(3, KEY, 4, &sender));
    FAILS(ARGUMENT, sealwright_hazmat_sender_new(GCM, KEY, 2, &sender));
    FAILS(KEY, sealwright_hazmat_sender_new(SEALWRIGHT_CIPHER_CHACHA_POLY, KEY, 4, &sender));
    FAILS(MEMORY, sealwright_hazmat_receiver_new(GCM, KEY, 4, SIZE_MAX, &receiver));

    OK(sealwright_hazmat_sender_new(GCM, KEY, 4, &sender));
    OK(sealwright_hazmat_receiver_new(GCM, KEY, 4, 100, &receiver));
    OK(sealwright_hazmat_sender_lower_chunk_limit(sender, 4));
    OK(sealwright_hazmat_receiver_lower_chunk_limit(receiver, 4));
    for (int sent = 0; sent < 4; sent++) {
        CHECK(sealwright_hazmat_sender_needs_rekey(sender) == (sent >= 2));
        CHECK(sealwright_hazmat_receiver_needs_rekey(receiver) == (sent >= 2));
        OK(sealwright_hazmat_sender_seal(sender, TEXT("x"), wire, sizeof wire, &len));
        OK(sealwright_hazmat_receiver_feed(receiver, wire, len, &used, &message, &len));
    }
    FAILS(KEY_EXHAUSTED, sealwright_hazmat_sender_seal(sender, TEXT("x"), wire, sizeof wire, &len));
    FAILS(KEY_EXHAUSTED, sealwright_hazmat_receiver_feed(receiver, wire, sizeof wire, &used, &message, &len));
    sealwright_hazmat_sender_free(sender), sealwright_hazmat_receiver_free(receiver);
}

/* The answer is OpenSSL's AES-256-GCM of the message and the delimiter 1, under a nonce of zeros. */
void aes256_gcm(void) {
    const uint8_t key[] = "a key of exactly thirty-two byte";
    const uint8_t expected[] = "\xaa\x8e\x10\xf9\x16\x57\x2b\x14\x78\x51\x00\xc9\xd6\xc4\x12\xd3\xbb\xb1\x53\x3c\x14";
    sealwright_hazmat_sender *sender;
    sealwright_hazmat_receiver *receiver;
    const uint8_t *message;
    uint8_t wire[4 + SEALWRIGHT_CHUNK_OVERHEAD];
    size_t used, len;

    FAILS(KEY, sealwright_hazmat_sender_new(SEALWRIGHT_CIPHER_AES256_GCM, KEY, 4, &sender));
    OK(sealwright_hazmat_sender_new(SEALWRIGHT_CIPHER_AES256_GCM, key, 32, 4, &sender));
    OK(sealwright_hazmat_receiver_new(SEALWRIGHT_CIPHER_AES256_GCM, key, 32, 4, 100, &receiver));
    OK(sealwright_hazmat_sender_seal(sender, TEXT("ping"), wire, sizeof wire, &len));
    CHECK(same(wire, len, TEXT(expected)));
    OK(sealwright_hazmat_receiver_feed(receiver, wire, len, &used, &message, &len));
    CHECK(same(message, len, TEXT("ping")));
    sealwright_hazmat_sender_free(sender), sealwright_hazmat_receiver_free(receiver);
}
