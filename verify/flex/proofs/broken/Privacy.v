(** The wins in the game of T8 and T9 that open nothing. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zify.
From Flex Require Import Bytes Spec Security Variants Strings Correctness TwoRequests.
Set Implicit Arguments.
Unset Strict Implicit.

Lemma civ_seal_with v pis b h key setup_ad N A M (c := Config CIV b h 32) :
  valid c -> enc_takes c N -> size key = 32 ->
  exists K1 L T, seal_with v pis c key setup_ad N A M = Some (its_ctr v c (pis b) L T (payload (pis b) c K1 N M) ++ T).
Proof. by move=> ok takes sized; rewrite /seal_with ok takes sized; do 3!eexists; reflexivity. Qed.

Lemma clear_nonce_wins : ae_reaches (seal_with clear_nonce) (open_with clear_nonce) no_opening (1 - 1%N /2^ 192)%R.
Proof.
apply: (@nonce_reader_wins _ _ (Config CIV false 24 32) (zeros 24) [::]) => // pis key sized.
have [K1 [L [T ->]]] := @civ_seal_with clear_nonce pis false 24 key [::] (zeros 24) [::] [::] isT isT sized.
by congr Some; rewrite -catA take_size_cat.
Qed.

Lemma no_iv_wins : ae_reaches (seal_with no_iv) (open_with no_iv) no_opening (1 - 1%N /2^ 256)%R.
Proof.
pose c := Config CIV false 0 32.
apply: (@comparer_wins _ _ c [::] (zeros 32) (zeros 1)) => // pis key sized.
have body pi K1 L N : take 32 (enc_with no_iv pi c K1 L N [::] (zeros 32)) = ctr pi L [::] (zeros 32).
  by apply: take_size_cat; rewrite size_ctr.
by rewrite /seal_with sized; congr Some; rewrite !body.
Qed.
