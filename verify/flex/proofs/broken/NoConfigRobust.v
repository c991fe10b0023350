(** The win in the game of T12 against an Init that does not hash the configuration. The adversary enciphers 64 zeros
    with its own calls of the permutation. The result opens with a hidden nonce of one byte, and with one of two. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security Variants Strings Probability Adversaries.
From Flex Require Import Correctness Guessing NoConfig.
Set Implicit Arguments.
Unset Strict Implicit.

Definition hiding (h : nat) := Config Robust false h 32.
Definition under_hiding (h : nat) := Opening (hiding h) (zeros 16) [::] [::] [::].

Definition robust_twice_opened : committer :=
  let* keyed := absorb_by start (zeros 16) INIT in
  let* K1 := absorb_by keyed [::] INIT in
  let* K2 := absorb_by K1 [:: byte_of 0] EXPAND in
  let* K3 := absorb_by K1 [:: byte_of 1] EXPAND in
  let L := fit 64 (out K2 ++ out K3) in
  let* ctx := absorb_by K1 [::] AD in
  let* sum := cipher_by L (blank 32) 0 3 (pad 64 [::]) in
  let* R := absorb_by ctx (fit 32 (blank 64 ⊕ sum)) TAG in
  let* U := cipher_by L (out R) 0 2 (blank 64) in
  let* C := cipher_by L (out R) 1 2 U in
  Done (under_hiding 1, under_hiding 2, tval C).

Lemma robust_twice_opened_limits : commit_limits 9 136 32 robust_twice_opened.
Proof.
move=> o; have [C ->] : exists C : block, run robust_twice_opened o = (under_hiding 1, under_hiding 2, tval C).
  by rewrite /robust_twice_opened; do 9!rewrite run_bind; eexists; reflexivity.
by split=> //; rewrite /opening_cost size_tuple.
Qed.

(** On one block, PIV is two calls of E. *)
Lemma one_block pi L ctx (B : block) (E := cipher pi L false) : wide pi L false ctx B =
  let R := out (absorb pi ctx (fit 32 (blank 64 ⊕ E (blank 32) 0 3 (pad 64 [::]))) TAG) in E R 1 2 (E R 0 2 B).
Proof.
have <- : pmac pi L [::] = fit 32 (blank 64 ⊕ E (blank 32) 0 3 (pad 64 [::])) by reflexivity.
have none iv : ctr pi L iv [::] = [::] by reflexivity.
by rewrite /wide size_tuple ltnn -[X in piv _ _ _ _ X]cat0s piv_cat; cbv zeta; rewrite none cat0s.
Qed.

Lemma run_robust_twice_opened pis (pi := ideal pis false) (K1 := K1_of pi (zeros 16)) :
  run robust_twice_opened (pi_answer pis) =
  (under_hiding 1, under_hiding 2, wide pi (expand pi K1) false (absorb pi K1 [::] AD) (blank 64)).
Proof.
rewrite /robust_twice_opened; do 5!(rewrite run_bind run_absorb; last by []).
rewrite run_bind run_cipher run_bind run_absorb; last by rewrite size_tuple.
by do 2!rewrite run_bind run_cipher; rewrite one_block /K1 /K1_of /expand /pi; reflexivity.
Qed.

Lemma robust_opens_twice : robust_commit_reaches (open_with no_config) 1%R.
Proof.
refine (ex_intro2 _ _ robust_twice_opened robust_twice_opened_limits _).
rewrite /robust_commit_advantage (Pr_true some_perms); first exact: Order.POrderTheory.lexx.
move=> pis; rewrite run_robust_twice_opened /opens_robust size_wide size_tuple.
have same h pi K1 L : h \in [:: 1; 2] ->
    enc pi (hiding h) K1 L (zeros h) [::] (zeros (32 - h)) = wide pi L false (absorb pi K1 [::] AD) (blank 64).
  by rewrite !inE /enc => /orP[]/eqP->; move: (wide pi L) => W; reflexivity.
have opened h := @no_config_opens (ideal pis) (hiding h) (zeros 16) (zeros h) (zeros (32 - h)) (ideal_lawful pis false).
move: (opened 1 isT isT isT) (opened 2 isT isT isT); rewrite (same 1 _ _ _ isT) (same 2 _ _ _ isT) ![sparkle _]/=.
move: (wide _ _ _ _ _) (open_with _) => C open' /= -> ->.
by rewrite !andbT; apply/eqP.
Qed.
