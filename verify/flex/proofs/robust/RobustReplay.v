(** A program that repeats Init and the robust Dec on an opening, with queries to the permutation.

    It asks every call on the path that gives the inner tweak R1 and on the paths of its leaves, and both calls
    of D on the last block. It stays within [opening_cost]. *)
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Strings Adversaries Framing Paths Correctness Chains Replay.
Set Implicit Arguments.
Unset Strict Implicit.

(** * The values that Dec computes from the ciphertext H' ‖ B' *)

Definition mask_of (R : half) (i : nat) (L : block) : block := fit 64 (R ++ R) ⊕ times (factor i 2) L.

Section Values.
Variables (pi : permutation) (L : block) (ctx : state) (H' : bytes) (B' : block).
Definition middle : block (* U *) := cipher pi L true (prf pi L ctx H') 1 2 B'.
Definition inner_sum : half := pmac pi L (ctr pi L (take 32 middle) H').
Definition inner_tweak : half (* R1 *) := out (absorb pi ctx inner_sum TAG).
End Values.

Section Opening.
Variables (pis : perms) (x : opening) (H' : bytes) (B' : block).
Let pi := ideal pis (sparkle (o_cfg x)).
Definition K1_of : state := init pi (o_cfg x) (o_key x) (o_setup x).
Definition L_of : block := expand pi K1_of.
Definition context_of : state := context pi (o_cfg x) K1_of (o_nonce x) (o_ad x).
(** The use of F that gives R1. *)
Definition inner_use : use :=
  Tag (o_ad x) (if hidden (o_cfg x) == 0 then Some (o_nonce x) else None) (inner_sum pi L_of context_of H' B').
Definition inner_path : path := path_of (F_path pi (o_key x)) (o_cfg x) (o_setup x) inner_use.
Definition inner_leaves : seq path := leaves_of (F_path pi (o_key x)) (o_cfg x) (o_setup x) inner_use.
End Opening.

(** * The program *)

Definition ask_piv b L (ctx : state) (H' : bytes) (B' : block) : replay unit :=
  let* Z2 := ask_pmac b L H' in
  let* R2 := ask_path b ctx (frame Z2 TAG) in
  let* U := ask_cipher b L true (out R2) 1 2 B' in
  let* H := ask_ctr b L (take 32 U) H' in
  let* Z1 := ask_pmac b L H in
  let* R1 := ask_path b ctx (frame Z1 TAG) in
  let* B := ask_cipher b L true (out R1) 0 2 U in Done tt.

Definition ask_robust (x : opening) (H' : bytes) (B' : block) : replay unit :=
  let b := sparkle (o_cfg x) in
  let* K := ask_path b start (frame (o_key x) INIT) in
  let* K1 := ask_long b K (encode (o_cfg x) ++ o_setup x) INIT in
  let* L := ask_expand b K1 in
  let* st := ask_long b K1 (o_ad x) AD in
  let* ctx := ask_path b st (public_frame x) in ask_piv b L ctx H' B'.

(** * What it does *)

Section Runs.
Variables (pis : perms) (qs : seq pi_query).

(** qs has both calls of D on the last block. *)
Definition deciphered b L ctx H' B' := let pi := ideal pis b in
  ((b, true, B' ⊕ mask_of (prf pi L ctx H') 1 L) \in qs) &&
  ((b, true, middle pi L ctx H' B' ⊕ mask_of (inner_tweak pi L ctx H' B') 0 L) \in qs).

Lemma does_decipher b L R i X :
  does pis qs (ask_cipher b L true R i 2 X) (cipher (ideal pis b) L true R i 2 X) 1
       ((b, true, X ⊕ mask_of R i L) \in qs).
Proof. by apply: does_weaken (does_bind (does_pi _ _ _ _ _) (does_done _ _ _)) _ _ _ => // /andP[]. Qed.

Lemma does_piv b L ctx H' B' : does pis qs (ask_piv b L ctx H' B') tt (3 * (size H' %/ 64) + 7)
  (walked (fun X => (b, false, X) \in qs) (ideal pis b) ctx (frame (inner_sum (ideal pis b) L ctx H' B') TAG)
   && deciphered b L ctx H' B').
Proof.
apply: does_weaken.
- apply: does_bind (does_pmac _ _ _ _ _) _; apply: does_bind (does_path _ _ _ _ _) _.
  apply: does_bind (does_decipher _ _ _ _ _) _; apply: does_bind (does_ctr _ _ _ _ _ _) _.
  apply: does_bind (does_pmac _ _ _ _ _) _; apply: does_bind (does_path _ _ _ _ _) _.
  by apply: does_bind (does_decipher _ _ _ _ _) (does_done _ _ _).
- by [].
- by rewrite size_ctr 2!size_frame 2!size_tuple; lia.
by case/and5P=> _ _ outer _ /and4P[_ on_path inner _]; apply/and3P.
Qed.

(** The replay explores the path of R1 and those of its leaves, and deciphers the last block. *)
Theorem does_robust x H' (B' : block) (b := sparkle (o_cfg x)) :
  does pis qs (ask_robust x H' B') tt (opening_cost x (H' ++ B'))
       (all (fun p => explored pis qs b (frame (o_key x) INIT ++ p))
            (inner_path pis x H' B' :: inner_leaves pis x H' B')
        && deciphered b (L_of pis x) (context_of pis x) H' B').
Proof.
rewrite /ask_robust -/b; set c := o_cfg x; pose pi := ideal pis b.
pose root := root_path (F_path pi (o_key x)) c (o_setup x).
pose after := long_path (F_path pi (o_key x)) root (o_ad x) AD.
pose at_ p := foldl (call pi) (absorb pi start (o_key x) INIT) p.
have is_K1 : K1_of pis x = at_ root by apply: (absorb_long_path pi (o_key x) [::]).
have is_ctx : context_of pis x = foldl (call pi) (at_ after) (public_frame x).
  by rewrite /context_of is_K1 /context absorb_long_path /public_frame; case: ifP.
have is_path : inner_path pis x H' B' =
    after ++ public_frame x ++ frame (inner_sum pi (L_of pis x) (context_of pis x) H' B') TAG.
  by rewrite /inner_path /inner_use /public_frame; move: (inner_sum _ _ _ _ _) => Z; case: (_ == 0).
have small : all small_flags (inner_path pis x H' B' :: inner_leaves pis x H' B').
  by apply/andP; split; [apply: path_of_flags | apply: (leaves_of_flags _ _ _ (inner_use pis x H' B'))].
apply: does_weaken.
- apply: does_bind (does_path _ _ _ _ _) _; apply: does_bind (does_long _ _ b (o_key x) [::] _ _) _.
  apply: does_bind (does_expand _ _ _ _) _; apply: does_bind (does_long _ _ b (o_key x) root _ _) _.
  by apply: does_bind (does_path _ _ _ _ _) (does_piv _ _ _ _ _).
- by [].
- have : size (public_frame x) <= size (o_nonce x) %/ 32 + 1.
    by rewrite /public_frame; case: ifP; rewrite ?size_frame_le.
  rewrite /opening_cost /cost size_frame 2!size_cat size_tuple [size (encode c)]/=; move: (size (public_frame x)).
  by clear=> n; lia.
case/and5P=> on_key /andP[on_root on_setup] _ /implyP/(_ on_root)/andP[on_after on_ad] /and3P[on_nonce on_tag last].
apply/andP; split; last by rewrite /L_of is_K1 is_ctx; apply: last.
apply/allP => p inp; rewrite /explored small_flags_cat frame_flags // (allP small p inp) walked_cat on_key !andTb.
move: inp; rewrite in_cons is_path /inner_leaves leaves_ofE mem_cat.
case/or3P=> [/eqP ->|/(allP on_setup) //|/(allP on_ad) //].
by rewrite 2!walked_cat /L_of is_K1 is_ctx; apply/and3P.
Qed.
End Runs.
