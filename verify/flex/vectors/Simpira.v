(** Simpira-512, as in docs/spec/permutations.md. It is a Feistel network, so it is lawful whatever AES does. *)
From Coq Require Import Ascii.
From mathcomp Require Import all_ssreflect.
From Flex Require Import Bytes Spec Security Strings Rounds.
Set Implicit Arguments.
Unset Strict Implicit.

(** * One AES round without a key (FIPS 197) *)

(** [xor_byte] with its calls inlined. *)
Definition plus := Eval cbv beta delta [xorb] in fun x y : byte =>
  let: Ascii a b c d e f g h := x in
  let: Ascii a' b' c' d' e' f' g' h' := y in
  Ascii (xorb a a') (xorb b b') (xorb c c') (xorb d d') (xorb e e') (xorb f f') (xorb g g') (xorb h h').
Local Infix "+" := plus.

(** GF(2^8), modulo x^8 + x^4 + x^3 + x + 1. *)
Definition xtime (x : byte) : byte :=
  let: Ascii a b c d e f g h := x in
  if h then Ascii true (~~ a) b (~~ c) (~~ d) e f g else Ascii false a b c d e f g.
Definition product (x y : byte) : byte :=
  let: Ascii a b c d e f g h := x in
  foldr (fun (bit : bool) v => if bit then xtime v + y else xtime v) zero [:: a; b; c; d; e; f; g; h].

(** The inverse, as x^254, and then the affine map. *)
Definition substitute (x : byte) : byte :=
  let rol v := let: Ascii a b c d e f g h := v in Ascii h a b c d e f g in
  let v := iter 6 (fun v => product (product v v) x) x in
  let v := product v v in
  iter 4 (fun w => v + rol w) v + byte_of 99.

(** [substitute] as a table: a decision tree on the eight bits. *)
Definition sbox := Eval vm_compute in fun x : byte =>
  let on (bit : bool) (k : bool -> byte) := if bit then k true else k false in
  let: Ascii a b c d e f g h := x in
  on a (fun a => on b (fun b => on c (fun c => on d (fun d => on e (fun e => on f (fun f => on g (fun g =>
  on h (fun h => substitute (Ascii a b c d e f g h))))))))).

(** SubBytes and MixColumns of one column, put before [others]. *)
Definition column (a b c d : byte) (others : bytes) : bytes :=
  let a := sbox a in let b := sbox b in let c := sbox c in let d := sbox d in
  let ab := a + b in let cd := c + d in
  [:: xtime ab + b + cd, xtime (b + c) + a + cd, xtime cd + d + ab, xtime (d + a) + c + ab & others].
Definition aes_round (x : bytes) : bytes :=
  if x is [:: x0; x1; x2; x3; x4; x5; x6; x7; x8; x9; x10; x11; x12; x13; x14; x15] then
    column x0 x5 x10 x15 (column x4 x9 x14 x3 (column x8 x13 x2 x7 (column x12 x1 x6 x11 [::])))
  else x.

(** * The network *)

Notation word := (16.-tuple byte).
Definition constants : seq bytes := Eval vm_compute in
  mkseq (fun c => flatten [seq (byte_of (16 * i) + byte_of c + byte_of 4) :: zeros 3 | i <- iota 0 4]) 31.
Definition mix (c : nat) (x : word) : word := fit 16 (aes_round (xor (aes_round x) (nth [::] constants c))).

(** Round r is its own inverse. It sees the words from x[r] on. *)
Definition updates (r : nat) (xs : seq word) : seq word :=
  if xs is [:: a; b; c; d] then [:: a; b ⊕ mix r.*2.+1 a; c; d ⊕ mix r.*2.+2 c] else xs.
Definition round (r : nat) (xs : seq word) : seq word := rotr (r %% 4) (updates r (rot (r %% 4) xs)).

Definition simpira512 : permutation := of_rounds id id round round 15.

Theorem simpira_lawful : lawful simpira512.
Proof.
apply: rounds_lawful => // r xs; rewrite /round.
  by rewrite size_rotr -(size_rot (r %% 4) xs); case: (rot _ _) => [|a [|b [|c [|d []]]]].
rewrite rotrK -[RHS](rotK (r %% 4)); congr rotr.
by case: (rot _ _) => [|a [|b [|c [|d []]]]] //; rewrite /updates !addK.
Qed.
