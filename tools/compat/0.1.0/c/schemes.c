/* Flex and bare InterMAC. Structures are filled by position, so that their layout counts. */
#include "check.h"

void flex(void) {
    static const struct {
        sealwright_flex_config config;
        size_t overhead;
    } cases[] = {
        {{SEALWRIGHT_FLEX_OCH, SEALWRIGHT_FLEX_SIMPIRA, 0, 0}, 32},
        {{SEALWRIGHT_FLEX_CIV, SEALWRIGHT_FLEX_SPARKLE, 5, 0}, 37},
        {{SEALWRIGHT_FLEX_ROBUST, SEALWRIGHT_FLEX_SIMPIRA, 0, 9}, 9},
        {{SEALWRIGHT_FLEX_ROBUST_UNAUTHENTICATED, SEALWRIGHT_FLEX_SPARKLE, 0, 0}, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        sealwright_flex *cipher;
        uint8_t sealed[200], out[200] = {0};
        size_t hidden = cases[i].config.hidden_nonce_len, visible = hidden ? 0 : 5, sealed_len, len;
        const uint8_t *nonce = (const uint8_t *)"nonce";
        OK(sealwright_flex_new(&cases[i].config, plaintext, 32, TEXT("setup"), &cipher));
        CHECK(sealwright_flex_overhead(cipher) == cases[i].overhead);
        FAILS(BUFFER, sealwright_flex_seal(cipher, nonce, 5, TEXT("ad"), plaintext, 99, sealed, 1, &sealed_len));
        OK(sealwright_flex_seal(cipher, nonce, 5, TEXT("ad"), plaintext, 99, sealed, sealed_len, &sealed_len));

        memcpy(out + hidden, plaintext, 99);
        OK(sealwright_flex_seal_in_place(cipher, nonce, 5, TEXT("ad"), out, sealed_len));
        CHECK(memcmp(out, sealed, sealed_len) == 0);
        OK(sealwright_flex_open_in_place(cipher, nonce, visible, TEXT("ad"), out, sealed_len, &len));
        CHECK(is_plaintext(out + hidden, len, 99));

        memset(out, 0, sizeof out);
        OK(sealwright_flex_open(cipher, nonce, visible, TEXT("ad"), sealed, sealed_len, out, sizeof out, &len));
        CHECK(is_plaintext(out, len, 99));
        if (cases[i].overhead > 0) {
            FAILS(REJECTED, sealwright_flex_open(cipher, nonce, visible, NULL, 0, sealed, sealed_len, out, 99, &len));
        }
        sealwright_flex_free(cipher);
    }
}

void bare_intermac(void) {
    sealwright_hazmat_sender *sender;
    sealwright_hazmat_receiver *receiver;
    sealwright_hazmat_counters start = {3, 4}, sent, received;
    uint8_t wire[200];
    const uint8_t *message;
    size_t wire_len, used, len;
    OK(sealwright_hazmat_sender_new(SEALWRIGHT_CIPHER_CHACHA_POLY, plaintext, 32, 16, &sender));
    OK(sealwright_hazmat_receiver_new(SEALWRIGHT_CIPHER_CHACHA_POLY, plaintext, 32, 16, 99, &receiver));
    OK(sealwright_hazmat_sender_restore(sender, start));
    OK(sealwright_hazmat_receiver_restore(receiver, start));
    CHECK(!sealwright_hazmat_sender_needs_rekey(sender) && !sealwright_hazmat_receiver_needs_rekey(receiver));
    OK(sealwright_hazmat_sender_lower_chunk_limit(sender, 8));
    OK(sealwright_hazmat_receiver_lower_chunk_limit(receiver, 8));

    OK(sealwright_hazmat_sender_seal(sender, plaintext, 20, wire, sizeof wire, &wire_len));
    CHECK(wire_len == 2 * (16 + SEALWRIGHT_CHUNK_OVERHEAD));
    OK(sealwright_hazmat_receiver_feed(receiver, wire, wire_len, &used, &message, &len));
    CHECK(used == wire_len && is_plaintext(message, len, 20));
    OK(sealwright_hazmat_sender_counters(sender, &sent));
    OK(sealwright_hazmat_receiver_counters(receiver, &received));
    CHECK(sent.messages == 4 && sent.chunks == 6 && received.messages == 4 && received.chunks == 6);
    CHECK(sealwright_hazmat_sender_needs_rekey(sender) && sealwright_hazmat_receiver_needs_rekey(receiver));
    FAILS(KEY_EXHAUSTED, sealwright_hazmat_sender_seal(sender, plaintext, 60, wire, sizeof wire, &wire_len));

    OK(sealwright_hazmat_receiver_feed(receiver, wire, 1, &used, &message, &len));
    FAILS(TRUNCATED, sealwright_hazmat_receiver_finish(receiver));
    sealwright_hazmat_sender_free(sender);
    sealwright_hazmat_receiver_free(receiver);
}
