(** Three kinds of adversary in the game of T8 and T9. None calls the permutation or makes more than two requests. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Flex Require Import Bytes Spec Security Variants Strings Probability Guessing.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

(** A request of user 0, with no setup data and no associated data. *)
Definition plain (sealing : bool) (c : config) (N X : bytes) := Request sealing (Subkey 0 c [::]) N [::] X.

Definition fits (l : limits) (rs : seq request) :=
  [&& all (fun r => och_and_civ (cfg (under r))) rs, sumn (map request_cost rs) <= work l,
      all (well_formed (users l)) rs, count (predC sealing) rs <= forgeries l,
      count draws_iv rs <= ivs l & ivs l <= ivs_per_subkey l].

Lemma limits_by_list l (adv : ae_adversary) :
  (forall o, exists rs,
     [/\ asked adv o = map inr rs, fits l rs & pairwise (fun r r' => ~~ forbidden r (o (inr r)) r') rs]) ->
  ae_limits och_and_civ l adv.
Proof.
move=> listed o; have [rs [-> /and5P[/all_filterP targets cheap formed few /andP[drawn alike]] allowed]] := listed o.
have [e e'] : lefts (map (@inr pi_query _) rs) = [::] /\ rights (map (@inr pi_query _) rs) = rs.
  by elim: (rs) => //= r rs' [-> ->].
cbv zeta; rewrite e e' targets; split=> // id.
by apply: leq_trans alike; apply: leq_trans drawn; apply: sub_count => r /andP[].
Qed.

Section Attacks.
Variables (seal open : algorithm) (c : config) (N M : bytes).
Let r := plain true c N M.
Let n := sealed_size r.

(** Seal, make a shorter string of the ciphertext, and see whether that opens. The ideal world always rejects. *)
Lemma forger_wins c' N' (edit : bytes -> bytes) n' :
  (forall C, size C = n -> size (edit C) = n') -> n' < n ->
  fits one_opening [:: r] -> fits one_opening [:: r; plain false c' N' (zeros n')] ->
  (forall pis key, (forall b, lawful (pis b)) -> size key = 32 ->
     exists C, [/\ seal pis c key [::] N [::] M = Some C, size C = n & open pis c' key [::] N' [::] (edit C)]) ->
  ae_reaches seal open one_opening 1%R.
Proof.
move=> sized shorter fits1 fits2 forged; have /andP[/and3P[target target' _] _] := fits2.
pose next (a : option bytes) : ae_adversary :=
  if a is Some C then
    if size C == n then Ask (inr (plain false c' N' (edit C))) (fun opened => Done (isSome opened)) else Done false
  else Done false.
exists (Ask (inr r) next).
  apply: limits_by_list => o; rewrite -[asked _ _]/(inr r :: asked (next (o (inr r))) o) /next.
  case answer: (o (inr r)) => [C|]; last by exists [:: r].
  case: eqP => [whole|_]; last by exists [:: r].
  exists [:: r; plain false c' N' (edit C)]; split=> //.
    by move: fits2; rewrite /fits /= /request_cost /= size_zeros sized.
  rewrite /= answer /forbidden /=; case: (Some C =P _) => [[e]|]; last by rewrite !andbF.
  by move: shorter; rewrite -(sized C) // -e whole ltnn.
rewrite -[1%R]subr0; apply: gap => [w|].
  have [C [sealed whole opened]] := forged _ (key_of w.2 0) (ideal_lawful w.1) (size_key _ _).
  by rewrite /= sealed /= whole eqxx.
apply: mean_le_const => // w; rewrite /= target; apply: mean_le_const => // C.
by case: eqP; rewrite //= target'.
Qed.

(** Seal, and see whether the ciphertext starts with the hidden nonce. *)
Lemma nonce_reader_wins : size N <= n -> fits no_opening [:: r] ->
  (forall pis key, size key = 32 -> omap (take (size N)) (seal pis c key [::] N [::] M) = Some N) ->
  ae_reaches seal open no_opening (1 - 1%N /2^ (8 * size N))%R.
Proof.
move=> long fits1 shown; have /andP[/andP[target _] _] := fits1.
exists (Ask (inr r) (fun a => Done (omap (take (size N)) a == Some N))).
  by apply: limits_by_list => o; exists [:: r].
apply: gap => [w|]; first exact/eqP/shown/size_key.
by apply: (mean_le_const (over_ge0 _ _)) => w; rewrite /= target; apply: Pr_take_le.
Qed.

(** Seal one message under two nonces, and see whether the ciphertexts start alike. *)
Lemma comparer_wins N' : N != N' -> 32 <= n -> fits no_opening [:: r; plain true c N' M] ->
  (forall pis key, size key = 32 ->
     omap (take 32) (seal pis c key [::] N' [::] M) = omap (take 32) (seal pis c key [::] N [::] M)) ->
  ae_reaches seal open no_opening (1 - 1%N /2^ 256)%R.
Proof.
move=> /negbTE distinct long fits2 alike; have /andP[/andP[target _] _] := fits2.
exists (Ask (inr r) (fun a => Ask (inr (plain true c N' M)) (fun b => Done (omap (take 32) b == omap (take 32) a)))).
  by apply: limits_by_list => o; exists [:: r; plain true c N' M]; rewrite /= /forbidden /= distinct !andbF.
apply: gap => [w|]; first exact/eqP/alike/size_key.
apply: (mean_le_const (over_ge0 _ _)) => w; rewrite /= target; apply: (mean_le_const (over_ge0 _ _)) => C.
exact: (@Pr_take_le n 32).
Qed.
End Attacks.
