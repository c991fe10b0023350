(** The wins in the games of T6 and T7. Each adversary predicts its last answer from the others. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security Variants Strings Probability Guessing.
Set Implicit Arguments.
Unset Strict Implicit.

(** * F *)

Definition compare_nodes (x y : node) : path_adversary := Ask (inr x) (fun a => Ask (inr y) (fun b => Done (b == a))).

(** Two nodes with the same output under all keys give F away. *)
Lemma equal_nodes f (x y : node) :
  x != y -> all (fun z : node => [&& z.1.1 < 2, size z.2 == 1 & all (fun step => step.2 < 16) z.2]) [:: x; y] ->
  (forall pis key key', f (pis y.1.2) (if y.1.1 == x.1.1 then key else key') y.2 = f (pis x.1.2) key x.2) ->
  path_reaches f (1 - 1%N /2^ 256)%R.
Proof.
move=> distinct /and3P[/and3P[ux /eqP sx fx] /and3P[uy /eqP sy fy] _] same.
exists [:: x; y], (compare_nodes x y) => [oracle|].
  split; [by [] | apply: leq_trans (size_undup _) _ | by rewrite /= !inE !eqxx orbT ux uy fx fy].
  by rewrite -[rights _]/[:: x; y] !size_cat !size_mkseq sx sy.
apply: gap => [[pis ks]|].
  by apply/eqP; congr tval; rewrite -(same (ideal pis) _ (key_of ks y.1.1)); case: eqP => // ->.
apply: Pr_pair_le => pis; apply: (Pr_guess (view := @tval 32 _) (@tval 32 _) distinct); exact: (Pr_bytes_le 32).
Qed.

Lemma F_no_flags_wins : path_reaches F_no_flags (1 - 1%N /2^ 256)%R.
Proof. by apply: (@equal_nodes _ (0, false, [:: (blank 32, 2 * AD)]) (0, false, [:: (blank 32, 2 * NONCE)])). Qed.
Lemma F_no_key_wins : path_reaches F_no_key (1 - 1%N /2^ 256)%R.
Proof. by apply: (@equal_nodes _ (0, false, [:: (blank 32, 2)]) (1, false, [:: (blank 32, 2)])). Qed.

(** * E *)

Definition at_tweak (i j : nat) := Tweak (Subkey 0 (Config OCH false 0 32) [::]) None i j.
Definition ask_zeros (t : tweak) : pi_query + (name + cipher_query) := inr (inr (t, false, blank 64)).

Lemma weight_le ns : weight ns <= sumn (map own_cost (flatten [seq [seq (n.1, x) | x <- parts n.2] | n <- ns])).
Proof.
rewrite /weight; elim: (flatten _) => //= n r IH.
by case: (n \in r); rewrite /= ?leq_add2l // (leq_trans IH) ?leq_addl.
Qed.

(** The adversary enciphers zeros under two tweaks with R = 0, and predicts the second answer from the first. *)
Lemma predicted_tweak E i j i' j' (adv : cipher_adversary) (guess : perms -> bytes -> bytes) :
  let t := at_tweak i j in let t' := at_tweak i' j' in
  (i, j) != (i', j') -> in_range i j -> in_range i' j' ->
  (forall o, size (lefts (asked adv o)) <= 2 /\
             rights (asked adv o) = [:: inr (t, false, blank 64); inr (t', false, blank 64)]) ->
  (forall pis hash E', run adv (cipher_oracle pis hash E') =
                       (tval (E' (t', false, blank 64)) == guess pis (E' (t, false, blank 64)))) ->
  (forall pis L, let zeros_under i j := tval (E (ideal pis false) L false (blank 32) i j (blank 64)) in
                 zeros_under i' j' = guess pis (zeros_under i j)) ->
  cipher_reaches E (1 - 1%N /2^ 512)%R.
Proof.
move=> t t' distinct range range' queries verdict right.
exists (tweak_names t), [:: t; t'], adv => [o|].
  have [few e] := queries o; cbv zeta; rewrite e; split=> //; first by split=> //; apply: leq_trans (weight_le _) _.
    by rewrite /= !inE !eqxx orbT.
  by rewrite /= /proper_tweak range range' !inE !eqxx orbT.
apply: gap => [w|]; first by rewrite verdict; apply/eqP/right.
apply: Pr_pair_le => w; under eq_Pr => Es do rewrite verdict.
apply: (@Pr_guess _ _ t t' (fun pi : {perm block} => pi (blank 64)) (fun pi => guess w.1 (pi (blank 64)))).
  by apply: contra_neq distinct => -[-> ->].
exact: Pr_block_image.
Qed.

Lemma E_no_index_wins : cipher_reaches E_no_index (1 - 1%N /2^ 512)%R.
Proof.
pose adv : cipher_adversary :=
  Ask (ask_zeros (at_tweak 1 0)) (fun Y => Ask (ask_zeros (at_tweak 2 0)) (fun Y' => Done (Y' == Y))).
by apply: (@predicted_tweak _ 1 0 2 0 adv (fun _ Y => Y)).
Qed.

Lemma times1 L : times (factor 0 1) L = L.
Proof. by have := congr1 (fit 64) (to_intK L); rewrite size_tuple fit_id. Qed.

(** E[0,0,1](0) is π(L), so one call of the inverse gives L. *)
Lemma E_one_mask_wins : cipher_reaches E_one_mask (1 - 1%N /2^ 512)%R.
Proof.
pose adv : cipher_adversary :=
  Ask (ask_zeros (at_tweak 0 1)) (fun Y =>
  Ask (inl (false, true, fit 64 Y)) (fun L =>
  Ask (inl (false, false, times (factor 0 2) (fit 64 L))) (fun guess =>
  Ask (ask_zeros (at_tweak 0 2)) (fun Y' => Done (Y' == guess))))).
pose guess pis Y := pi_answer pis (false, false, times (factor 0 2) (fit 64 (pi_answer pis (false, true, fit 64 Y)))).
apply: (@predicted_tweak _ 0 1 0 2 adv guess) => [||||pis hash E'|pis L]; [by [] | by [] | by [] | by [] | by [] |].
have no_R : fit 64 (blank 32 ++ blank 32) = blank 64 by apply: val_inj.
cbv zeta; rewrite /guess /E_one_mask /pi_answer no_R !add0l !fit_id times1.
by rewrite [apply _ _ (forward _ _)](ideal_lawful pis false).1.
Qed.
