(** Byte strings, in the notation of docs/spec/flex.md. *)
From Coq Require Import Ascii NArith.
From mathcomp Require Import all_ssreflect.
Set Implicit Arguments.
Unset Strict Implicit.

(** A byte is eight bits, the lowest first. *)
Notation byte := ascii.
Definition bits (x : byte) := let: Ascii a b c d e f g h := x in (a, b, c, d, e, f, g, h).
Definition of_bits x : byte := let: (a, b, c, d, e, f, g, h) := x in Ascii a b c d e f g h.
Fact bitsK : cancel bits of_bits. Proof. by case. Qed.
Canonical byte_eqType := EqType byte (EqMixin Ascii.eqb_spec).
Canonical byte_choiceType := ChoiceType byte (CanChoiceMixin bitsK).
Canonical byte_countType := CountType byte (CanCountMixin bitsK).
Canonical byte_finType := FinType byte (CanFinMixin bitsK).

Notation bytes := (seq byte).
Notation half := (32.-tuple byte).
Notation block := (64.-tuple byte).

Definition byte_of (n : nat) : byte := ascii_of_nat n.
Definition zeros (n : nat) : bytes := nseq n Ascii.zero.

(** x, cut or filled with zeros to n bytes. *)
Fact fit_size n (x : bytes) : size (take n (x ++ zeros n)) == n.
Proof. by rewrite size_takel // size_cat size_nseq leq_addl. Qed.
Definition fit n (x : bytes) : n.-tuple byte := Tuple (fit_size n x).
Definition blank n : n.-tuple byte := fit n [::].
Definition pad n (x : bytes) : n.-tuple byte := fit n (rcons x (byte_of 128)).

Definition xor_byte (x y : byte) : byte :=
  let: Ascii a b c d e f g h := x in
  let: Ascii a' b' c' d' e' f' g' h' := y in
  Ascii (a (+) a') (b (+) b') (c (+) c') (d (+) d') (e (+) e') (f (+) f') (g (+) g') (h (+) h').
(** Cut to the shorter operand. *)
Definition xor (x y : bytes) : bytes := [seq xor_byte p.1 p.2 | p <- zip x y].
Definition add n (x y : n.-tuple byte) : n.-tuple byte := fit n (xor x y).
Infix "⊕" := add (at level 50, left associativity).
Definition xor_all n (xs : seq (n.-tuple byte)) := foldr (@add n) (blank n) xs.

(** The whole n-byte blocks of x, and what is left. *)
Definition blocks n (x : bytes) := mkseq (fun i => fit n (drop (i * n) x)) (size x %/ n).
Definition rest n (x : bytes) : bytes := drop (size x %/ n * n) x.
Definition join n (xs : seq (n.-tuple byte)) : bytes := flatten [seq tval x | x <- xs].

(** Little-endian integers. *)
Definition to_int (x : bytes) : N := foldr (fun b v => N_of_ascii b + 256 * v)%num 0%num x.
Fixpoint of_int (n : nat) (v : N) : bytes :=
  if n is m.+1 then ascii_of_N (N.land v 255) :: of_int m (N.shiftr v 8) else [::].

Arguments fit : simpl never.
Arguments blank : simpl never.
Arguments pad : simpl never.
Arguments add : simpl never.
Arguments of_int : simpl never.
