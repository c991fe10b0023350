//! Code that was written for `Aes256Gcm`, and fixes its sizes, runs with `FlexCivShortTag`.

use aes_gcm::Aes256Gcm;
use sealwright::aead::consts::{U12, U16, U32};
use sealwright::aead::{Aead, AeadInOut, KeyInit, Payload};
use sealwright::flex::FlexCivShortTag;

fn exchange_packets<A>()
where
    A: AeadInOut<NonceSize = U12, TagSize = U16> + KeyInit<KeySize = U32> + Clone + Send + Sync,
{
    let (cipher, nonce, aad) = (A::new(&[7; 32].into()), [9; 12].into(), &b"header"[..]);
    for len in [0, 1, 64, 1500] {
        let message = vec![5; len];
        let mut body = message.clone();
        let tag = cipher.encrypt_inout_detached(&nonce, aad, body.as_mut_slice().into());
        let tag: [u8; 16] = tag.unwrap().into();

        let packet = [&body[..], &tag].concat();
        let sealed = cipher.encrypt(&nonce, Payload { msg: &message, aad });
        assert_eq!(sealed.as_ref(), Ok(&packet));
        let open = |msg: &[u8]| cipher.decrypt(&nonce, Payload { msg, aad });
        assert_eq!(open(&packet).as_ref(), Ok(&message));
        assert!(open(&packet[..15]).is_err());
        for i in len..packet.len() {
            let mut forged = packet.clone();
            forged[i] ^= 1;
            assert!(open(&forged).is_err());
        }

        cipher
            .decrypt_inout_detached(&nonce, aad, body.as_mut_slice().into(), &tag.into())
            .unwrap();
        assert_eq!(body, message);
    }
}

#[test]
fn the_same_code_runs_with_either_cipher() {
    exchange_packets::<Aes256Gcm>();
    exchange_packets::<FlexCivShortTag>();
}
