(** T1. Each of ctr, OCH's body and W keeps the length and is undone by its other direction. So Dec finds the payload
    that Enc had, and from it the same tag; and what Dec accepts is what Enc makes of that payload. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Strings Feistel.
Set Implicit Arguments.
Unset Strict Implicit.

Section OneSubkey.
Variables (pi : permutation) (c : config) (K1 : state) (L : block).
Hypothesis pi_lawful : lawful pi.

Lemma cipherK inverse R i j X : cipher pi L (~~ inverse) R i j (cipher pi L inverse R i j X) = X.
Proof. by case: pi_lawful => fK bK; rewrite /cipher addK if_neg; case: inverse; rewrite ?fK ?bK addK. Qed.

Lemma size_ctr iv X : size (ctr pi L iv X) = size X.
Proof. by rewrite /ctr size_xor size_join size_mkseq; lia. Qed.
Lemma ctrK iv X : ctr pi L iv (ctr pi L iv X) = X.
Proof. by rewrite {1}/ctr size_ctr /ctr xorK // size_join size_mkseq; lia. Qed.

Lemma size_short_block X (Y : block) : size (xor (rest 64 X) Y) = size X %% 64.
Proof. by rewrite size_xor size_rest size_tuple; lia. Qed.
Lemma size_och_body inverse ctx X : size (och_body pi c L inverse ctx X) = size X.
Proof. by rewrite /och_body size_cat size_join size_mkseq size_blocks size_short_block -divn_eq. Qed.

(** Both directions find the hidden nonce in the first plaintext block, so there must be one. *)
Lemma och_bodyK inverse ctx X : (hidden c == 0) || (64 <= size X) ->
  och_body pi c L (~~ inverse) ctx (och_body pi c L inverse ctx X) = X.
Proof.
move=> has_block; rewrite [och_body _ _ _ inverse _ _]/och_body; set next := och_next _ _ _ _.
set Ys := mkseq _ _; set short := xor _ _; rewrite /och_body.
have [|-> ->] := @blocks_join 64 Ys short; first by rewrite size_short_block ltn_pmod.
rewrite (_ : och_next _ _ _ _ = next); last first.
  rewrite /next /och_next; case: eqP has_block => // _; rewrite orFb => long.
  rewrite nth_mkseq ?size_blocks ?divn_gt0 // eqxx.
  by case: (inverse); rewrite // [~~ _]/= (cipherK false).
rewrite [size Ys]size_mkseq xorK; last by rewrite size_rest size_tuple; lia.
rewrite -[RHS](@join_blocks 64) //; congr (join _ ++ _).
by apply: (@eq_from_nth _ (blank 64)); rewrite size_mkseq // => i lt; rewrite 2?nth_mkseq ?cipherK.
Qed.

Lemma piv_cat inverse ctx H (B : block) : piv pi L inverse ctx (H ++ B) =
  let U := cipher pi L inverse (prf pi L ctx H) (if inverse then 1 else 0) 2 B in
  let H' := ctr pi L (take 32 U) H in H' ++ cipher pi L inverse (prf pi L ctx H') (if inverse then 0 else 1) 2 U.
Proof.
have head : size H = size (H ++ B) - 64 by rewrite size_cat size_tuple addnK.
by rewrite /piv (take_size_cat _ head) (drop_size_cat _ head) fit_id.
Qed.
Lemma last_block (X : bytes) : 64 <= size X -> exists H (B : block), X = H ++ B.
Proof.
move=> long; exists (take (size X - 64) X), (fit 64 (drop (size X - 64) X)).
by rewrite fit_exact ?cat_take_drop // size_drop subKn.
Qed.

Lemma size_wide inverse ctx X : size (wide pi L inverse ctx X) = size X.
Proof.
rewrite /wide; case: ltnP => [_|/last_block[H [B ->]]]; first exact: size_feistel.
by rewrite piv_cat !size_cat size_ctr !size_tuple.
Qed.
Lemma wideK inverse ctx X : wide pi L (~~ inverse) ctx (wide pi L inverse ctx X) = X.
Proof.
rewrite {1}/wide size_wide /wide; case: ltnP => [_|/last_block[H [B ->]]]; first exact: feistelK.
by rewrite !piv_cat !if_neg; cbv zeta; rewrite cipherK ctrK cipherK.
Qed.

(** * Enc and Dec *)

Hypothesis c_valid : valid c.

Lemma size_tag (T : half) : size (take (stretch c) T) = stretch c.
Proof. by rewrite size_takel // size_tuple; case/and3P: c_valid. Qed.
Lemma och_has_block n : ~~ robust c -> ~~ civ_steps c n -> (hidden c == 0) || (64 <= n).
Proof. by rewrite /robust /civ_steps; case: (mode_of c) => //; lia. Qed.

Lemma payload_cat N M : enc_takes c N -> exists2 N', size N' = hidden c & payload pi c K1 N M = N' ++ M.
Proof.
rewrite /enc_takes /payload !inE; case: eqP => [-> _|_]; first by exists [::].
case: eqP => [-> _|_ /eqP->]; last by exists N.
by eexists; last reflexivity; rewrite size_tuple.
Qed.

Lemma size_enc N A M : enc_takes c N -> size (enc pi c K1 L N A M) = hidden c + size M + stretch c.
Proof.
case/(payload_cat M) => N' <- e; rewrite /enc e -size_cat; move: (N' ++ M) => P.
case: (robust c); first by rewrite size_wide size_cat size_zeros.
by case: (civ_steps _ _); rewrite size_cat size_tag ?size_ctr ?size_och_body.
Qed.

Lemma dec_enc N A M : enc_takes c N ->
  dec pi c K1 L (if hidden c == 0 then N else [::]) A (enc pi c K1 L N A M) = Some M.
Proof.
move=> takes; rewrite /dec size_enc // ltn_add2r ltnNge leq_addr addnK [~~ true]/= /enc.
have -> : context pi c K1 (if hidden c == 0 then N else [::]) A = context pi c K1 N A by rewrite /context; case: eqP.
have [N' sized ->] := payload_cat M takes; rewrite -[in Some M](drop_size_cat M sized) -[in _ + size M]sized -size_cat.
move: (N' ++ M) (context _ _ _ _ _) => P ctx; case: (boolP (robust c)) => [_|plain].
  by rewrite (wideK false) take_size_cat // drop_size_cat // eqxx.
case: (boolP (civ_steps _ _)) => [_|/(och_has_block plain) long].
  by rewrite take_size_cat ?drop_size_cat ?size_ctr // ctrK eqxx.
by rewrite take_size_cat 1?[drop (size P) _]drop_size_cat ?size_och_body // (och_bodyK false) // eqxx.
Qed.

Lemma enc_dec N A C M : hidden c = 0 -> dec pi c K1 L N A C = Some M -> enc pi c K1 L N A M = C.
Proof.
move=> visible; rewrite /dec /enc /payload visible eqxx; case: ltnP => // _.
move: (context _ _ _ _ _) (size C - _) (leq_subr (stretch c) (size C)) => ctx n /size_takel sized.
case: (robust c).
  by case: eqP => // <- /Some_inj <-; rewrite drop0 cat_take_drop (wideK true).
case steps: (civ_steps c n); case: eqP => // tag /Some_inj <-; rewrite drop0.
  by rewrite size_ctr sized steps tag ctrK cat_take_drop.
by rewrite size_och_body sized steps tag (och_bodyK true) ?visible // cat_take_drop.
Qed.
End OneSubkey.

Theorem opening_undoes_sealing : T1.
Proof.
move=> pis c key setup_ad N A all_lawful; rewrite /seal /open; split=> [M ok -> takes|C M visible].
  rewrite ok takes; eexists; split; [reflexivity | exact: size_enc |].
  by rewrite dec_enc // /dec_takes; case: (hidden c == 0).
rewrite /enc_takes /dec_takes visible; case: (boolP (valid c)) => // ok; case: (16 <= size key) => // opened.
by congr Some; apply: enc_dec.
Qed.
