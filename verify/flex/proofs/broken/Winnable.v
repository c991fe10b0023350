(** The games of T10 and T11 can be won. One adversary, within the limits of both, makes a short request and then a long
    one under the same subkey. It tells a cipher that changes nothing from the ideal world.
    Another forges against a Dec that accepts everything. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security Variants Strings Probability.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Definition seal_zeros n := Request true (Subkey 0 (Config Robust false 0 0) [::]) [::] [::] (zeros n).
Definition short_then_long : ae_adversary :=
  Ask (inr (seal_zeros 1)) (fun=> Ask (inr (seal_zeros 64)) (fun C => Done (C == Some (zeros 64)))).

Local Open Scope ring_scope.

Lemma echo_seen (aimed : pred request) length (real : perms * keys 1 32 -> _) :
  ~~ aimed (seal_zeros 1) -> aimed (seal_zeros 64) -> length (seal_zeros 64) = Some 64%N ->
  (forall w, real w (inr (seal_zeros 64)) = Some (zeros 64)) ->
  random_advantage aimed length real short_then_long = 1 - 1%N /2^ 512.
Proof.
pose w0 : perms * keys 1 32 := ([ffun=> 1%g], [ffun=> blank 32]).
move=> /negbTE short long len echo; rewrite /random_advantage /short_then_long; cbn [run random_run].
rewrite short long len (mean_const w0) (Pr_true w0) => [|w]; last by rewrite echo.
by rewrite ger0_norm ?subr_ge0; [congr (_ - _); apply: (@Pr_bytes 64 (zeros 64)) | apply: Pr_le1].
Qed.

Lemma at_least (a x : Q) : x = a -> a <= x.
Proof. by move=> ->. Qed.

Theorem identity_is_no_wide_cipher : wide_reaches (fun _ _ _ _ X => X) (1 - 1%N /2^ 512).
Proof. by exists short_then_long; [by [] | apply: at_least; apply: echo_seen]. Qed.

Theorem identity_is_no_encryption : long_reaches (fun _ _ _ _ _ _ M => Some M) open robust 0 (1 - 1%N /2^ 512).
Proof. by exists short_then_long; [by [] | apply: at_least; apply: echo_seen]. Qed.

Definition open_zeros := Request false (Subkey 0 (Config Robust false 0 32) [::]) [::] [::] (zeros 64).
Definition one_forgery : ae_adversary := Ask (inr open_zeros) (fun M => Done (isSome M)).

Theorem accepting_all_is_forged : long_reaches seal (fun _ _ _ _ _ _ C => Some C) robust_32 1 1.
Proof.
pose w0 : perms * keys 1 32 := ([ffun=> 1%g], [ffun=> blank 32]).
exists one_forgery; first by [].
apply: at_least; rewrite /long_advantage /random_advantage /one_forgery; cbn [run random_run].
have -> : long_ciphertext robust_32 open_zeros by [].
by rewrite (mean_const w0 0) (Pr_true w0) // subr0 normr1.
Qed.
