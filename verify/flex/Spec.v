(** Flex, version 1, over abstract permutations. It follows docs/spec/flex.md from top to bottom. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect.
From Flex Require Import Bytes.
Set Implicit Arguments.
Unset Strict Implicit.

Record permutation := Permutation { forward : block -> block; backward : block -> block }.

(** * Configuration *)

Inductive mode := OCH | CIV | Robust.
Record config := Config { mode_of : mode; sparkle : bool; hidden : nat; stretch : nat }.

Definition robust (c : config) := if mode_of c is Robust then true else false.
Definition valid (c : config) := [&& hidden c <= 32, stretch c <= 32 & robust c || (16 <= stretch c)].
Definition encode (c : config) : bytes :=
  let m := match mode_of c with OCH => 0 | CIV => 1 | Robust => 2 end in
  [:: byte_of (m + 16 * sparkle c); byte_of (hidden c); byte_of (stretch c)].

(** Whether a payload of n bytes takes CIV's steps. *)
Definition civ_steps (c : config) (n : nat) :=
  match mode_of c with OCH => (0 < hidden c) && (n < 64) | CIV => true | Robust => false end.

(** The nonces that Enc and Dec take. *)
Definition enc_takes (c : config) (N : bytes) := hidden c \in [:: 0; 32; size N].
Definition dec_takes (c : config) (N : bytes) := (hidden c == 0) || (N == [::]).

(** * The hash F *)

Definition INIT := 1. Definition AD := 2. Definition NONCE := 3. Definition TAG := 4.
Definition EXPAND := 5. Definition LEAF := 6. Definition ROOT := 7.

(** Data as a path of (block, flag) pairs. *)
Notation path := (seq (half * nat)).
Definition frame (data : bytes) (domain : nat) : path :=
  let n := (size data).-1 %/ 32 * 32 in
  let last := drop n data in
  rcons [seq (b, 0) | b <- blocks 32 (take n data)]
        (if size last == 32 then (fit 32 last, 2 * domain) else (pad 32 last, 2 * domain + 1)).
Definition leaves (data : bytes) : seq bytes :=
  mkseq (fun i => take 512 (drop (i * 512) data)) ((size data + 511) %/ 512).

(** The pair (out, chain). [absorb] reads only its chain. *)
Record state := State { out : half; chain : half }.
Definition start := State (blank 32) (* "Flex AEAD v1" *)
  (fit 32 (map byte_of [:: 70; 108; 101; 120; 32; 65; 69; 65; 68; 32; 118; 49])).

(** GF(2^512), with bit k of an integer as the coefficient of x^k. *)
Definition modulus : N := (2 ^ 512 + 2 ^ 8 + 2 ^ 5 + 2 ^ 2 + 1)%num.
Definition times_x (v : N) : N :=
  let w := N.double v in if N.testbit w 512 then N.lxor w modulus else w.
Fixpoint times_pos (k : positive) (v : N) : N :=
  match k with xH => v | xO k => times_x (times_pos k v) | xI k => N.lxor (times_x (times_pos k v)) v end.
Definition times (k : N) (L : block) : block :=
  fit 64 (of_int 64 (if k is Npos k then times_pos k (to_int L) else 0%num)).
Definition gray (i : N) : N := N.lxor i (N.shiftr i 1).
Definition factor (i j : nat) : N := (4 * gray (N.of_nat i) + N.of_nat j)%num.

Section OnePermutation.
Variable pi : permutation.

Definition call (s : state) (step : half * nat) : state :=
  let y := forward pi (fit 64 (step.1 ++ chain s ⊕ fit 32 [:: byte_of step.2])) in
  State (fit 32 y) (fit 32 (drop 32 y)).
Definition absorb (s : state) (data : bytes) (domain : nat) : state := foldl call s (frame data domain).
Definition absorb_long (s : state) (data : bytes) (domain : nat) : state :=
  if size data <= 1024 then absorb s data domain else
  let D := join [seq out (absorb s leaf LEAF) | leaf <- leaves data] in
  absorb (absorb s D ROOT) [::] domain.

(** * Init *)

Definition init (c : config) (key setup_ad : bytes) : state (* K1 *) :=
  absorb_long (absorb start key INIT) (encode c ++ setup_ad) INIT.
Definition expand (K1 : state) : block (* L *) :=
  fit 64 (out (absorb K1 [:: byte_of 0] EXPAND) ++ out (absorb K1 [:: byte_of 1] EXPAND)).

Section OneSubkey.
Variables (c : config) (K1 : state) (L : block).
Let h := hidden c.
Let s := stretch c.

(** * The tweakable cipher. [cipher false] is E, and [cipher true] is D. *)

Definition cipher (inverse : bool) (R : half) (i j : nat) (X : block) : block :=
  let mask := fit 64 (R ++ R) ⊕ times (factor i j) L in
  (if inverse then backward pi else forward pi) (X ⊕ mask) ⊕ mask.
Let E := cipher false.
Let E0 := cipher false (blank 32).

Definition pmac (X : bytes) : half :=
  let Xs := blocks 64 X in
  fit 32 (xor_all (mkseq (fun i => E0 i.+1 0 (nth (blank 64) Xs i)) (size Xs))
          ⊕ E0 (size Xs) 3 (pad 64 (rest 64 X))).
Definition prf (ctx : state) (X : bytes) : half := out (absorb ctx (pmac X) TAG).
Definition ctr (iv X : bytes) : bytes :=
  xor X (join (mkseq (fun i => E0 0 1 (fit 64 (fit 32 iv ++ of_int 32 (N.of_nat i)))) ((size X + 63) %/ 64))).

(** * OCH. [ctx] is the pair (R, chain). *)

(** The pair for all that follows the first block of the payload P. *)
Definition och_next (ctx : state) (P : bytes) : state := if h == 0 then ctx else absorb ctx (take h P) NONCE.
Definition och_body (inverse : bool) (ctx : state) (X : bytes) : bytes :=
  let Xs := blocks 64 X in
  let X1 := nth (blank 64) Xs 0 in
  let next := och_next ctx (if inverse then cipher true (out ctx) 1 0 X1 else X1) in
  join (mkseq (fun i => cipher inverse (out (if i == 0 then ctx else next)) i.+1 0 (nth (blank 64) Xs i)) (size Xs))
  ++ xor (rest 64 X) (E (out next) (size Xs) 1 (blank 64)).
Definition och_check (P : bytes) : half :=
  let Ps := blocks 64 P in
  let S := fit 64 (fit 32 (xor_all Ps)) in
  fit 32 (if rest 64 P == [::] then E0 (size Ps) 2 S else E0 (size Ps) 3 (S ⊕ pad 64 (rest 64 P))).
Definition och_tag (ctx : state) (P : bytes) : half := out (absorb (och_next ctx P) (och_check P) TAG).

(** * Robust: the cipher W, or its inverse *)

Definition piv (inverse : bool) (ctx : state) (X : bytes) : bytes :=
  let H := take (size X - 64) X in
  let U := cipher inverse (prf ctx H) (if inverse then 1 else 0) 2 (fit 64 (drop (size X - 64) X)) in
  let H' := ctr (take 32 U) H in
  H' ++ cipher inverse (prf ctx H') (if inverse then 0 else 1) 2 U.
Definition feistel (inverse : bool) (R : half) (X : bytes) : bytes :=
  let n := size X in
  let m := (2 ^ N.of_nat (4 * n))%num in
  let f k b := to_int (take 32 (E R 0 2 (fit 64 (of_int 32 b ++ [:: byte_of n; byte_of k])))) in
  let rounds := iota 0 (8 + 2 * ((n + 15) %/ n)) in
  let ab := (to_int X mod m, to_int X / m)%num in
  let: (a, b) :=
    if inverse then foldr (fun k '(a, b) => ((b + m - f k a mod m) mod m, a)%num) ab rounds
    else foldl (fun '(a, b) k => (b, (a + f k b) mod m)%num) ab rounds in
  of_int n (a + b * m)%num.
Definition wide (inverse : bool) (ctx : state) (X : bytes) : bytes :=
  if size X < 64 then feistel inverse (out ctx) X else piv inverse ctx X.

(** * Enc and Dec *)

Definition context (N A : bytes) : state :=
  let ctx := absorb_long K1 A AD in if h == 0 then absorb ctx N NONCE else ctx.
Definition payload (N M : bytes) : bytes :=
  if h == 0 then M else if h == 32 then out (absorb K1 N NONCE) ++ M else N ++ M.

Definition enc (N A M : bytes) : bytes :=
  let ctx := context N A in
  let P := payload N M in
  if robust c then wide false ctx (P ++ zeros s)
  else if civ_steps c (size P) then let T := take s (prf ctx P) in ctr T P ++ T
  else och_body false ctx P ++ take s (och_tag ctx P).

Definition dec (N A C : bytes) : option bytes :=
  if size C < h + s then None else
  let ctx := context N A in
  let n := size C - s in
  let T := drop n C in
  let: (P, accepted) :=
    if robust c then let X := wide true ctx C in (take n X, drop n X == zeros s)
    else if civ_steps c n then let P := ctr T (take n C) in (P, take s (prf ctx P) == T)
    else let P := och_body true ctx (take n C) in (P, take s (och_tag ctx P) == T) in
  if accepted then Some (drop h P) else None.

End OneSubkey.
End OnePermutation.

(** * The whole scheme. [pis false] stands for Simpira, and [pis true] for Sparkle. *)

Definition seal (pis : bool -> permutation) (c : config) (key setup_ad N A M : bytes) : option bytes :=
  if [&& valid c, 16 <= size key & enc_takes c N] then
    let pi := pis (sparkle c) in
    let K1 := init pi c key setup_ad in Some (enc pi c K1 (expand pi K1) N A M)
  else None.

Definition open (pis : bool -> permutation) (c : config) (key setup_ad N A C : bytes) : option bytes :=
  if [&& valid c, 16 <= size key & dec_takes c N] then
    let pi := pis (sparkle c) in
    let K1 := init pi c key setup_ad in dec pi c K1 (expand pi K1) N A C
  else None.
