(** W over any tweakable cipher. PIV takes R only from tags, and the Feistel network never does. So over ideal parts,
    strings of 64 bytes or more and shorter ones use independent permutations. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Layers Domains Piv.
From Flex Require Import programs.Serve programs.Results.
Set Implicit Arguments.
Unset Strict Implicit.

Definition a_wide hash E (r : request) (inverse : bool) (X : bytes) : bytes :=
  run (p_wide (under r) (nonce r) (ad r) inverse X) (parts_oracle hash E).
Definition feistel_tweak (r : request) := Tweak (under r) (Some (a_first (under r) (nonce r) (ad r))) 0 2.

Lemma long_wide hash E r inverse X : 64 <= size X -> a_wide hash E r inverse X = a_piv E r inverse X.
Proof.
rewrite /a_wide /p_wide leqNgt => /negbTE ->; rewrite /p_piv; do 5!rewrite [LHS]run_bind.
by rewrite run_done !run_E !run_prf run_ctr; case: inverse.
Qed.

Lemma short_wide hash hash' E E' r inverse X : size X < 64 ->
  (forall Y, E (feistel_tweak r, false, Y) = E' (feistel_tweak r, false, Y)) ->
  a_wide hash E r inverse X = a_wide hash' E' r inverse X.
Proof.
rewrite /a_wide /p_wide => -> same; rewrite /p_feistel [LHS]run_bind [RHS]run_bind !run_done.
apply: (congr1 (fun ab : N * N => of_int _ (ab.1 + ab.2 * _)%num)).
rewrite [RHS](run_loop (fun _ _ => erefl)); apply: run_loop => ab k.
by rewrite [LHS]run_bind [RHS]run_bind !run_done !run_E same.
Qed.

Section Tables.
Variables (tweaks : seq tweak) (Es0 Es : table tweaks {perm block}) (Phi : table (points tweaks) block).

Definition from_tag (t : tweak) := if source t is Some (Tag _ _ _) then true else false.
(** The entries that the Feistel network does not read. *)
Definition for_piv j := ~~ has (fun t => ~~ from_tag t && (slot tweaks t == j)) tweaks.
Let E := mixed_cipher (splice for_piv Es0 Es) Phi.

Lemma long_parts hash r inverse X : 64 <= size X ->
  a_wide hash E r inverse X = a_wide hash (mixed_cipher Es Phi) r inverse X.
Proof.
have same b S c Y : E (piv_tweak r b S, c, Y) = mixed_cipher Es Phi (piv_tweak r b S, c, Y).
  rewrite /E /mixed_cipher /ideal_cipher spliceE (_ : for_piv _) //.
  by apply/hasPn => t inside; rewrite slot_eq //; apply/andP => -[+ /eqP e]; rewrite e.
by move=> long; rewrite !long_wide // /a_piv !same.
Qed.

Lemma short_parts u sigma names hash r inverse X : covers u sigma names tweaks ->
  known u (under r) -> request_cost r <= sigma -> size X < 64 ->
  a_wide hash E r inverse X = a_wide hash (ideal_cipher Es0) r inverse X.
Proof.
move=> [_ covered] /affordable_short/[apply]-[ok sN sA _] /short_wide; apply=> Y.
rewrite /E /mixed_cipher /ideal_cipher spliceE (_ : for_piv _ = false) //; apply/negbF/hasP.
exists (feistel_tweak r); last by rewrite eqxx /feistel_tweak /a_first; case: ifP.
by apply: covered; rewrite /small_tweak /feistel_tweak /a_first; case: ifP; rewrite /= ok sA ?sN.
Qed.
End Tables.
