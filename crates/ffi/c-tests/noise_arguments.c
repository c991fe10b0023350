/* What the Noise calls refuse before any peer is involved. */
#include <stdlib.h>

#include "noise.h"

static void both_refuse(const sealwright_keyring *keyring, const char *name, const sealwright_noise_options *options,
                        const char *cause) {
    sealwright_noise_initiator *initiator = (void *)&cause;
    sealwright_noise_responder *responder = (void *)&cause;
    FAILS(ARGUMENT, sealwright_noise_initiator_new(keyring, name, options, &initiator));
    CHECK(!initiator && last_error_has(cause));
    FAILS(ARGUMENT, sealwright_noise_responder_new(keyring, name, options, &responder));
    CHECK(!responder && last_error_has(cause));
}

void bad_noise_settings(void) {
    const uint32_t weak[] = {SEALWRIGHT_CIPHER_CHACHA_POLY, SEALWRIGHT_CIPHER_AES128_GCM}, unknown = 3;
    sealwright_keyring *keyring = new_keyring();

    both_refuse(NULL, SERVICE, NULL, "null");
    both_refuse(keyring, NULL, NULL, "null");
    both_refuse(keyring, "", NULL, "needs a name");
    both_refuse(keyring, "\xff", NULL, "UTF-8");
    both_refuse(keyring, SERVICE, OPTIONS(.cipher = unknown), "no such cipher");
    both_refuse(keyring, SERVICE, OPTIONS(.chunk_len = 2), "chunk length");
    both_refuse(keyring, SERVICE, OPTIONS(.chunk_len = 65537), "chunk length");
    both_refuse(keyring, SERVICE, OPTIONS(.max_message_len = (1 << 30) + 1), "cap");
    both_refuse(keyring, SERVICE, OPTIONS(.min_chunk_len = 2), "chunk length");
    both_refuse(keyring, SERVICE, OPTIONS(.max_chunk_len = 65537), "chunk length");
    both_refuse(keyring, SERVICE, OPTIONS(.min_chunk_len = 9, .max_chunk_len = 8), "chunk length");
    both_refuse(keyring, SERVICE, OPTIONS(.allowed_ciphers = weak, .allowed_cipher_count = 2), "takes the ciphers");
    both_refuse(keyring, SERVICE, OPTIONS(.allowed_ciphers = weak), "takes the ciphers");
    both_refuse(keyring, SERVICE, OPTIONS(.allowed_ciphers = &unknown, .allowed_cipher_count = 1), "no such cipher");
    both_refuse(keyring, SERVICE, OPTIONS(.allowed_cipher_count = 1), "null");
    both_refuse(keyring, SERVICE, OPTIONS(.allowed_ciphers = weak, .allowed_cipher_count = SIZE_MAX), "larger");
    FAILS(ARGUMENT, sealwright_noise_initiator_new(keyring, SERVICE, NULL, NULL));
    FAILS(ARGUMENT, sealwright_noise_responder_new(keyring, SERVICE, NULL, NULL));
    sealwright_keyring_free(keyring);
}

void a_responder_takes_1024_keys(void) {
    sealwright_keyring *last = NULL, *full, *overfull;
    sealwright_noise_responder *responder;
    bytes text = uninitialised(1024 * 200);
    size_t len, total = 0;
    for (int i = 0; i < 1024; i++, total += len) {
        const uint8_t key[32] = {(uint8_t)i, (uint8_t)(i >> 8)};
        sealwright_keyring_free(last);
        OK(sealwright_keyring_from_key(key, sizeof key, &last));
        OK(sealwright_keyring_to_text(last, text.data + total, text.len - total, &len));
    }
    OK(sealwright_keyring_parse(text.data, total, &full));
    OK(sealwright_keyring_change(full, SEALWRIGHT_KEY_ADD, NULL, &overfull));
    FAILS(KEY, sealwright_noise_responder_new(overfull, SERVICE, NULL, &responder));
    CHECK(last_error_has("1,024"));

    /* An initiator uses one key, however many it is given. */
    peer client = dialling(overfull, SERVICE, NULL);
    free_peer(&client);

    client = dialling(last, SERVICE, OPTIONS(.handshake_timeout_ms = UINT64_MAX));
    peer server = listening(full, SERVICE, OPTIONS(.handshake_timeout_ms = UINT64_MAX));
    OK(shake(&client, &server));
    CHECK(is_primary(last, sealwright_opener_key_id(server.opener)));
    free_peer(&client), free_peer(&server), free(text.data);
    sealwright_keyring_free(last), sealwright_keyring_free(full), sealwright_keyring_free(overfull);
}

void a_bad_argument_spares_a_noise_handshake(void) {
    sealwright_keyring *keyring = new_keyring();
    peer client = dialling(keyring, SERVICE, NULL), server = listening(keyring, SERVICE, NULL);
    OK(deliver(&client, &server));

    /* These bytes would have finished the handshake. Each argument in turn is null. */
    for (int null = 0; null < 7; null++) {
        sealwright_sealer *sealer = (void *)&null;
        sealwright_opener *opener = (void *)&null;
        const uint8_t *wire = (void *)&null;
        size_t used = 1, len = 1;
#define OR_NULL(index, pointer) (null == (index) ? NULL : (pointer))
        FAILS(ARGUMENT, sealwright_noise_handshake_feed(
            OR_NULL(0, client.handshake), OR_NULL(1, server.out.held.data), SECOND_LEN, OR_NULL(2, &used),
            OR_NULL(3, &wire), OR_NULL(4, &len), OR_NULL(5, &sealer), OR_NULL(6, &opener)));
        CHECK(!OR_NULL(3, wire) && !OR_NULL(5, sealer) && !OR_NULL(6, opener));
        CHECK((null == 2 || !used) && (null == 4 || !len));
    }
    const uint8_t *wire;
    size_t len;
    FAILS(ARGUMENT, sealwright_noise_handshake_feed(client.handshake, server.out.held.data, SECOND_LEN, &len, &wire,
                                                    &len, &client.sealer, &client.opener));
    CHECK(last_error_has("overlaps"));
    OK(deliver(&server, &client));
    OK(deliver(&client, &server));

    FAILS(ARGUMENT, sealwright_sealer_filler(client.sealer, NULL, &len));
    say(&client, TEXT("ping"));
    CHECK(hears(&client, &server, TEXT("ping")));
    free_peer(&client), free_peer(&server);
    sealwright_keyring_free(keyring);
}

void null_noise_handles(void) {
    const uint8_t *wire;
    size_t len;
    sealwright_noise_handshake *handshake = (void *)&len;

    FAILS(ARGUMENT, sealwright_noise_initiator_start(NULL, NULL, &len, &handshake));
    CHECK(!handshake);
    FAILS(ARGUMENT, sealwright_noise_initiator_start(NULL, &wire, &len, &handshake));
    FAILS(ARGUMENT, sealwright_noise_responder_start(NULL, &handshake));
    FAILS(ARGUMENT, sealwright_noise_handshake_cut(NULL));
    FAILS(ARGUMENT, sealwright_sealer_filler(NULL, &wire, &len));
    FAILS(ARGUMENT, sealwright_channel_keep_alive(NULL));
    CHECK(sealwright_noise_handshake_time_left_ms(NULL) == 0);
    CHECK(!sealwright_channel_key_id(NULL) && !sealwright_opener_key_id(NULL));
    CHECK(!sealwright_channel_max_message_len(NULL) && !sealwright_sealer_max_message_len(NULL));
    sealwright_noise_initiator_free(NULL), sealwright_noise_responder_free(NULL);
}
