/* A Noise channel's end in memory, for the tests to talk to. */
#include <stdlib.h>

#include "noise.h"

peer dialling(const sealwright_keyring *keyring, const char *name, const sealwright_noise_options *options) {
    sealwright_noise_initiator *initiator;
    peer end = {0};
    const uint8_t *wire;
    size_t len;
    OK(sealwright_noise_initiator_new(keyring, name, options, &initiator));
    OK(sealwright_noise_initiator_start(initiator, &wire, &len, &end.handshake));
    sealwright_noise_initiator_free(initiator);
    CHECK(len == FIRST_LEN);
    queue(&end, wire, len);
    return end;
}

peer listening(const sealwright_keyring *keyring, const char *name, const sealwright_noise_options *options) {
    sealwright_noise_responder *responder;
    peer end = {0};
    OK(sealwright_noise_responder_new(keyring, name, options, &responder));
    OK(sealwright_noise_responder_start(responder, &end.handshake));
    sealwright_noise_responder_free(responder);
    return end;
}

void free_peer(peer *end) {
    sealwright_noise_handshake_free(end->handshake);
    sealwright_sealer_free(end->sealer);
    sealwright_opener_free(end->opener);
    free(end->out.held.data);
    *end = (peer){0};
}

void queue(peer *end, const uint8_t *wire, size_t len) {
    for (size_t done = 0; done < len;)
        done += (size_t)memory_write(&end->out, wire + done, len - done);
}

size_t unsent(const peer *end) {
    return end->out.held.len - end->out.position;
}

sealwright_status feed(peer *end, const uint8_t *input, size_t len, size_t *used) {
    sealwright_sealer *sealer;
    sealwright_opener *opener;
    const uint8_t *wire;
    size_t wire_len;
    sealwright_status status =
        sealwright_noise_handshake_feed(end->handshake, input, len, used, &wire, &wire_len, &sealer, &opener);
    CHECK(!sealer == !opener);
    CHECK(status == SEALWRIGHT_OK ? wire && (sealer || *used == len) : !sealer && !wire && !wire_len && !*used);
    queue(end, wire, wire_len);
    if (sealer)
        end->sealer = sealer, end->opener = opener;
    return status;
}

sealwright_status deliver(peer *from, peer *to) {
    size_t used;
    sealwright_status status = feed(to, from->out.held.data + from->out.position, unsent(from), &used);
    from->out.position += used;
    return status;
}

sealwright_status shake(peer *client, peer *server) {
    sealwright_status status = deliver(client, server);
    status = status ? status : deliver(server, client);
    status = status ? status : deliver(client, server);
    CHECK(status || (client->sealer && server->sealer));
    return status;
}

size_t say(peer *end, const uint8_t *message, size_t len) {
    const uint8_t *wire;
    OK(sealwright_sealer_seal(end->sealer, message, len, &wire, &len));
    queue(end, wire, len);
    return len;
}

bool hears(peer *from, peer *to, const uint8_t *expected, size_t expected_len) {
    const uint8_t *message;
    size_t used, len;
    OK(sealwright_opener_feed(to->opener, from->out.held.data + from->out.position, unsent(from), &used, &message, &len));
    from->out.position += used;
    return message && same(message, len, expected, expected_len);
}

bool is_primary(const sealwright_keyring *keyring, const char *id) {
    char ids[4][SEALWRIGHT_KEY_ID_SIZE];
    size_t len;
    OK(sealwright_keyring_ids(keyring, (char *)ids, sizeof ids, &len));
    return strcmp(ids[0], id) == 0;
}
