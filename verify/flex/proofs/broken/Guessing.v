(** An adversary that always says "true" in the real world, and seldom in the ideal one, has a large advantage. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security Strings Probability Permutations.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma ideal_lawful pis b : lawful (ideal pis b).
Proof. by split; [apply: permK | apply: permKV]. Qed.
Lemma size_key u k (ks : keys u k) i : size (key_of ks i) = k. Proof. exact: size_tuple. Qed.

Definition some_perms : perms := [ffun=> 1%g].

Lemma gap u k (real : perms * keys u k -> bool) (ideal eps : Q) :
  (forall w, real w) -> ideal <= eps -> 1 - eps <= `|Pr real - ideal|.
Proof.
move=> /(Pr_true (some_perms, [ffun=> blank k])) -> seldom.
by apply: le_trans (ler_norm _); rewrite ler_add2l ler_opp2.
Qed.

Lemma Pr_pair_le (T U : finType) (a : T * U -> bool) n b :
  (forall t, Pr (fun u => a (t, u)) <= n /2^ b) -> Pr a <= n /2^ b.
Proof. by rewrite Pr_pair; apply/mean_le_const/over_ge0. Qed.

(** A random permutation maps a given input to every output alike. *)
Lemma Pr_image (T : finType) (x y : T) : Pr (fun pi : {perm T} => pi x == y) = 1 / #|T|%:R.
Proof.
have := @Pr_extend _ T [::] tt x y isT isT; rewrite (Pr_true [ffun=> 1%g]) // subn0.
rewrite [Pr (holds _)](@Pr_entry _ _ tt (fun pi : {perm T} => pi x == y) predT) // [Pr predT](Pr_true [ffun=> 1%g]) //.
by rewrite mulr1 => /(canLR (mulKf (lt0r_neq0 (card_gt0Q x)))) <-; rewrite mulrC.
Qed.
Lemma Pr_block_image (X : block) (Y : bytes) : Pr (fun pi : {perm block} => tval (pi X) == Y) <= 1%N /2^ 512.
Proof. by rewrite -(over_card 1 64) -(Pr_image X (fit 64 Y)); apply: Pr_le => pi /eqP <-; rewrite fit_id. Qed.

(** One entry of a table tells nothing about another. *)
Lemma Pr_guess (I : eqType) (T : finType) (i j : I) (view guess : T -> bytes) n b : i != j ->
  (forall y, Pr (fun t => view t == y) <= n /2^ b) ->
  Pr (fun f : table [:: i; j] T => view (f (slot [:: i; j] j)) == guess (f (slot [:: i; j] i))) <= n /2^ b.
Proof.
move=> /negbTE distinct seldom; apply: (Pr_update_le (j := slot [:: i; j] j) (over_ge0 _ _)) => f.
by under eq_Pr => t do rewrite !updateE eqxx slot_eq ?mem_head // distinct.
Qed.
