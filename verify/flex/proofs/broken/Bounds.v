(** Under the limits of Variants.v, the theorems keep every advantage against Flex below 2^-100. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum zify.
From Flex Require Import Bytes Spec Security Variants Probability.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Lemma flex_unchanged : seal_with flex = seal /\ open_with flex = open.
Proof. by split; reflexivity. Qed.

(** x is at most n / 2^110. *)
Definition tiny n (x : Q) := (x <= n /2^ 110)%R.
Lemma tiny_over n b : (N.of_nat n <= 2 ^ 18)%num -> 128 <= b -> tiny 1 (n /2^ b).
Proof. by move=> small large; rewrite /tiny (over_scale 18 1); apply: over_le; lia. Qed.
Lemma tiny_zero b : tiny 0 (0%N /2^ b).
Proof. by rewrite /tiny /over mulr0n !mul0r. Qed.
Lemma tiny_add m n x y : tiny m x -> tiny n y -> tiny (m + n) (x + y)%R.
Proof. by rewrite /tiny overD; apply: ler_add. Qed.
Lemma out_of_reach n (bound x : Q) : tiny n bound -> n < 8 -> (x <= bound -> ~ 1%N /2^ 100 <= x)%R.
Proof.
move=> small few /le_trans/(_ small) below /le_trans/(_ below).
by rewrite (over_scale 10 1) ler_pmul2r ?invr_gt0 ?pow2_gt0 // ler_nat; lia.
Qed.
Ltac below bound :=
  apply: out_of_reach bound; [by repeat (apply: tiny_add || apply: tiny_zero || (apply: tiny_over; lia)) | by []].

Lemma commit_out_of_reach : T5 -> ~ commit_reaches open (1 /2^ 100).
Proof. by move=> secure [adv /(secure _ _ 32 _ isT) bound]; below bound. Qed.

Lemma robust_commit_out_of_reach : T12 -> ~ robust_commit_reaches open (1 /2^ 100).
Proof. by move=> secure [adv /secure bound]; below bound. Qed.

Lemma path_out_of_reach : T6 -> ~ path_reaches F_path (1 /2^ 100).
Proof. by move=> secure [dom [adv /(secure _ 32 _ _ _ _ isT) bound]]; below bound. Qed.

Lemma cipher_out_of_reach : T7 -> ~ cipher_reaches cipher (1 /2^ 100).
Proof. by move=> secure [names [tweaks [adv /(secure _ 32 _ _ _ _ _ _ isT) bound]]]; below bound. Qed.

Lemma ae_out_of_reach :
  T8_and_T9 -> ~ ae_reaches seal open one_opening (1 /2^ 100) /\ ~ ae_reaches seal open no_opening (1 /2^ 100).
Proof.
have covered c : och_and_civ c -> pred2 CIV OCH (mode_of c) && (16 <= stretch c).
  by rewrite /och_and_civ /valid /robust; case: (mode_of c) => //= /and3P[_ _ ->]; rewrite eqxx ?orbT.
by move=> secure; split=> -[adv /(secure _ _ 32 16 _ isT covered) bound]; below bound.
Qed.

Lemma wide_out_of_reach : T10 -> ~ wide_reaches wide (1 /2^ 100).
Proof. by move=> secure [adv /(secure robust _ 32 _ _ _ isT (fun=> id)) bound]; below bound. Qed.

Lemma long_out_of_reach :
  T11 -> ~ long_reaches seal open robust 0 (1 /2^ 100) /\ ~ long_reaches seal open robust_32 1 (1 /2^ 100).
Proof.
have any_stretch c : robust c -> robust c && (0 <= stretch c) by move=> ->.
move=> secure; split=> -[adv].
  by move=> /(secure robust _ 32 _ _ _ 0 _ isT any_stretch) bound; below bound.
by move=> /(secure robust_32 _ 32 _ _ _ 32 _ isT (fun=> id)) bound; below bound.
Qed.
