(** The wins against an Init that does not hash the configuration. All configurations then share K1 and L. So a long
    tag starts with a short one, and the hidden nonce can end at any byte of the payload. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Variants Strings Probability Adversaries Correctness Guessing TwoRequests.
Set Implicit Arguments.
Unset Strict Implicit.

Definition civ (h s : nat) := Config CIV false h s.
Definition K1_of pi key := absorb pi (absorb pi start key INIT) [::] INIT.

Lemma no_config_opens pis c key N M (pi := pis (sparkle c)) (K1 := K1_of pi key) :
  lawful pi -> valid c -> 16 <= size key -> enc_takes c N ->
  open_with no_config pis c key [::] (if hidden c == 0 then N else [::]) [::] (enc pi c K1 (expand pi K1) N [::] M)
  = Some M.
Proof.
move=> pi_lawful ok keyed takes; have same : dec_with no_config = dec by reflexivity.
rewrite /open_with ok keyed same (_ : dec_takes _ _); first exact: dec_enc.
by rewrite /dec_takes; case: (hidden c == 0).
Qed.
Lemma no_config_seals pis c key N M (pi := pis (sparkle c)) (K1 := K1_of pi key) :
  valid c -> 16 <= size key -> enc_takes c N ->
  seal_with no_config pis c key [::] N [::] M = Some (enc pi c K1 (expand pi K1) N [::] M).
Proof. by have same : enc_with no_config = enc by [reflexivity]; rewrite /seal_with same => -> -> ->. Qed.

(** * Cutting the tag *)

Lemma no_config_forged : ae_reaches (seal_with no_config) (open_with no_config) one_opening 1%R.
Proof.
apply: (@forger_wins _ _ (civ 0 32) [::] [::] (civ 0 16) [::] (take 16) 16) => //.
  by move=> C sized; rewrite size_take sized.
move=> pis key all_lawful sized; have keyed : 16 <= size key by rewrite sized.
have tag pi K L s : enc pi (civ 0 s) K L [::] [::] [::] = take s (prf pi L (context pi (civ 0 0) K [::] [::]) [::]).
  by reflexivity.
have := @no_config_opens pis (civ 0 16) key [::] [::] (all_lawful false) isT keyed isT.
have := @no_config_seals pis (civ 0 32) key [::] [::] isT keyed isT.
rewrite !tag ![sparkle _]/=; move: (prf _ _ _ _) (seal_with _) (open_with _) => T seal' open' sealed opened.
by exists (take 32 T); rewrite size_take size_tuple take_take // opened.
Qed.

(** * One ciphertext, two configurations. The adversary seals it with its own calls of the permutation. *)

Notation program := (adversary pi_query bytes).
Definition forward_by (X : block) : program block := Ask (false, false, X) (fun Y => Done (fit 64 Y)).
(** [absorb] on at most 32 bytes. *)
Definition absorb_by (s : state) (data : bytes) (domain : nat) : program state :=
  let step := last (blank 32, 0) (frame data domain) in
  let* y := forward_by (fit 64 (step.1 ++ chain s ⊕ fit 32 [:: byte_of step.2])) in
  Done (State (fit 32 y) (fit 32 (drop 32 y))).
Definition cipher_by (L : block) (R : half) (i j : nat) (X : block) : program block :=
  let mask := fit 64 (R ++ R) ⊕ times (factor i j) L in
  let* y := forward_by (X ⊕ mask) in Done (y ⊕ mask).

Lemma run_forward pis X : run (forward_by X) (pi_answer pis) = forward (ideal pis false) X.
Proof. exact: fit_id. Qed.
Lemma run_absorb pis s data domain : size data <= 32 ->
  run (absorb_by s data domain) (pi_answer pis) = absorb (ideal pis false) s data domain.
Proof.
move=> short; rewrite /absorb_by /absorb run_bind run_forward /frame divn_small; last by lia.
by rewrite take0.
Qed.
Lemma run_cipher pis L R i j X :
  run (cipher_by L R i j X) (pi_answer pis) = cipher (ideal pis false) L false R i j X.
Proof. by rewrite /cipher_by run_bind run_forward. Qed.

(** The payload is two zero bytes: a hidden nonce of two, or a hidden nonce of one and a message of one. *)
Definition under_hidden (h : nat) := Opening (civ h 32) (zeros 16) [::] [::] [::].
Definition twice_opened : committer :=
  let* keyed := absorb_by start (zeros 16) INIT in
  let* K1 := absorb_by keyed [::] INIT in
  let* K2 := absorb_by K1 [:: byte_of 0] EXPAND in
  let* K3 := absorb_by K1 [:: byte_of 1] EXPAND in
  let L := fit 64 (out K2 ++ out K3) in
  let* ctx := absorb_by K1 [::] AD in
  let* sum := cipher_by L (blank 32) 0 3 (pad 64 (zeros 2)) in
  let* tagged := absorb_by ctx (fit 32 (blank 64 ⊕ sum)) TAG in
  let T := take 32 (out tagged) in
  let* stream := cipher_by L (blank 32) 0 1 (fit 64 (fit 32 T ++ of_int 32 BinNums.N0)) in
  Done (under_hidden 1, under_hidden 2, tval (fit 34 (xor (zeros 2) (join [:: stream]) ++ T))).

Lemma twice_opened_limits : commit_limits 8 132 32 twice_opened.
Proof.
move=> o; have [C ->] : exists C, run twice_opened o = (under_hidden 1, under_hidden 2, tval (fit 34 C)).
  by rewrite /twice_opened; do 8!rewrite run_bind; eexists; reflexivity.
by split=> //; rewrite /opening_cost size_tuple.
Qed.

Lemma sealed_zeros pi K1 L (E0 := cipher pi L false (blank 32)) : enc pi (civ 2 32) K1 L (zeros 2) [::] [::] =
  let T := take 32 (out (absorb pi (absorb pi K1 [::] AD) (fit 32 (blank 64 ⊕ E0 0 3 (pad 64 (zeros 2)))) TAG)) in
  xor (zeros 2) (join [:: E0 0 1 (fit 64 (fit 32 T ++ of_int 32 BinNums.N0))]) ++ T.
Proof.
have <- : pmac pi L (zeros 2) = fit 32 (blank 64 ⊕ E0 0 3 (pad 64 (zeros 2))) by reflexivity.
have stream T : xor (zeros 2) (join [:: E0 0 1 (fit 64 (fit 32 T ++ of_int 32 BinNums.N0))]) = ctr pi L T (zeros 2).
  by reflexivity.
by cbv zeta; rewrite stream /enc /prf; move: (ctr pi L) (pmac pi L) => f g; reflexivity.
Qed.

Lemma run_twice_opened pis (pi := ideal pis false) (K1 := K1_of pi (zeros 16)) :
  run twice_opened (pi_answer pis) =
  (under_hidden 1, under_hidden 2, enc pi (civ 2 32) K1 (expand pi K1) (zeros 2) [::] [::]).
Proof.
rewrite -[enc _ _ _ _ _ _ _](@fit_exact 34); last exact: size_enc.
rewrite /twice_opened; do 5!(rewrite run_bind run_absorb; last by []).
rewrite run_bind run_cipher run_bind run_absorb; last by rewrite size_tuple.
by rewrite run_bind run_cipher sealed_zeros /K1 /K1_of /expand /pi; reflexivity.
Qed.

Lemma no_config_opens_twice : commit_reaches (open_with no_config) 1%R.
Proof.
refine (ex_intro2 _ _ twice_opened twice_opened_limits _).
rewrite /commit_advantage (Pr_true some_perms); first exact: Order.POrderTheory.lexx.
move=> pis; rewrite run_twice_opened /opens.
have same pi K1 L : enc pi (civ 1 32) K1 L (zeros 1) [::] (zeros 1) = enc pi (civ 2 32) K1 L (zeros 2) [::] [::].
  by reflexivity.
have := @no_config_opens (ideal pis) (civ 1 32) (zeros 16) (zeros 1) (zeros 1) (ideal_lawful pis false) isT isT isT.
have := @no_config_opens (ideal pis) (civ 2 32) (zeros 16) (zeros 2) [::] (ideal_lawful pis false) isT isT isT.
rewrite same ![sparkle _]/=; move: (enc _ _ _ _ _ _ _) (open_with _) => C open' /= -> ->.
by rewrite !andbT; apply/eqP.
Qed.
