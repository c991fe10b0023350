(** Broken variants of Flex, and small limits under which Broken.v plays each game against them. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Flex Require Import Bytes Spec Security.
Set Implicit Arguments.
Unset Strict Implicit.

(** * The scheme of Spec.v, with three parts that can be swapped *)

Record variant := Scheme {
  its_init : permutation -> config -> bytes -> bytes -> state;
  its_check : permutation -> block -> bytes -> half;
  its_ctr : config -> permutation -> block -> bytes -> bytes -> bytes }.
Definition flex := Scheme init och_check (fun=> ctr).

Section OneSubkey.
Variables (v : variant) (pi : permutation) (c : config) (K1 : state) (L : block).
Let h := hidden c.
Let s := stretch c.

Definition tag_with (ctx : state) (P : bytes) : half := out (absorb pi (och_next pi c ctx P) (its_check v pi L P) TAG).

Definition enc_with (N A M : bytes) : bytes :=
  let ctx := context pi c K1 N A in
  let P := payload pi c K1 N M in
  if robust c then wide pi L false ctx (P ++ zeros s)
  else if civ_steps c (size P) then let T := take s (prf pi L ctx P) in its_ctr v c pi L T P ++ T
  else och_body pi c L false ctx P ++ take s (tag_with ctx P).

Definition dec_with (N A C : bytes) : option bytes :=
  if size C < h + s then None else
  let ctx := context pi c K1 N A in
  let n := size C - s in
  let T := drop n C in
  let: (P, accepted) :=
    if robust c then let X := wide pi L true ctx C in (take n X, drop n X == zeros s)
    else if civ_steps c n then let P := its_ctr v c pi L T (take n C) in (P, take s (prf pi L ctx P) == T)
    else let P := och_body pi c L true ctx (take n C) in (P, take s (tag_with ctx P) == T) in
  if accepted then Some (drop h P) else None.
End OneSubkey.

Definition seal_with (v : variant) : algorithm := fun pis c key setup_ad N A M =>
  if [&& valid c, 16 <= size key & enc_takes c N] then
    let pi := pis (sparkle c) in
    let K1 := its_init v pi c key setup_ad in Some (enc_with v pi c K1 (expand pi K1) N A M)
  else None.

Definition open_with (v : variant) : algorithm := fun pis c key setup_ad N A C =>
  if [&& valid c, 16 <= size key & dec_takes c N] then
    let pi := pis (sparkle c) in
    let K1 := its_init v pi c key setup_ad in dec_with v pi c K1 (expand pi K1) N A C
  else None.

(** * The variants. Each differs from Flex in one place. *)

(** As in the paper's Figure 2, the checksum is cut to its first half after the last short block is added. *)
Definition figure2_check (pi : permutation) (L : block) (P : bytes) : half :=
  if rest 64 P == [::] then och_check pi L P else
  let S := xor_all (blocks 64 P) ⊕ pad 64 (rest 64 P) in
  fit 32 (cipher pi L false (blank 32) (size (blocks 64 P)) 3 (fit 64 (fit 32 S))).
Definition figure2 := Scheme init figure2_check (fun=> ctr).

(** Init does not hash the configuration. *)
Definition no_config :=
  Scheme (fun pi _ key setup_ad => absorb_long pi (absorb pi start key INIT) setup_ad INIT) och_check (fun=> ctr).

(** CIV's steps leave the hidden nonce in the clear. *)
Definition clear_nonce :=
  Scheme init och_check (fun c pi L iv P => take (hidden c) P ++ ctr pi L iv (drop (hidden c) P)).

(** CIV's key stream ignores the IV. *)
Definition no_iv := Scheme init och_check (fun _ pi L _ => ctr pi L [::]).

(** F takes every flag after the key as 0. *)
Definition F_no_flags (pi : permutation) (key : bytes) (p : path) : half := F_path pi key [seq (x.1, 0) | x <- p].

(** F ignores the key. *)
Definition F_no_key (pi : permutation) (key : bytes) (p : path) : half := F_path pi [::] p.

(** The mask ignores the block index. *)
Definition E_no_index : masked_cipher := fun pi L inverse R _ j X => cipher pi L inverse R 1 j X.

(** E(X) = π(X ⊕ Δ), with no mask on the output. *)
Definition E_one_mask : masked_cipher := fun pi L inverse R i j X =>
  let mask := fit 64 (R ++ R) ⊕ times (factor i j) L in
  if inverse then backward pi X ⊕ mask else forward pi (X ⊕ mask).

(** * Some adversary within small limits has an advantage of at least a. Drawn keys have 32 bytes. *)

(** 8 calls of the permutation, a cost of 132, and tags of 32 bytes. *)
Definition commit_reaches (open : algorithm) (a : Q) :=
  exists2 adv, commit_limits 8 132 32 adv & (a <= commit_advantage open adv)%R.

(** 9 calls of the permutation, and a cost of 136. *)
Definition robust_commit_reaches (open : algorithm) (a : Q) :=
  exists2 adv, commit_limits 9 136 32 adv & (a <= robust_commit_advantage open adv)%R.

(** 2 users, no call of the permutation, and 4 nodes. *)
Definition path_reaches (f : permutation -> bytes -> path -> half) (a : Q) :=
  exists dom, exists2 adv, path_limits 2 0 4 dom adv & (a <= path_advantage f 2 32 dom adv)%R.

(** 1 user, 2 calls of the permutation, and a weight of 24. Every output of F is secret. *)
Definition cipher_reaches (E : masked_cipher) (a : Q) :=
  exists names tweaks,
  exists2 adv, cipher_limits 1 2 24 predT names tweaks adv & (a <= cipher_advantage E 1 32 names tweaks adv)%R.

(** Every valid configuration of OCH and CIV is a target. A request costs 64 or more, so these limits allow two. *)
Definition och_and_civ (c : config) := ~~ robust c && valid c.
Definition one_opening := {| users := 1; pi_calls := 0; work := 140; forgeries := 1; ivs := 1; ivs_per_subkey := 1 |}.
Definition no_opening := {| users := 1; pi_calls := 0; work := 140; forgeries := 0; ivs := 2; ivs_per_subkey := 2 |}.
Definition ae_reaches (seal open : algorithm) (l : limits) (a : Q) :=
  exists2 adv, ae_limits och_and_civ l adv & (a <= ae_advantage seal open och_and_civ (users l) 32 adv)%R.

(** 1 user, no call of the permutation, and a cost of 131. *)
Definition wide_reaches (W : wide_cipher) (a : Q) :=
  exists2 adv, wide_limits robust 1 0 131 adv & (a <= wide_advantage W robust 1 32 adv)%R.

(** The same, with v openings. A forgery counts only against a long stretch: with none, Flex itself opens anything. *)
Definition long_reaches (seal open : algorithm) (target : pred config) (v : nat) (a : Q) :=
  exists2 adv, long_limits target 1 0 131 v adv & (a <= long_advantage seal open target 1 32 adv)%R.
Definition robust_32 (c : config) := robust c && (32 <= stretch c).
