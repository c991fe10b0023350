/* InterMAC ciphers for the SSH transport. Part of Sealwright: MIT OR Apache-2.0. */

#include "includes.h"

#include <sys/types.h>

#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <sealwright.h>

#include "cipher.h"
#include "cipher-intermac.h"
#include "sshkey.h"
#include "kex.h"
#include "log.h"
#include "sshbuf.h"
#include "ssherr.h"

#define GCM_PREFIX	"im-aes128-gcm-"
#define LIMIT_VARIABLE	"SSH_INTERMAC_CHUNK_LIMIT"

/* Exactly one of the sender and the receiver is set. */
struct intermac {
	sealwright_hazmat_sender *sender;
	sealwright_hazmat_receiver *receiver;
	size_t chunk_len;
};

static int
to_ssh_error(sealwright_status status)
{
	if (status == SEALWRIGHT_OK)
		return 0;
	/* The library's own words are for its channel, where peers can differ. */
	switch (status) {
	case SEALWRIGHT_ERROR_REJECTED:
		logit("InterMAC: an SSH packet is not authentic: "
		    "it was damaged or changed on the way");
		return SSH_ERR_MAC_INVALID;
	case SEALWRIGHT_ERROR_TOO_LONG:
		logit("InterMAC: the message is longer than the limit "
		    "for an SSH packet");
		return SSH_ERR_CONN_CORRUPT;
	case SEALWRIGHT_ERROR_KEY_EXHAUSTED:
		logit("InterMAC: the SSH session's key reached its usage limit "
		    "before a key exchange replaced it");
		return SSH_ERR_NEED_REKEY;
	case SEALWRIGHT_ERROR_MEMORY:
		return SSH_ERR_ALLOC_FAIL;
	default:
		logit("InterMAC: %s", sealwright_last_error());
		return SSH_ERR_INTERNAL_ERROR;
	}
}

/* The environment can lower the number of chunks for a key, never raise it. */
static int
lower_limit(struct intermac *im)
{
	const char *text, *problem;
	long long chunks;

	if ((text = getenv(LIMIT_VARIABLE)) == NULL)
		return 0;
	chunks = strtonum(text, 1, LLONG_MAX, &problem);
	if (problem != NULL) {
		error("%s is %s", LIMIT_VARIABLE, problem);
		return SSH_ERR_INVALID_ARGUMENT;
	}
	return to_ssh_error(im->sender != NULL ?
	    sealwright_hazmat_sender_lower_chunk_limit(im->sender, chunks) :
	    sealwright_hazmat_receiver_lower_chunk_limit(im->receiver, chunks));
}

int
intermac_new(struct intermac **imp, const struct sshenc *enc, int sending,
    size_t max_payload)
{
	/* The name is from INTERMAC_CIPHERS, so it ends in "-N". */
	const char *name = enc->name;
	uint32_t cipher = strncmp(name, GCM_PREFIX, strlen(GCM_PREFIX)) == 0 ?
	    SEALWRIGHT_CIPHER_AES128_GCM : SEALWRIGHT_CIPHER_CHACHA_POLY;
	struct intermac *im;
	int r;

	*imp = NULL;
	if ((im = calloc(1, sizeof(*im))) == NULL)
		return SSH_ERR_ALLOC_FAIL;
	im->chunk_len = strtoul(strrchr(name, '-') + 1, NULL, 10);
	r = to_ssh_error(sending ?
	    sealwright_hazmat_sender_new(cipher, enc->key, enc->key_len,
	    im->chunk_len, &im->sender) :
	    sealwright_hazmat_receiver_new(cipher, enc->key, enc->key_len,
	    im->chunk_len, max_payload, &im->receiver));
	if (r != 0 || (r = lower_limit(im)) != 0) {
		intermac_free(im);
		return r;
	}
	*imp = im;
	return 0;
}

void
intermac_free(struct intermac *im)
{
	if (im == NULL)
		return;
	sealwright_hazmat_sender_free(im->sender);
	sealwright_hazmat_receiver_free(im->receiver);
	free(im);
}

size_t
intermac_wire_len(const struct intermac *im, size_t len)
{
	size_t chunks = (len + im->chunk_len - 1) / im->chunk_len;

	return chunks * (im->chunk_len + SEALWRIGHT_CHUNK_OVERHEAD);
}

int
intermac_seal(struct intermac *im, const u_char *payload, size_t len,
    struct sshbuf *output)
{
	size_t room = intermac_wire_len(im, len), written;
	u_char *wire;
	int r;

	if ((r = sshbuf_reserve(output, room, &wire)) != 0)
		return r;
	r = to_ssh_error(sealwright_hazmat_sender_seal(im->sender,
	    payload, len, wire, room, &written));
	/* The reserved space holds stale bytes, which must not be sent. */
	if (r != 0)
		(void)sshbuf_consume_end(output, room);
	return r;
}

int
intermac_open(struct intermac *im, struct sshbuf *input, struct sshbuf *payload)
{
	const uint8_t *message;
	size_t used, len;
	int r;

	if ((r = to_ssh_error(sealwright_hazmat_receiver_feed(im->receiver,
	    sshbuf_ptr(input), sshbuf_len(input), &used, &message, &len))) != 0 ||
	    (r = sshbuf_consume(input, used)) != 0)
		return r;
	if (message == NULL)
		return SSH_ERR_MESSAGE_INCOMPLETE;
	sshbuf_reset(payload);
	return sshbuf_put(payload, message, len);
}

int
intermac_needs_rekey(const struct intermac *im)
{
	if (im == NULL)
		return 0;
	return im->sender != NULL ?
	    sealwright_hazmat_sender_needs_rekey(im->sender) :
	    sealwright_hazmat_receiver_needs_rekey(im->receiver);
}

/*
 * sshd-auth hands its keys to sshd-session. The counters are the nonces, so
 * they must go too. It does so right after a packet, when the receiver holds
 * no part of the next: that is still in the input buffer, which also goes.
 */
int
intermac_put_counters(const struct intermac *im, struct sshbuf *m)
{
	sealwright_hazmat_counters counters;
	int r;

	if (im == NULL)
		return 0;
	if ((r = to_ssh_error(im->sender != NULL ?
	    sealwright_hazmat_sender_counters(im->sender, &counters) :
	    sealwright_hazmat_receiver_counters(im->receiver, &counters))) != 0 ||
	    (r = sshbuf_put_u64(m, counters.messages)) != 0)
		return r;
	return sshbuf_put_u64(m, counters.chunks);
}

int
intermac_get_counters(struct intermac *im, struct sshbuf *m)
{
	sealwright_hazmat_counters counters;
	int r;

	if (im == NULL)
		return 0;
	if ((r = sshbuf_get_u64(m, &counters.messages)) != 0 ||
	    (r = sshbuf_get_u64(m, &counters.chunks)) != 0)
		return r;
	return to_ssh_error(im->sender != NULL ?
	    sealwright_hazmat_sender_restore(im->sender, counters) :
	    sealwright_hazmat_receiver_restore(im->receiver, counters));
}
