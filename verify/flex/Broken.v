(** The games of Security.v can be won. Each is won here against a variant of Flex from Variants.v, by an adversary
    that meets the game's limits. Under the same limits, the theorems keep every advantage against Flex below 2^-100.
    The last part shows three things that Flex itself does not give. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Flex Require Import Bytes Spec Security Variants.
From Flex.proofs.broken Require Bounds Figure2 NoConfig NoConfigRobust Privacy Primitives FlexItself Winnable.

(** With no part swapped, the scheme of Variants.v is that of Spec.v. *)
Theorem variants_start_from_flex : seal_with flex = seal /\ open_with flex = open.
Proof. exact Bounds.flex_unchanged. Qed.

(** * T5: commitment *)

Theorem T5_rules_out : T5 -> ~ commit_reaches open (1 /2^ 100).
Proof. exact Bounds.commit_out_of_reach. Qed.

(** One ciphertext opens with a hidden nonce of one byte, and with one of two. *)
Theorem no_config_does_not_commit : commit_reaches (open_with no_config) 1%R.
Proof. exact NoConfig.no_config_opens_twice. Qed.

(** * T6: F *)

Theorem T6_rules_out : T6 -> ~ path_reaches F_path (1 /2^ 100).
Proof. exact Bounds.path_out_of_reach. Qed.

(** One block has the same output as A and as a nonce. *)
Theorem F_needs_flags : path_reaches F_no_flags (1 - 1%N /2^ 256)%R.
Proof. exact Primitives.F_no_flags_wins. Qed.

(** Two users have the same outputs. *)
Theorem F_needs_key : path_reaches F_no_key (1 - 1%N /2^ 256)%R.
Proof. exact Primitives.F_no_key_wins. Qed.

(** * T7: E *)

Theorem T7_rules_out : T7 -> ~ cipher_reaches cipher (1 /2^ 100).
Proof. exact Bounds.cipher_out_of_reach. Qed.

(** Two positions have the same permutation. *)
Theorem E_needs_index : cipher_reaches E_no_index (1 - 1%N /2^ 512)%R.
Proof. exact Primitives.E_no_index_wins. Qed.

(** One call of the inverse of π gives L. *)
Theorem E_needs_both_masks : cipher_reaches E_one_mask (1 - 1%N /2^ 512)%R.
Proof. exact Primitives.E_one_mask_wins. Qed.

(** * T8 and T9: authenticated encryption *)

Theorem T8_and_T9_rule_out :
  T8_and_T9 -> ~ ae_reaches seal open one_opening (1 /2^ 100) /\ ~ ae_reaches seal open no_opening (1 /2^ 100).
Proof. exact Bounds.ae_out_of_reach. Qed.

(** The paper's Figure 2. After byte 32 of a last short block, any junk can replace the ciphertext. *)
Theorem figure2_ignores_the_end : forall pis c key setup_ad N A M tail junk, (forall b, lawful (pis b)) ->
  valid c -> mode_of c = OCH -> 16 <= size key -> enc_takes c N ->
  let n := hidden c + size M in 64 <= n -> n %% 64 = 32 -> size tail < 32 -> size junk < 32 ->
  exists C tail',
    [/\ seal_with figure2 pis c key setup_ad N A (M ++ tail) = Some C,
        size C = n + size tail + stretch c, size tail' = size junk
      & open_with figure2 pis c key setup_ad (if hidden c == 0 then N else [::]) A
          (take n C ++ junk ++ drop (n + size tail) C) = Some (M ++ tail')].
Proof. exact Figure2.figure2_forged. Qed.

Theorem figure2_is_forged : ae_reaches (seal_with figure2) (open_with figure2) one_opening 1%R.
Proof. exact Figure2.figure2_wins. Qed.

(** The first half of a tag of 32 bytes passes as a tag of 16. *)
Theorem no_config_is_forged : ae_reaches (seal_with no_config) (open_with no_config) one_opening 1%R.
Proof. exact NoConfig.no_config_forged. Qed.

(** The next two open nothing. The first reads a hidden nonce of 24 bytes. *)
Theorem clear_nonce_is_not_private :
  ae_reaches (seal_with clear_nonce) (open_with clear_nonce) no_opening (1 - 1%N /2^ 192)%R.
Proof. exact Privacy.clear_nonce_wins. Qed.

(** The second sees that two nonces sealed the same message. *)
Theorem no_iv_is_not_private : ae_reaches (seal_with no_iv) (open_with no_iv) no_opening (1 - 1%N /2^ 256)%R.
Proof. exact Privacy.no_iv_wins. Qed.

(** * T10 and T11: the robust mode *)

Theorem T10_rules_out : T10 -> ~ wide_reaches wide (1 /2^ 100).
Proof. exact Bounds.wide_out_of_reach. Qed.

Theorem T11_rules_out :
  T11 -> ~ long_reaches seal open robust 0 (1 /2^ 100) /\ ~ long_reaches seal open robust_32 1 (1 /2^ 100).
Proof. exact Bounds.long_out_of_reach. Qed.

(** W changes nothing. The adversary makes a short request and then a long one. *)
Theorem identity_is_no_wide_cipher : wide_reaches (fun _ _ _ _ X => X) (1 - 1%N /2^ 512)%R.
Proof. exact Winnable.identity_is_no_wide_cipher. Qed.

Theorem identity_is_no_encryption : long_reaches (fun _ _ _ _ _ _ M => Some M) open robust 0 (1 - 1%N /2^ 512)%R.
Proof. exact Winnable.identity_is_no_encryption. Qed.

(** Dec accepts everything. The adversary seals nothing. *)
Theorem accepting_all_is_forged : long_reaches seal (fun _ _ _ _ _ _ C => Some C) robust_32 1 1%R.
Proof. exact Winnable.accepting_all_is_forged. Qed.

(** * T12: commitment in the robust mode *)

Theorem T12_rules_out : T12 -> ~ robust_commit_reaches open (1 /2^ 100).
Proof. exact Bounds.robust_commit_out_of_reach. Qed.

(** One ciphertext of 64 bytes opens with a hidden nonce of one byte, and with one of two. *)
Theorem robust_no_config_does_not_commit : robust_commit_reaches (open_with no_config) 1%R.
Proof. exact NoConfigRobust.robust_opens_twice. Qed.

(** * The limits of Flex itself *)

(** Whoever knows R ⊕ R' tells E from a tweakable permutation. So T7 takes R only from secret outputs of F. *)
Theorem R_is_no_free_tweak : forall pi L inverse (R R' : half) i j X,
  let d := fit 64 (R ⊕ R' ++ R ⊕ R') in cipher pi L inverse R i j X ⊕ cipher pi L inverse R' i j (X ⊕ d) = d.
Proof. exact FlexItself.related_R. Qed.

(** The robust mode with s = 0 opens every string under every key. So T4, T5, T8 and T9 leave that mode out. *)
Theorem no_stretch_opens_all : forall pis b key setup_ad N A C, 16 <= size key ->
  exists2 M, size M = size C & open pis (Config Robust b 0 0) key setup_ad N A C = Some M.
Proof. exact FlexItself.no_stretch. Qed.

(** Two OCH ciphertexts under one (N, A) give a third. So T9 forbids the repeat. *)
Theorem repeated_nonce_forges : forall pis b s key setup_ad N A (X Y : block), let c := Config OCH b 0 s in
  (forall b, lawful (pis b)) -> 16 <= s <= 32 -> 16 <= size key ->
  exists C C', [/\ seal pis c key setup_ad N A (X ++ X ++ X) = Some C,
                   seal pis c key setup_ad N A (Y ++ Y ++ Y) = Some C'
                 & open pis c key setup_ad N A (take 128 C' ++ drop 128 C) = Some (Y ++ Y ++ X)].
Proof. exact FlexItself.repeated_nonce. Qed.
