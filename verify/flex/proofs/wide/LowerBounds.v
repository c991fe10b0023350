(** Lower bounds on a chance: by a union bound over pairs, and by a sum over the values that a transcript hides. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Flex Require Import Bytes Security Strings Probability Stages.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma Pr_exists (T I : finType) (bad : I -> T -> bool) c bits n : (#|I| <= n)%N ->
  (forall i, Pr (bad i) <= c /2^ bits) -> Pr (fun t => [exists i, bad i t]) <= (c * n)%N /2^ bits.
Proof.
move=> few rare; apply: le_trans (le_trans (@Pr_has_le _ _ (enum I) bad _ (fun i _ => rare i)) _).
  by apply: Pr_le => t /existsP[i ?]; apply/hasP; exists i; rewrite ?mem_enum.
by rewrite -overM -cardE; apply: over_le (leqnn _); rewrite mulnC leq_mul.
Qed.

Definition no_pair (I : finType) (bad : I -> I -> bool) := ~~ [exists i, exists j, bad i j].

Lemma no_pairP (I : finType) (bad : I -> I -> bool) i j : no_pair bad -> ~~ bad i j.
Proof. by move=> /existsPn/(_ i)/existsPn. Qed.

Lemma birthday (T I : finType) (t0 : T) (bad : T -> I -> I -> bool) c bits n : (#|I| <= n)%N ->
  (forall i j, Pr (fun t => bad t i j) <= c /2^ bits) -> 1 - (c * n * n)%N /2^ bits <= Pr (fun t => no_pair (bad t)).
Proof.
move=> few rare; rewrite (Pr_not t0) ler_add2l ler_opp2.
by apply: (@Pr_exists _ _ (fun i t => [exists j, bad t i j])) => // i; apply: (@Pr_exists _ _ (fun j t => bad t i j)).
Qed.

Lemma Pr_and_le (T : finType) (b : bool) (a : T -> bool) n bits :
  (b -> Pr a <= n /2^ bits) -> Pr (fun t => b && a t) <= n /2^ bits.
Proof. by rewrite Pr_const_and; case: b => [/(_ isT)|_]; rewrite ?mul1r // mul0r over_ge0. Qed.

Lemma mostly (T : finType) (good : T -> bool) (f : T -> Q) e e' n : 0 <= e -> 0 <= e' -> (forall t, 0 <= f t) ->
  1 - e <= Pr good -> (forall t, good t -> (1 - e') * (1%N /2^ n) <= f t) -> (1 - (e + e')) * (1%N /2^ n) <= mean f.
Proof. by move=> e0 e0' f0 likely; apply: (@stage _ good f e e' 0); rewrite // /over expr0 divr1 mulr1. Qed.

(** The coins w decide m hidden bits, so the events for distinct guesses z of them are disjoint. *)
Lemma guess (Z W : finType) (good : Z -> bool) (event : Z -> W -> bool) (gives : W -> bool) e e' m n :
  0 <= e -> 0 <= e' -> 1 - e <= Pr good ->
  (forall z, good z -> (1 - e') * (1%N /2^ (m + n)) <= Pr (event z)) ->
  (forall z w, good z -> event z w -> gives w) -> (forall w, Pr (event^~ w) <= 1%N /2^ m) ->
  (1 - (e + e')) * (1%N /2^ n) <= Pr gives.
Proof.
move=> e0 e0' likely each sound decided.
have positive : 0 < 1%N /2^ m by rewrite divr_gt0 ?ltr01 ?pow2_gt0.
rewrite -(ler_pmul2l positive) mulrCA over_mul.
apply: le_trans (@mostly _ good (fun z => Pr (fun w => gives w && event z w)) _ _ _ e0 e0' _ likely _) _.
- by move=> z; apply: Pr_ge0.
- by move=> z ok; apply: le_trans (each z ok) (Pr_le _) => w yes; rewrite yes (sound z).
rewrite mean_swap mulrC -mean_mulr; apply: mean_le => w.
by rewrite [mean _]Pr_const_and ler_wpmul2l ?ler0n.
Qed.
