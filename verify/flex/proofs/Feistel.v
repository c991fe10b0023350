(** Robust's Feistel network undoes itself. An input of n bytes is a pair of numbers below m = 2^(4n), and a round,
    in either direction, keeps both below m and is undone by the other direction, whatever the round function. *)
From Coq Require Import NArith Lia.
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Strings.
Set Implicit Arguments.
Unset Strict Implicit.

Section Network.
Variables (m : N) (f : nat -> N -> N).
Hypothesis m_pos : m <> 0%num.

Definition network (inverse : bool) (rounds : seq nat) (ab : N * N) : N * N :=
  if inverse then foldr (fun k '(a, b) => ((b + m - f k a mod m) mod m, a)%num) ab rounds
  else foldl (fun '(a, b) k => (b, (a + f k b) mod m)%num) ab rounds.
Definition reduced (ab : N * N) := (ab.1 < m /\ ab.2 < m)%num.

Lemma network_reduced inverse rounds ab : reduced ab -> reduced (network inverse rounds ab).
Proof.
case: inverse; elim: rounds ab => //= k rounds IH ab.
  by case/IH; case: (foldr _ _ _) => a b /= ? _; split=> //; apply: N.mod_lt.
by case: ab => a b [_ ?]; apply: IH; split=> //; apply: N.mod_lt.
Qed.

Lemma sub_after_add a y : (a < m -> ((a + y) mod m + m - y mod m) mod m = a)%num.
Proof.
move=> lt; have ly := N.mod_lt y m m_pos.
rewrite -N.add_sub_assoc; last exact: N.lt_le_incl.
rewrite N.add_mod_idemp_l // -N.add_assoc (N.add_comm y) N.add_assoc -N.add_mod_idemp_r //.
by symmetry; apply: (N.mod_unique _ _ 1) => //; move: (y mod m)%num ly; lia.
Qed.
Lemma add_after_sub b y : (b < m -> ((b + m - y mod m) mod m + y) mod m = b)%num.
Proof.
move=> lt; have ly := N.mod_lt y m m_pos; rewrite N.add_mod_idemp_l // -N.add_mod_idemp_r //.
by symmetry; apply: (N.mod_unique _ _ 1) => //; move: (y mod m)%num ly; lia.
Qed.

Lemma networkK inverse rounds ab : reduced ab -> network (~~ inverse) rounds (network inverse rounds ab) = ab.
Proof.
case: inverse; elim: rounds ab => //= k rounds IH ab small.
  have [_] := network_reduced true rounds small; move: (IH _ small) => /=.
  by case: (foldr _ _ _) => a b undone /= lb; rewrite add_after_sub.
by case: ab small => a b [/= la lb]; rewrite IH ?sub_after_add //; split=> //; apply: N.mod_lt.
Qed.

Lemma split_joined ab : reduced ab -> ((ab.1 + ab.2 * m) mod m, (ab.1 + ab.2 * m) / m)%num = ab.
Proof. by case: ab => a b [/= la _]; rewrite N.mod_add // N.div_add // N.mod_small // N.div_small. Qed.
End Network.

Section Feistel.
Variables (pi : permutation) (L : block) (R : half).

Lemma feistel_network n : exists f rounds, forall inverse X, size X = n ->
  let m := (2 ^ N.of_nat (4 * n))%num in
  let ab := network m f inverse rounds (to_int X mod m, to_int X / m)%num in
  feistel pi L inverse R X = of_int n (ab.1 + ab.2 * m)%num.
Proof.
exists (fun k b => to_int (take 32 (cipher pi L false R 0 2 (fit 64 (of_int 32 b ++ [:: byte_of n; byte_of k]))))).
exists (iota 0 (8 + 2 * ((n + 15) %/ n))) => inverse X <-; rewrite /feistel /network.
by case: (if inverse then _ else _).
Qed.

Lemma size_feistel inverse X : size (feistel pi L inverse R X) = size X.
Proof. by have [f [rounds ->]] := feistel_network (size X); rewrite ?size_of_int. Qed.

Theorem feistelK inverse X : feistel pi L (~~ inverse) R (feistel pi L inverse R X) = X.
Proof.
have [f [rounds as_network]] := feistel_network (size X); rewrite !as_network ?size_of_int //.
set m := (2 ^ _)%num; have m_pos : m <> 0%num by apply: N.pow_nonzero.
have square : (2 ^ N.of_nat (8 * size X) = m * m)%num by rewrite -N.pow_add_r; congr N.pow; lia.
have small : reduced m (to_int X mod m, to_int X / m)%num.
  by split; [apply: N.mod_lt | apply: N.div_lt_upper_bound; rewrite -?square //; apply: to_int_bound].
have result := network_reduced f m_pos inverse rounds small.
rewrite of_intK; last by rewrite square; case: (network _ _ _ _ _) result => a b [] /=; move: (m); clear; nia.
by rewrite split_joined // networkK // [_.1]/= [_.2]/= N.add_comm N.mul_comm -N.div_mod // to_intK.
Qed.
End Feistel.
