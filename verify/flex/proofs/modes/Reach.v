(** The sizes of one entry of a good transcript, and that the tables have every name, tweak and point
    that it reaches. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Strings Layers Entries.
Set Implicit Arguments.
Unset Strict Implicit.

Definition fits u sigma (x : entry) :=
  [&& well_formed u x.1, ~~ robust (cfg (id_of x)), ideal_shape x & request_cost x.1 <= sigma].
Definition nonce_name (x : entry) : name := (id_of x, HashedNonce (nonce x.1)).
Definition payload_of (H : name -> half) (x : entry) := a_payload H (id_of x) (nonce x.1) (text x.1).
(** What stands for the nonce in a sealing's tweaks and tag. *)
Definition mark (H : name -> half) (x : entry) : bytes := if hid x == 32 then tval (H (nonce_name x)) else nonce x.1.

Section Reach.
Variables (u sigma : nat) (x : entry).
Hypothesis ok : fits u sigma x.

Lemma not_robust : ~~ robust (cfg (id_of x)). Proof. by case/and4P: ok. Qed.
Lemma hid_le : hid x <= 32. Proof. by case/and4P: ok => /andP[/andP[_ /and3P[]]]. Qed.
Lemma tag_size_le : tag_size x <= 32. Proof. by case/and4P: ok => /andP[/andP[_ /and3P[]]]. Qed.
Lemma answerE : x.2 = if sealing x.1 then Some (ciphertext x) else None.
Proof. by case/and4P: ok => _ _; rewrite /ideal_shape /ciphertext; case: x.2 => [C|]; case: sealing. Qed.

Section Sealing.
Hypothesis seals : sealing x.1.
Lemma size_sealed : size (ciphertext x) = sealed_size x.1.
Proof. by case/and4P: ok => _ _; rewrite /ideal_shape answerE seals => /eqP. Qed.
Lemma len_sealed : len x = payload_size x.1. Proof. by rewrite /len size_sealed addnK. Qed.
Lemma size_tag : size (tag_of x) = tag_size x. Proof. by rewrite size_drop size_sealed len_sealed addKn. Qed.
Lemma draws_civ : draws_iv x.1 = civ x. Proof. by rewrite /draws_iv seals -len_sealed. Qed.
Lemma sealed_parts : sealed_size x.1 = size (tail x (body x)) + whole x * 64 + size (tag_of x).
Proof. by rewrite size_tag size_drop size_body subnK ?whole_le // len_sealed. Qed.

Lemma size_mark H : 0 < hid x -> size (mark H x) = hid x.
Proof.
case/and4P: ok => /andP[_]; rewrite seals /enc_takes -/(hid x) /mark !inE => takes _ _ _.
by case: ifP => [/eqP -> _|]; [apply: size_tuple | lia].
Qed.
Lemma payloadE H : payload_of H x = (if hid x == 0 then [::] else mark H x) ++ text x.1.
Proof. by rewrite /payload_of /a_payload /mark -/(hid x); case: (_ == 0) => //; case: (_ == 32). Qed.
Lemma size_payload H : size (payload_of H x) = len x.
Proof.
by rewrite payloadE size_cat len_sealed /payload_size -/(hid x); case: posnP => [->|/size_mark ->].
Qed.
Lemma nonce_payload H : nonce_in x (payload_of H x) = mark H x.
Proof.
rewrite payloadE /nonce_in /a_nonce -/(hid x); case: posnP => [e|/size_mark e]; last exact: take_size_cat.
by rewrite /mark e.
Qed.
Lemma text_payload H : drop (hid x) (payload_of H x) = text x.1.
Proof. by rewrite payloadE; case: posnP => [->|/size_mark e]; [apply: drop0 | apply: drop_size_cat]. Qed.
End Sealing.

Lemma sizes_le : size (setup (id_of x)) + size (nonce x.1) + size (ad x.1) + len x + 64 <= 20 * sigma.
Proof.
have : len x <= 32 + size (text x.1).
  case seals: (sealing x.1); first by rewrite len_sealed // leq_add2r hid_le.
  by rewrite /len /ciphertext seals; lia.
by case/and4P: ok => _ _ _; rewrite /request_cost /cost /id_of; lia.
Qed.
Lemma blocks_le : len x %/ 64 < sigma. Proof. by have := sizes_le; lia. Qed.
Lemma whole_small : whole x <= sigma. Proof. by rewrite /whole; case: civ => //; apply/ltnW/blocks_le. Qed.
Lemma streamed_small : streamed x <= sigma. Proof. by have := blocks_le; rewrite /streamed; case: civ; lia. Qed.

Lemma small_parts : [/\ small_subkey u sigma (id_of x), short sigma (nonce x.1) & short sigma (ad x.1)].
Proof.
have := sizes_le; case/and4P: ok => /andP[known _] _ _ _; rewrite /small_subkey known /short.
by clear known; split; lia.
Qed.
Lemma short_nonce P : short sigma (nonce_in x P).
Proof.
rewrite /nonce_in /a_nonce -/(hid x); case: eqP => _; first by case: small_parts.
by have := hid_le; rewrite /short size_take; case: ltnP; lia.
Qed.

Variables (names : seq name) (tweaks : seq tweak).
Hypothesis cover : covers u sigma names tweaks.

Lemma nonce_name_in : nonce_name x \in names.
Proof. by case: small_parts => *; apply/cover.1/andP. Qed.
Lemma tag_name_in Phi P : tag_name x Phi P \in names.
Proof.
case: small_parts => id _ A; apply/cover.1/andP; split=> //; rewrite /tag_name /tag_nonce.
by case: (_ && _) => //; apply/andP; rewrite short_nonce.
Qed.
Lemma block_tweak_in N i : short sigma N -> i < whole x -> block_tweak x N i \in tweaks.
Proof.
case: small_parts => id _ A fit /leq_trans/(_ whole_small) lt; apply/cover.2/and4P; split=> //.
by rewrite /block_tweak; case: (_ && _) => //; apply/andP.
Qed.

Lemma point_in (p : point) : small_tweak u sigma p.1 -> p \in points tweaks.
Proof. by case: p => t X /cover.2 yes; apply: (allpairs_f pair yes); rewrite mem_enum. Qed.
Lemma stream_point_in P i : stream_point x (nonce_in x P) i \in points tweaks.
Proof.
case: small_parts => id _ A; apply: point_in; rewrite /stream_point; case: civ; apply/and4P; split=> //.
  by apply/andP; rewrite short_nonce.
exact: whole_small.
Qed.
Lemma check_point_in P p : size P = len x -> p \in check_points x P -> p \in points tweaks /\ kind p.1 != 1.
Proof.
case: small_parts => id _ _ e; have le := ltnW blocks_le.
have plain i j X : i <= sigma -> j < 4 -> (Tweak (id_of x) None i j, X) \in points tweaks.
  by move=> *; apply/point_in/and4P.
rewrite /check_points e; case: civ; rewrite inE; last by move/eqP ->; case: (_ == [::]); split=> //; apply: plain.
case/orP=> [/eqP ->|/mapP[i]]; first by split=> //; apply: plain.
by rewrite mem_iota => /andP[_ /leq_trans/(_ le) lt] ->; split=> //; apply: plain.
Qed.
End Reach.
