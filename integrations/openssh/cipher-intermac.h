/* InterMAC ciphers for the SSH transport. Part of Sealwright: MIT OR Apache-2.0. */

#ifndef CIPHER_INTERMAC_H
#define CIPHER_INTERMAC_H

/*
 * Rows for the table in cipher.c. Having a tag makes key exchange skip the
 * MAC. The block sizes are those of the stock GCM and ChaCha20 ciphers, and
 * only give these the same default RekeyLimit.
 */
#define INTERMAC_PAIR(n) \
	{ "im-aes128-gcm-" #n,	16, 16, 0, 16, 0, NULL }, \
	{ "im-chacha-poly-" #n,	8, 32, 0, 16, 0, NULL }
#define INTERMAC_CIPHERS \
	INTERMAC_PAIR(127), INTERMAC_PAIR(128), \
	INTERMAC_PAIR(255), INTERMAC_PAIR(256), \
	INTERMAC_PAIR(511), INTERMAC_PAIR(512), \
	INTERMAC_PAIR(1023), INTERMAC_PAIR(1024), \
	INTERMAC_PAIR(2047), INTERMAC_PAIR(2048), \
	INTERMAC_PAIR(4095), INTERMAC_PAIR(4096), \
	INTERMAC_PAIR(8191), INTERMAC_PAIR(8192)

/* A macro, so that programs that only handle keys need not link the library. */
#define INTERMAC_NAMED(name)	(strncmp((name), "im-", 3) == 0)

struct sshbuf;
struct sshenc;

/* One direction under one key. Functions that return int give SSH_ERR codes. */
struct intermac;

int	intermac_new(struct intermac **, const struct sshenc *, int sending,
    size_t max_payload);
void	intermac_free(struct intermac *);

/* The bytes that a payload of this length takes on the wire. */
size_t	intermac_wire_len(const struct intermac *, size_t);

/* Appends a payload to "output" as one message. */
int	intermac_seal(struct intermac *, const u_char *, size_t,
    struct sshbuf *output);

/*
 * Consumes "input" up to the end of the next message, which replaces the
 * contents of "payload". SSH_ERR_MESSAGE_INCOMPLETE asks for more input.
 */
int	intermac_open(struct intermac *, struct sshbuf *input,
    struct sshbuf *payload);

/* These take NULL for a direction with another cipher, and then do nothing. */
int	intermac_needs_rekey(const struct intermac *);
int	intermac_put_counters(const struct intermac *, struct sshbuf *);
int	intermac_get_counters(struct intermac *, struct sshbuf *);

#endif /* CIPHER_INTERMAC_H */
