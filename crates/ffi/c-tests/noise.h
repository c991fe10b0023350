/* What the tests of Noise channels share. */
#ifndef NOISE_H
#define NOISE_H

#include "check.h"

#define SERVICE "echo@host1"
#define FIRST_LEN 1241
#define SECOND_LEN 1140
#define DEFAULT_CHUNK (1023 + SEALWRIGHT_CHUNK_OVERHEAD)
#define OPTIONS(...) (&(const sealwright_noise_options){__VA_ARGS__})

/* One end of a channel without I/O. `out` gathers all that it would have sent. */
typedef struct {
    sealwright_noise_handshake *handshake;
    sealwright_sealer *sealer;
    sealwright_opener *opener;
    memory out;
} peer;

/* Both free the role at once, which its handshake must outlive. */
peer dialling(const sealwright_keyring *keyring, const char *name, const sealwright_noise_options *options);
peer listening(const sealwright_keyring *keyring, const char *name, const sealwright_noise_options *options);
void free_peer(peer *end);

void queue(peer *end, const uint8_t *wire, size_t len);
size_t unsent(const peer *end);
/* Feeds a handshake, and queues what it lends. */
sealwright_status feed(peer *end, const uint8_t *input, size_t len, size_t *used);
/* Feeds `to`'s handshake with what `from` has not yet sent. */
sealwright_status deliver(peer *from, peer *to);
/* Runs a whole handshake, and gives the first error. */
sealwright_status shake(peer *client, peer *server);

/* Seals and queues a message, and gives its length on the wire. */
size_t say(peer *end, const uint8_t *message, size_t len);
/* Whether this is the next message that `to` opens of what `from` has not yet sent. */
bool hears(peer *from, peer *to, const uint8_t *expected, size_t expected_len);
bool is_primary(const sealwright_keyring *keyring, const char *id);

#endif
